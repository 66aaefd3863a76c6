import { Cursor, malformed } from './cursor.ts'
import { Reason, Refusal } from './packets.ts'

const NO_BYTES = Buffer.alloc(0)

/** Cuts a stream of bytes into packets. Its memory follows the bytes that came, not the size that was announced. */
export class Framer {
  /** Bytes before `#end` are never written again, as packets may share them. */
  #bytes: Buffer = NO_BYTES
  #start = 0
  #end = 0

  get unreadBytes(): number {
    return this.#end - this.#start
  }

  /** Of the next packet. */
  get firstByte(): number | undefined {
    return this.#start < this.#end ? this.#bytes[this.#start] : undefined
  }

  push(chunk: Buffer): void {
    if (chunk.length === 0) return
    if (this.unreadBytes === 0) {
      this.#hold(chunk, chunk.length)
      return
    }
    // Doubling keeps the work linear, however small the chunks.
    if (this.#end + chunk.length > this.#bytes.length) {
      this.#moveTo(this.unreadBytes + Math.max(this.unreadBytes, chunk.length))
    }
    this.#end += chunk.copy(this.#bytes, this.#end)
  }

  /** The next packet, if all of it has come. Throws a `Refusal` as soon as its header announces too much. */
  next(packetBytesMax: number): Cursor | undefined {
    const size = this.#announcedSize()
    if (size !== undefined && size > packetBytesMax) {
      throw new Refusal(
        Reason.packetTooLarge,
        `The packet has ${size} bytes, and the limit is ${packetBytesMax}.`,
      )
    }
    if (size === undefined || size > this.unreadBytes) {
      if (this.#start > 0) this.#moveTo(this.unreadBytes)
      return undefined
    }
    const cursor = new Cursor(this.#bytes, this.#start, this.#start + size)
    this.#start += size
    if (this.#start === this.#end) this.clear()
    return cursor
  }

  clear(): void {
    this.#hold(NO_BYTES, 0)
  }

  #announcedSize(): number | undefined {
    let remaining = 0
    for (let index = 1; index <= 4; index++) {
      if (index >= this.unreadBytes) return undefined
      const byte = this.#bytes[this.#start + index] as number
      remaining |= (byte & 0x7f) << (7 * (index - 1))
      if (byte < 0x80) return 1 + index + remaining
    }
    throw malformed('The remaining length is longer than four bytes.')
  }

  #moveTo(capacity: number): void {
    const moved = Buffer.allocUnsafeSlow(capacity)
    this.#hold(moved, this.#bytes.copy(moved, 0, this.#start, this.#end))
  }

  #hold(bytes: Buffer, end: number): void {
    this.#bytes = bytes
    this.#start = 0
    this.#end = end
  }
}
