// Zstandard (RFC 8878) for Node 20, which has none. Checksums are not checked: a record batch has its own.

import { BackwardBits, damaged } from './bits.ts'
import {
  type Alphabet,
  BLOCK_BYTES_MAX,
  COMPRESSED,
  FRAME_MAGIC,
  LITERAL_LENGTHS,
  MATCH_LENGTHS,
  OFFSETS,
  RAW,
  RECENT_OFFSETS,
  REPEATED_BYTE,
} from './codes.ts'
import { type FseTable, readFseTable, type State, singleSymbolTable } from './fse.ts'
import { type Huffman, readLiterals } from './literals.ts'

const SKIPPABLE_MAGIC = 0x184d2a5
const OUTPUT_BYTES_MAX = 2 ** 30
/** Below this length, a loop is faster than a call. */
const SHORT_COPY = 32

export function zstdDecompress(input: Buffer): Buffer {
  const frames: Buffer[] = []
  for (let at = 0; at < input.length; ) {
    const magic = input.readUInt32LE(at)
    if (magic >>> 4 === SKIPPABLE_MAGIC) at += 8 + input.readUInt32LE(at + 4)
    else if (magic === FRAME_MAGIC) {
      const frame = new Frame(input.length * 4)
      at = frame.read(input, at + 4)
      frames.push(frame.output)
    } else throw damaged()
  }
  return frames.length === 1 ? (frames[0] as Buffer) : Buffer.concat(frames)
}

/** What the blocks of a frame hand on to each other. */
class Frame {
  readonly #tables = new Map<Alphabet, FseTable>()
  readonly #recent: [number, number, number] = [1, 4, 8]
  #huffman: Huffman | undefined
  #out: Buffer
  #length = 0

  constructor(guessBytes: number) {
    this.#out = Buffer.allocUnsafe(guessBytes + BLOCK_BYTES_MAX)
  }

  get output(): Buffer {
    return this.#out.subarray(0, this.#length)
  }

  /** From after the magic number. Gives the place after the frame. */
  read(input: Buffer, start: number): number {
    const descriptor = input.readUInt8(start)
    if (descriptor & 0x03) throw new Error('the zstd data needs a dictionary')
    const hasWindow = (descriptor & 0x20) === 0
    const sizeBytes = descriptor >> 6 === 0 ? Number(!hasWindow) : 1 << (descriptor >> 6)
    let at = start + 1 + Number(hasWindow) + sizeBytes
    for (let isLast = false; !isLast; ) {
      const header = input.readUIntLE(at, 3)
      const [kind, size] = [(header >> 1) & 3, header >> 3]
      const body = input.subarray(at + 3, at + 3 + (kind === REPEATED_BYTE ? 1 : size))
      at += 3 + (kind === REPEATED_BYTE ? 1 : size)
      if (size > BLOCK_BYTES_MAX || at > input.length) throw damaged()
      this.#makeRoom()
      if (kind === RAW) this.#append(body, 0, size)
      else if (kind === REPEATED_BYTE) this.#append(Buffer.alloc(size, body), 0, size)
      else if (kind === COMPRESSED) this.#decodeBlock(body)
      else throw damaged()
      isLast = (header & 1) === 1
    }
    return at + (descriptor & 0x04 ? 4 : 0)
  }

  #makeRoom(): void {
    if (this.#length + BLOCK_BYTES_MAX <= this.#out.length) return
    if (this.#length > OUTPUT_BYTES_MAX) throw new Error('the zstd data holds more than 1 GiB')
    const { output } = this
    this.#out = Buffer.allocUnsafe(this.#out.length * 2)
    output.copy(this.#out)
  }

  #decodeBlock(block: Buffer): void {
    const { bytes: literals, size, huffman } = readLiterals(block, this.#huffman)
    this.#huffman = huffman
    const first = block.readUInt8(size)
    let [count, at] = [first, size + 1]
    if (first === 255) [count, at] = [block.readUInt16LE(at) + 0x7f00, at + 2]
    else if (first >= 128) [count, at] = [block.readUInt16BE(size) - 0x8000, at + 1]
    let used = 0
    if (count > 0) {
      const modes = block.readUInt8(at++)
      for (const [index, alphabet] of [LITERAL_LENGTHS, OFFSETS, MATCH_LENGTHS].entries()) {
        at += this.#chooseTable(alphabet, (modes >> (6 - 2 * index)) & 3, block.subarray(at))
      }
      used = this.#runSequences(count, new BackwardBits(block.subarray(at)), literals)
    }
    this.#append(literals, used, literals.length - used)
  }

  /** Gives how many bytes the choice took. In the fourth mode, the last block's table stays. */
  #chooseTable(alphabet: Alphabet, mode: number, bytes: Buffer): number {
    if (mode === 0) this.#tables.set(alphabet, alphabet.predefined)
    if (mode === 1) this.#tables.set(alphabet, singleSymbolTable(bytes.readUInt8(0)))
    if (mode !== 2) return mode === 1 ? 1 : 0
    const { table, size } = readFseTable(bytes, alphabet.logMax)
    this.#tables.set(alphabet, table)
    return size
  }

  /** Each sequence copies some literals, and then a match. Gives how many literals they used. */
  #runSequences(count: number, bits: BackwardBits, literals: Buffer): number {
    const [runs, offsets, matches] = [LITERAL_LENGTHS, OFFSETS, MATCH_LENGTHS].map((of) =>
      this.#tables.get(of),
    )
    if (!runs || !offsets || !matches) throw damaged()
    let run = runs.states[bits.read(runs.log)] as State
    let offset = offsets.states[bits.read(offsets.log)] as State
    let match = matches.states[bits.read(matches.log)] as State
    let used = 0
    for (let left = count; left > 0; left--) {
      const offsetValue = numberOf(OFFSETS, offset, bits)
      const matchLength = numberOf(MATCH_LENGTHS, match, bits)
      const runLength = numberOf(LITERAL_LENGTHS, run, bits)
      this.#append(literals, used, runLength)
      used += runLength
      this.#repeat(this.#distanceOf(offsetValue, runLength), matchLength)
      if (left === 1) break
      run = runs.states[run.base + bits.read(run.bits)] as State
      match = matches.states[match.base + bits.read(match.bits)] as State
      offset = offsets.states[offset.base + bits.read(offset.bits)] as State
    }
    if (bits.left !== 0) throw damaged()
    return used
  }

  #distanceOf(offsetValue: number, runLength: number): number {
    const recent = this.#recent
    const isNew = offsetValue > RECENT_OFFSETS
    const index = isNew ? RECENT_OFFSETS : offsetValue - (runLength === 0 ? 0 : 1)
    const distance = isNew
      ? offsetValue - RECENT_OFFSETS
      : index < 3
        ? (recent[index] as number)
        : recent[0] - 1
    if (index >= 2) recent[2] = recent[1]
    if (index >= 1) recent[1] = recent[0]
    recent[0] = distance
    return distance
  }

  #append(source: Buffer, from: number, count: number): void {
    const [out, at] = [this.#out, this.#length]
    if (from + count > source.length || at + count > out.length) throw damaged()
    if (count > SHORT_COPY) source.copy(out, at, from, from + count)
    else for (let index = 0; index < count; index++) out[at + index] = source[from + index] as number
    this.#length += count
  }

  /** A match may overlap its own copy, which only the loop gets right. */
  #repeat(distance: number, count: number): void {
    const [out, at] = [this.#out, this.#length]
    if (distance < 1 || distance > at || at + count > out.length) throw damaged()
    if (count > SHORT_COPY && count <= distance) out.copyWithin(at, at - distance, at - distance + count)
    else for (let index = at; index < at + count; index++) out[index] = out[index - distance] as number
    this.#length += count
  }
}

function numberOf({ codes }: Alphabet, { symbol }: State, bits: BackwardBits): number {
  const code = codes[symbol]
  if (!code) throw damaged()
  return code.base + bits.read(code.bits)
}
