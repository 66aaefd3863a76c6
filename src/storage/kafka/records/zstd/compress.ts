// Zstandard (RFC 8878) for Node 20, which has none. It finds matches, but fits no code to the data,
// so it shrinks text about as much as lz4 does.

import { BitWriter } from './bits.ts'
import {
  type Alphabet,
  BLOCK_BYTES_MAX,
  COMPRESSED,
  type Code,
  FRAME_MAGIC,
  LITERAL_LENGTHS,
  MATCH_LENGTHS,
  OFFSETS,
  RAW,
  RECENT_OFFSETS,
} from './codes.ts'
import type { State } from './fse.ts'

const WINDOW_LOG = 20
const HASH_BITS = 15
/** Longer than a sequence's own code, and few enough to a block for their count to fit two bytes. */
const MATCH_MIN = 6
const HAS_FOUR_BYTE_SIZE = 0x80
const RAW_LITERALS_WITH_LONG_SIZE = 0x0c
const ALL_PREDEFINED = 0

interface Sequence {
  readonly runLength: number
  readonly matchLength: number
  readonly distance: number
}

export function zstdCompress(input: Buffer): Buffer {
  // The spare block is for a try that comes out longer than its input.
  const out = Buffer.allocUnsafe(
    input.length + (input.length >> 12) + Math.min(input.length, BLOCK_BYTES_MAX) + 64,
  )
  let at = out.writeUInt32LE(FRAME_MAGIC)
  at = out.writeUInt8(HAS_FOUR_BYTE_SIZE, at)
  at = out.writeUInt8((WINDOW_LOG - 10) << 3, at)
  at = out.writeUInt32LE(input.length, at)
  const seen = new Int32Array(2 ** HASH_BITS)
  let start = 0
  do {
    const end = Math.min(input.length, start + BLOCK_BYTES_MAX)
    const block = input.subarray(start, end)
    const size = writeBlock(block, findMatches(input, start, end, seen), out.subarray(at + 3))
    const [kind, length] = size < block.length ? [COMPRESSED, size] : [RAW, block.copy(out, at + 3)]
    at = out.writeUIntLE((length << 3) | (kind << 1) | Number(end === input.length), at, 3) + length
    start = end
  } while (start < input.length)
  return out.subarray(0, at)
}

/** `seen` holds, by the hash of six bytes, where they last stood. */
function findMatches(input: Buffer, start: number, end: number, seen: Int32Array): Sequence[] {
  const view = new DataView(input.buffer, input.byteOffset, input.length)
  const sequences: Sequence[] = []
  for (let at = start, covered = start; at + MATCH_MIN <= end; ) {
    const mixed =
      Math.imul(view.getInt32(at, true), 0x9e3779b1) + Math.imul(view.getUint16(at + 4, true), 0x85ebca6b)
    const hash = mixed >>> (32 - HASH_BITS)
    const distance = at - (seen[hash] as number)
    seen[hash] = at
    let matchLength = 0
    if (distance > 0 && distance < 2 ** WINDOW_LOG) {
      while (at + matchLength < end && input[at + matchLength] === input[at + matchLength - distance])
        matchLength++
    }
    if (matchLength < MATCH_MIN) at++
    else {
      sequences.push({ runLength: at - covered, matchLength, distance })
      at += matchLength
      covered = at
    }
  }
  return sequences
}

/** Gives the size of the compressed block. */
function writeBlock(block: Buffer, sequences: readonly Sequence[], out: Buffer): number {
  if (sequences.length === 0) return Infinity
  let at = 3
  let from = 0
  for (const { runLength, matchLength } of sequences) {
    for (const end = from + runLength; from < end; ) out[at++] = block[from++] as number
    from += matchLength
  }
  at += block.copy(out, at, from)
  out.writeUIntLE(((at - 3) << 4) | RAW_LITERALS_WITH_LONG_SIZE, 0, 3)
  at = out.writeUInt16BE(0x8000 + sequences.length, at)
  const bits = new BitWriter(out, out.writeUInt8(ALL_PREDEFINED, at))
  const [runs, offsets, matches] = [new Coder(RUN_PATHS), new Coder(OFFSET_PATHS), new Coder(MATCH_PATHS)]
  for (const { runLength, matchLength, distance } of sequences.toReversed()) {
    offsets.stepBack(distance + RECENT_OFFSETS, bits)
    matches.stepBack(matchLength, bits)
    runs.stepBack(runLength, bits)
    runs.writeRest(bits)
    matches.writeRest(bits)
    offsets.writeRest(bits)
  }
  for (const coder of [matches, offsets, runs]) coder.writeState(bits)
  return bits.end()
}

interface Paths extends Alphabet {
  /** By symbol and next state: the one state that stands for the symbol and can lead there. */
  readonly before: readonly (readonly State[])[]
}

function pathsOf(alphabet: Alphabet): Paths {
  const before = alphabet.codes.map((_, symbol) =>
    alphabet.predefined.states
      .filter((state) => state.symbol === symbol)
      .sort((a, b) => a.base - b.base)
      .flatMap((state) => new Array<State>(2 ** state.bits).fill(state)),
  )
  return { ...alphabet, before }
}

const RUN_PATHS = pathsOf(LITERAL_LENGTHS)
const MATCH_PATHS = pathsOf(MATCH_LENGTHS)
const OFFSET_PATHS = pathsOf(OFFSETS)

/** Walks the decoder's states from the last sequence to the first. */
class Coder {
  readonly #paths: Paths
  #state: State | undefined
  #value = 0

  constructor(paths: Paths) {
    this.#paths = paths
  }

  stepBack(value: number, bits: BitWriter): void {
    const { codes, before } = this.#paths
    let symbol = 0
    for (let step = 32; step > 0; step >>= 1) {
      if (symbol + step < codes.length && (codes[symbol + step] as Code).base <= value) symbol += step
    }
    const next = this.#state
    this.#state = before[symbol]?.[next?.index ?? 0] as State
    this.#value = value
    if (next) bits.write(next.index - this.#state.base, this.#state.bits)
  }

  /** What the symbol leaves open of the value. */
  writeRest(bits: BitWriter): void {
    const code = this.#paths.codes[(this.#state as State).symbol] as Code
    bits.write(this.#value - code.base, code.bits)
  }

  writeState(bits: BitWriter): void {
    bits.write((this.#state as State).index, this.#paths.predefined.log)
  }
}
