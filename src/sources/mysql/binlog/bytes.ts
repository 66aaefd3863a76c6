/** Reads through a buffer. Numbers are little-endian, and reading past the end throws a `RangeError`. */
export class Bytes {
  readonly buffer: Buffer
  at: number

  constructor(buffer: Buffer, at = 0) {
    this.buffer = buffer
    this.at = at
  }

  get hasMore(): boolean {
    return this.at < this.buffer.length
  }

  /** Passes over so many bytes, and gives where they begin. */
  skip(length: number): number {
    const start = this.at
    this.at += length
    if (this.at > this.buffer.length) throw new RangeError('it ends too soon')
    return start
  }

  /** Of up to six bytes. */
  uint(length: number): number {
    return this.buffer.readUIntLE(this.skip(length), length)
  }

  /** A number whose first byte tells its length. */
  packed(): number {
    const first = this.uint(1)
    if (first === 254) return Number(this.buffer.readBigUInt64LE(this.skip(8)))
    return first < 251 ? first : this.uint(first - 250)
  }

  take(length: number): Buffer {
    return this.buffer.subarray(this.skip(length), this.at)
  }

  text(length: number): string {
    return this.buffer.toString('utf8', this.skip(length), this.at)
  }

  rest(): Buffer {
    return this.take(this.buffer.length - this.at)
  }
}
