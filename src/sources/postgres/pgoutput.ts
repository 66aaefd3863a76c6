// Reads the parts of the messages of pgoutput, protocol version 1:
// https://www.postgresql.org/docs/current/protocol-logicalrep-message-formats.html

import { type Lsn, readLsn } from './position.ts'

/** The server counts time from 2000. */
export const EPOCH_MS = Date.UTC(2000, 0, 1)

const NULL = 0x6e
const UNCHANGED = 0x75
const IN_IDENTITY = 1

/** A column's text, or null. Undefined for a large value that was left out, and for a column that is not wanted. */
export type Tuple = (string | null | undefined)[]

export interface RelationMessage {
  readonly oid: number
  /** It has REPLICA IDENTITY FULL. */
  readonly isFull: boolean
  readonly columns: readonly { name: string; typeOid: number; isInIdentity: boolean }[]
}

export class MessageReader {
  readonly #bytes: Buffer
  #at: number

  constructor(bytes: Buffer, at: number) {
    this.#bytes = bytes
    this.#at = at
  }

  skip(length: number): this {
    this.#at += length
    return this
  }

  letter(): string {
    return String.fromCharCode(this.#bytes.readUInt8(this.#at++))
  }

  uint32(): number {
    return this.#bytes.readUInt32BE(this.#pass(4))
  }

  lsn(): Lsn {
    return readLsn(this.#bytes, this.#pass(8))
  }

  timeMs(): number {
    const micros = this.#bytes.readInt32BE(this.#pass(4)) * 2 ** 32 + this.uint32()
    return EPOCH_MS + Math.floor(micros / 1000)
  }

  name(): string {
    const end = this.#bytes.indexOf(0, this.#at)
    return this.#bytes.toString('utf8', this.#pass(end + 1 - this.#at), end)
  }

  relation(): RelationMessage {
    const oid = this.uint32()
    const [_schema, _name, identity] = [this.name(), this.name(), this.letter()]
    const columns = Array.from({ length: this.#bytes.readUInt16BE(this.#pass(2)) }, () => {
      const isInIdentity = (this.#bytes.readUInt8(this.#at++) & IN_IDENTITY) !== 0
      const [name, typeOid, _modifier] = [this.name(), this.uint32(), this.uint32()]
      return { name, typeOid, isInIdentity }
    })
    return { oid, isFull: identity === 'f', columns }
  }

  tuple(wanted: readonly boolean[]): Tuple {
    const tuple: Tuple = []
    const count = this.#bytes.readUInt16BE(this.#pass(2))
    for (let column = 0; column < count; column++) {
      const kind = this.#bytes[this.#at++]
      if (kind === NULL) tuple.push(null)
      else if (kind === UNCHANGED) tuple.push(undefined)
      else {
        const start = this.#pass(this.uint32())
        tuple.push(wanted[column] ? this.#bytes.toString('utf8', start, this.#at) : undefined)
      }
    }
    return tuple
  }

  /** Moves past so many bytes, and gives their start. */
  #pass(length: number): number {
    this.#at += length
    return this.#at - length
  }
}
