// Finite state entropy: RFC 8878, section 4.1.

import { damaged, highBit } from './bits.ts'

/** A state stands for a symbol. The next state is its `base` plus that many `bits` from the stream. */
export interface State {
  readonly index: number
  readonly symbol: number
  readonly bits: number
  readonly base: number
}

export interface FseTable {
  /** There are 2 to this power states. */
  readonly log: number
  readonly states: readonly State[]
}

/** A symbol's share is its number of states, or -1 for one state at the table's end. */
export function fseTable(log: number, shares: readonly number[]): FseTable {
  const size = 1 << log
  const symbols = new Array<number>(size).fill(0)
  let free = size
  for (const [symbol, share] of shares.entries()) if (share === -1) symbols[--free] = symbol
  let at = 0
  for (const [symbol, share] of shares.entries()) {
    for (let placed = 0; placed < share; placed++) {
      symbols[at] = symbol
      do at = (at + (size >> 1) + (size >> 3) + 3) & (size - 1)
      while (at >= free)
    }
  }
  const ranks = shares.map(Math.abs)
  const states = symbols.map((symbol, index) => {
    const rank = ranks[symbol] as number
    ranks[symbol] = rank + 1
    const bits = log - highBit(rank)
    return { index, symbol, bits, base: (rank << bits) - size }
  })
  return { log, states }
}

export function singleSymbolTable(symbol: number): FseTable {
  return { log: 0, states: [{ index: 0, symbol, bits: 0, base: 0 }] }
}

/** Reads the description of a table from the start of these bytes. */
export function readFseTable(bytes: Buffer, logMax: number): { table: FseTable; size: number } {
  let bit = 0
  const read = (count: number): number => {
    const at = bit >> 3
    const word = bytes.readUInt8(at) | ((bytes[at + 1] ?? 0) << 8) | ((bytes[at + 2] ?? 0) << 16)
    const value = (word >> (bit & 7)) & ((1 << count) - 1)
    bit += count
    return value
  }
  const log = 5 + read(4)
  if (log > logMax) throw damaged()
  const shares: number[] = []
  for (let left = 1 << log; left > 0; ) {
    // Of the values from 0 to `left + 1`, the smallest are one bit shorter.
    const bits = highBit(left + 1)
    const short = (2 << bits) - 2 - left
    let value = read(bits)
    if (value >= short && read(1) === 1) value += (1 << bits) - short
    shares.push(value - 1)
    left -= Math.abs(value - 1)
    for (let zeros = value === 1 ? 3 : 0; zeros === 3; ) {
      zeros = read(2)
      shares.push(...new Array<number>(zeros).fill(0))
    }
  }
  return { table: fseTable(log, shares), size: (bit + 7) >> 3 }
}
