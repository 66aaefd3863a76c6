import { isUtf8 } from 'node:buffer'
import { Reason, Refusal } from './packets.ts'

const NO_BYTES = Buffer.alloc(0)
/** How much more than twice its own size a field may keep alive, to be spared a copy. */
const PINNED_BYTES_MAX = 256

export function malformed(sentence: string): Refusal {
  return new Refusal(Reason.malformedPacket, sentence)
}

export function protocolError(sentence: string): Refusal {
  return new Refusal(Reason.protocolError, sentence)
}

/** Reads the fields of one packet, and never past its end. */
export class Cursor {
  /** A variable byte integer took more bytes than it needs, which only MQTT 5 forbids. */
  isPadded = false
  readonly #bytes: Buffer
  readonly #end: number
  #at: number

  constructor(bytes: Buffer, start: number, end: number) {
    this.#bytes = bytes
    this.#at = start
    this.#end = end
  }

  get left(): number {
    return this.#end - this.#at
  }

  byte(): number {
    return this.#bytes[this.#skip(1)] as number
  }

  twoBytes(): number {
    return (this.byte() << 8) | this.byte()
  }

  fourBytes(): number {
    return this.#bytes.readUInt32BE(this.#skip(4))
  }

  variable(): number {
    let value = 0
    for (let shift = 0; shift < 28; shift += 7) {
      const byte = this.byte()
      value |= (byte & 0x7f) << shift
      if (byte === 0 && shift > 0) this.isPadded = true
      if (byte < 0x80) return value
    }
    throw malformed('A variable byte integer is longer than four bytes.')
  }

  text(): string {
    const start = this.#skip(this.twoBytes())
    const text = this.#bytes.toString('utf8', start, this.#at)
    if (text.includes('\0')) throw malformed('A string holds the null character.')
    // Node reads bad UTF-8 as U+FFFD, which good UTF-8 may hold too.
    if (text.includes('\ufffd') && !isUtf8(this.#bytes.subarray(start, this.#at))) {
      throw malformed('A string is not well-formed UTF-8.')
    }
    return text
  }

  /** It may be kept for days, as a will's is, so it shares no slab of Node's pool. */
  binary(): Buffer {
    return this.#keep(this.twoBytes(), Buffer.allocUnsafeSlow)
  }

  /** A payload is kept only until its commit, so it may come from the pool, which is much quicker. */
  rest(): Buffer {
    return this.#keep(this.left, Buffer.allocUnsafe)
  }

  /** A small field does not keep a large chunk alive. */
  #keep(size: number, allocate: (size: number) => Buffer): Buffer {
    if (size === 0) return NO_BYTES
    const start = this.#skip(size)
    const isMostOfChunk = this.#bytes.buffer.byteLength <= 2 * size + PINNED_BYTES_MAX
    if (isMostOfChunk) return this.#bytes.subarray(start, this.#at)
    const copy = allocate(size)
    this.#bytes.copy(copy, 0, start, this.#at)
    return copy
  }

  /** Gives where the skipped bytes begin. */
  #skip(size: number): number {
    const start = this.#at
    if (start + size > this.#end) throw malformed('The packet ends in the middle of a field.')
    this.#at += size
    return start
  }
}
