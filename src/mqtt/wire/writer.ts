const SCRATCH_BYTES = 4096
const VARIABLE_MAX = 2 ** 28 - 1

/** Gathers the fields of one packet after another. A value that does not fit its field throws a RangeError. */
export class Writer {
  #bytes = Buffer.allocUnsafeSlow(SCRATCH_BYTES)
  #size = 0

  get size(): number {
    return this.#size
  }

  begin(): void {
    this.#size = 0
  }

  byte(value: number): void {
    this.#size = this.#room(1).writeUInt8(value, this.#size)
  }

  twoBytes(value: number): void {
    this.#size = this.#room(2).writeUInt16BE(value, this.#size)
  }

  fourBytes(value: number): void {
    this.#size = this.#room(4).writeUInt32BE(value, this.#size)
  }

  variable(value: number): void {
    this.#size = writeVariable(this.#room(4), value, this.#size)
  }

  text(value: string): void {
    const size = this.#room(2 + 3 * value.length).write(value, this.#size + 2)
    this.#size = this.#bytes.writeUInt16BE(size, this.#size) + size
  }

  binary(value: Buffer): void {
    this.twoBytes(value.length)
    this.#size += value.copy(this.#room(value.length), this.#size)
  }

  /** Puts the length of all that was written from `start` on in front of it. */
  prefixLength(start: number): void {
    const length = this.#size - start
    const shift = variableSize(length)
    writeVariable(this.#room(shift).copyWithin(start + shift, start, this.#size), length, start)
    this.#size += shift
  }

  /** Gives the fixed header, which counts the payload too, the fields, and room that the caller must fill. */
  finish(firstByte: number, payloadBytes: number, roomBytes: number): Buffer {
    const remaining = this.#size + payloadBytes
    const packet = Buffer.allocUnsafe(1 + variableSize(remaining) + this.#size + roomBytes)
    packet[0] = firstByte
    const fieldsAt = writeVariable(packet, remaining, 1)
    // For a few bytes, a loop is several times as quick as `copy`.
    for (let index = 0; index < this.#size; index++) packet[fieldsAt + index] = this.#bytes[index] as number
    if (this.#bytes.length > SCRATCH_BYTES) this.#bytes = Buffer.allocUnsafeSlow(SCRATCH_BYTES)
    return packet
  }

  #room(size: number): Buffer {
    if (this.#size + size > this.#bytes.length)
      this.#bytes = Buffer.concat([this.#bytes], 2 * (this.#size + size))
    return this.#bytes
  }
}

function variableSize(value: number): number {
  if (value > VARIABLE_MAX) throw new RangeError(`${value} does not fit a variable byte integer.`)
  return value < 2 ** 7 ? 1 : value < 2 ** 14 ? 2 : value < 2 ** 21 ? 3 : 4
}

function writeVariable(bytes: Buffer, value: number, start: number): number {
  const size = variableSize(value)
  for (let index = 0; index < size; index++) {
    bytes[start + index] = ((value >> (7 * index)) & 0x7f) | (index < size - 1 ? 0x80 : 0)
  }
  return start + size
}
