// Reads the parts of the messages of pgoutput, protocol version 1:
// https://www.postgresql.org/docs/current/protocol-logicalrep-message-formats.html

import type { MillraceError } from '../../model/problem.ts'
import { unavailable } from './failure.ts'
import { type Lsn, readLsn } from './position.ts'

/** The server counts time from 2000. */
export const EPOCH_MS = Date.UTC(2000, 0, 1)

const NULL = 0x6e
const UNCHANGED = 0x75
const TEXT = 0x74
const IN_IDENTITY = 1

/** A column's text, or null. Undefined for a large value that was left out, and for a column that is not wanted. */
export type Tuple = (string | null | undefined)[]

export interface RelationMessage {
  readonly oid: number
  /** It has REPLICA IDENTITY FULL. */
  readonly isFull: boolean
  readonly columns: readonly { name: string; typeOid: number; isInIdentity: boolean }[]
}

/** The slot still has the transaction, and sends it again. */
export function malformed(how: string): MillraceError {
  return unavailable(
    `PostgreSQL has sent a change ${how}.`,
    'If this lasts, see that no proxy stands before the server.',
  )
}

export class MessageReader {
  readonly #bytes: Buffer
  #at: number

  constructor(bytes: Buffer, at: number) {
    this.#bytes = bytes
    this.#at = at
  }

  skip(length: number): this {
    this.#pass(length)
    return this
  }

  letter(): string {
    return String.fromCharCode(this.#uint8())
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
    if (end === -1) throw malformed('that ends too soon')
    return this.#bytes.toString('utf8', this.#pass(end + 1 - this.#at), end)
  }

  relation(): RelationMessage {
    const oid = this.uint32()
    const [_schema, _name, identity] = [this.name(), this.name(), this.letter()]
    const columns = Array.from({ length: this.#bytes.readUInt16BE(this.#pass(2)) }, () => {
      const isInIdentity = (this.#uint8() & IN_IDENTITY) !== 0
      const [name, typeOid, _modifier] = [this.name(), this.uint32(), this.uint32()]
      return { name, typeOid, isInIdentity }
    })
    return { oid, isFull: identity === 'f', columns }
  }

  tuple(wanted: readonly boolean[]): Tuple {
    const tuple: Tuple = []
    const count = this.#bytes.readUInt16BE(this.#pass(2))
    for (let column = 0; column < count; column++) {
      const kind = this.#uint8()
      if (kind === NULL) tuple.push(null)
      else if (kind === UNCHANGED) tuple.push(undefined)
      else if (kind !== TEXT) throw malformed(`with a value of the unknown kind ${kind}`)
      else {
        const start = this.#pass(this.uint32())
        tuple.push(wanted[column] ? this.#bytes.toString('utf8', start, this.#at) : undefined)
      }
    }
    return tuple
  }

  #uint8(): number {
    return this.#bytes[this.#pass(1)] as number
  }

  /** Moves past so many bytes, and gives their start. */
  #pass(length: number): number {
    this.#at += length
    if (this.#at > this.#bytes.length) throw malformed('that ends too soon')
    return this.#at - length
  }
}
