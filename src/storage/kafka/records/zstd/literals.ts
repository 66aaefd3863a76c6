// The literals of a block, and their Huffman code: RFC 8878, sections 3.1.1.3.1 and 4.2.

import { BackwardBits, damaged, highBit } from './bits.ts'
import { COMPRESSED, RAW, REPEATED_BYTE } from './codes.ts'
import { readFseTable, type State } from './fse.ts'

export interface Huffman {
  readonly bitsMax: number
  /** By the next `bitsMax` bits: the symbol in the low byte, and the length of its code above. */
  readonly entries: Uint16Array
}

export interface Literals {
  readonly bytes: Buffer
  /** How much of the block they took. */
  readonly size: number
  /** For a later block that brings no code of its own. */
  readonly huffman: Huffman | undefined
}

export function readLiterals(block: Buffer, earlier: Huffman | undefined): Literals {
  const kind = block.readUInt8(0) & 3
  const format = (block.readUInt8(0) >> 2) & 3
  if (kind === RAW || kind === REPEATED_BYTE) {
    const start = format === 1 ? 2 : format === 3 ? 3 : 1
    const count = block.readUIntLE(0, start) >> (start === 1 ? 3 : 4)
    if (kind === RAW)
      return { bytes: block.subarray(start, start + count), size: start + count, huffman: earlier }
    return { bytes: Buffer.alloc(count, block.readUInt8(start)), size: start + 1, huffman: earlier }
  }
  const start = Math.max(3, format + 2)
  const field = 2 ** (start * 4 - 2)
  const sizes = Math.floor(block.readUIntLE(0, start) / 16)
  const size = start + Math.floor(sizes / field)
  const body = block.subarray(start, size)
  const { huffman, rest } = kind === COMPRESSED ? readHuffman(body) : { huffman: earlier, rest: body }
  if (!huffman) throw damaged()
  const bytes = Buffer.allocUnsafe(sizes % field)
  if (format === 0) decodeStream(rest, huffman, bytes)
  else decodeFourStreams(rest, huffman, bytes)
  return { bytes, size, huffman }
}

function decodeFourStreams(streams: Buffer, huffman: Huffman, out: Buffer): void {
  const quarter = (out.length + 3) >> 2
  for (let index = 0, at = 6; index < 4; index++) {
    const end = index < 3 ? at + streams.readUInt16LE(index * 2) : streams.length
    decodeStream(streams.subarray(at, end), huffman, out.subarray(index * quarter, (index + 1) * quarter))
    at = end
  }
}

function decodeStream(stream: Buffer, { bitsMax, entries }: Huffman, out: Buffer): void {
  const bits = new BackwardBits(stream)
  for (let at = 0; at < out.length; at++) {
    const entry = entries[bits.peek(bitsMax)] as number
    out[at] = entry
    bits.left -= entry >> 8
  }
  if (bits.left !== 0) throw damaged()
}

function readHuffman(body: Buffer): { huffman: Huffman; rest: Buffer } {
  const header = body.readUInt8(0)
  if (header < 128) {
    return {
      huffman: huffmanOf(decodeWeights(body.subarray(1, 1 + header))),
      rest: body.subarray(1 + header),
    }
  }
  const nibble = (_: unknown, index: number): number =>
    (body.readUInt8(1 + (index >> 1)) >> (index & 1 ? 0 : 4)) & 15
  const weights = Array.from({ length: header - 127 }, nibble)
  return { huffman: huffmanOf(weights), rest: body.subarray(1 + Math.ceil(weights.length / 2)) }
}

/** Two states take turns, until the bits run out. */
function decodeWeights(bytes: Buffer): number[] {
  const { table, size } = readFseTable(bytes, 6)
  const bits = new BackwardBits(bytes.subarray(size))
  let one = table.states[bits.read(table.log)] as State
  let other = table.states[bits.read(table.log)] as State
  const weights: number[] = []
  while (weights.length < 255) {
    weights.push(one.symbol)
    const next = table.states[one.base + bits.read(one.bits)] as State
    if (bits.left < 0) return [...weights, other.symbol]
    one = other
    other = next
  }
  throw damaged()
}

/** The last symbol's weight is not given: it is what fills the table. */
function huffmanOf(given: readonly number[]): Huffman {
  const taken = given.reduce((sum, weight) => sum + (weight > 0 ? 2 ** (weight - 1) : 0), 0)
  if (taken === 0 || taken >= 2 ** 11) throw damaged()
  const bitsMax = highBit(taken) + 1
  const weights = [...given, highBit(2 ** bitsMax - taken) + 1]
  const entries = new Uint16Array(2 ** bitsMax)
  let at = 0
  for (let weight = 1; weight <= bitsMax; weight++) {
    for (let symbol = weights.indexOf(weight); symbol >= 0; symbol = weights.indexOf(weight, symbol + 1)) {
      entries.fill(symbol | ((bitsMax + 1 - weight) << 8), at, at + 2 ** (weight - 1))
      at += 2 ** (weight - 1)
    }
  }
  if (at !== entries.length) throw damaged()
  return { bitsMax, entries }
}
