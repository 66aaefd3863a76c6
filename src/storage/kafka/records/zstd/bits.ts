/** The place of the highest bit that is set. */
export function highBit(value: number): number {
  return 31 - Math.clz32(value)
}

export function damaged(): Error {
  return new Error('the zstd data is damaged')
}

/** Reads a stream of bits from its end, which the last bit that is set marks. Before its start there are zeros. */
export class BackwardBits {
  readonly #view: DataView
  /** Negative once more has been read than there was. */
  left: number

  constructor(bytes: Buffer) {
    const last = bytes.at(-1)
    if (!last) throw damaged()
    // Padded, so that a whole word can be read at any byte.
    const padded = Buffer.concat([bytes], bytes.length + 4)
    this.#view = new DataView(padded.buffer, padded.byteOffset, padded.length)
    this.left = (bytes.length - 1) * 8 + highBit(last)
  }

  /** Up to 24 bits. */
  peek(count: number): number {
    const from = this.left - count
    const mask = (1 << count) - 1
    if (from >= 0) return (this.#view.getInt32(from >> 3, true) >> (from & 7)) & mask
    return this.left > 0 ? (this.#view.getInt32(0, true) << -from) & mask : 0
  }

  read(count: number): number {
    if (count > 24) return this.read(count - 16) * 2 ** 16 + this.read(16)
    const value = this.peek(count)
    this.left -= count
    return value
  }
}

/** Writes what `BackwardBits` reads, the last field first. */
export class BitWriter {
  readonly #out: Buffer
  #at: number
  #held = 0
  #count = 0

  constructor(out: Buffer, at: number) {
    this.#out = out
    this.#at = at
  }

  /** Up to 24 bits. */
  write(value: number, count: number): void {
    this.#held |= value << this.#count
    for (this.#count += count; this.#count >= 8; this.#count -= 8) {
      this.#out[this.#at++] = this.#held
      this.#held >>>= 8
    }
  }

  /** Marks the end, and gives the place after it. */
  end(): number {
    this.write(1, 8)
    return this.#at
  }
}
