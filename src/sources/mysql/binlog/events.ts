// Frames the events of a dump: checks them, unpacks them, and keeps track of their place in the log.

import { crc32 } from 'node:zlib'
import { undecodable } from '../failures.ts'
import type { Place } from '../position.ts'
import { eventsOfPayload } from './compression.ts'

/** From `Log_event_type` of both servers. MariaDB's own begin at 160. */
export const EVENT = {
  query: 2,
  rotate: 4,
  format: 15,
  xid: 16,
  loadQuery: 18,
  tableMap: 19,
  incident: 26,
  heartbeat: 27,
  gtid: 33,
  anonymousGtid: 34,
  xaPrepare: 38,
  payload: 40,
  heartbeatV2: 41,
  taggedGtid: 42,
  mariaGtid: 162,
  startEncryption: 164,
  compressedQuery: 165,
} as const

/** Stop, the context of statements and their files, comments on rows, lists of GTIDs, groups, checkpoints, keys. */
const WITHOUT_EFFECT = new Set([3, 5, 9, 11, 13, 14, 17, 28, 29, 35, 36, 37, 160, 161, 163, 164])

const HEADER_BYTES = 19
const CHECKSUM_BYTES = 4
const AT = { time: 0, type: 4, server: 5, length: 9, next: 13, flags: 17 }
const FLAG = { artificial: 0x20, ignorable: 0x80 }

export interface LogEvent {
  readonly type: number
  readonly timeMs: number
  readonly serverId: number
  readonly body: Buffer
  /** Says that a reader which does not know it loses nothing. */
  readonly isIgnorable: boolean
  readonly end: Place
}

function lengthOf(head: Buffer): number {
  return head.length < HEADER_BYTES ? HEADER_BYTES : Math.max(HEADER_BYTES, head.readUInt32LE(AT.length))
}

function hasChecksum(bytes: Buffer): boolean {
  const end = bytes.length - CHECKSUM_BYTES
  return crc32(bytes.subarray(0, end)) === bytes.readUInt32LE(end)
}

export class Framing {
  #place: Place
  #isChecksummed = false

  constructor(from: Place) {
    this.#place = from
  }

  /** Where the last event ended. */
  get place(): Place {
    return this.#place
  }

  /** Every file, also the first, begins with a `format` event. */
  *eventsOf(batch: readonly Buffer[]): Generator<LogEvent> {
    for (const bytes of batch) {
      const type = bytes[AT.type]
      if (type === EVENT.heartbeat || type === EVENT.heartbeatV2) continue
      if (type === EVENT.rotate) {
        this.#rotate(bytes)
        continue
      }
      this.#advance(bytes)
      const event = this.#eventOf(this.#withoutChecksum(bytes))
      if (type !== EVENT.payload) yield event
      else for (const inner of eventsOfPayload(event.body, lengthOf)) yield this.#eventOf(inner)
    }
  }

  /** The server makes some of these up, before it has said whether it uses checksums. */
  #rotate(bytes: Buffer): void {
    const end = bytes.length - (hasChecksum(bytes) ? CHECKSUM_BYTES : 0)
    const offset = Number(bytes.readBigUInt64LE(HEADER_BYTES))
    this.#place = { file: bytes.toString('utf8', HEADER_BYTES + 8, end), offset }
  }

  /** A header has the low 32 bits of where its event ends, or zero within the transactions of newer MariaDB. */
  #advance(bytes: Buffer): void {
    const { file, offset } = this.#place
    const next = bytes.readUInt32LE(AT.next)
    const distance = next === 0 ? bytes.length : (next - offset) >>> 0
    // The head of a file is sent first, wherever the dump begins.
    const isHead = bytes[AT.type] === EVENT.format || bytes[AT.type] === EVENT.startEncryption
    const isArtificial = next === 0 && (bytes.readUInt16LE(AT.flags) & FLAG.artificial) !== 0
    if (isArtificial || (isHead && next !== offset + bytes.length)) return
    this.#place = { file, offset: offset + distance }
  }

  #withoutChecksum(bytes: Buffer): Buffer {
    if (bytes[AT.type] === EVENT.format) {
      this.#isChecksummed = bytes[bytes.length - CHECKSUM_BYTES - 1] === 1
      return bytes
    }
    if (!this.#isChecksummed) return bytes
    if (!hasChecksum(bytes)) {
      throw undecodable(`an event with a wrong checksum, before ${this.#place.file}:${this.#place.offset}`)
    }
    return bytes.subarray(0, -CHECKSUM_BYTES)
  }

  #eventOf(bytes: Buffer): LogEvent {
    const type = bytes.readUInt8(AT.type)
    return {
      type,
      timeMs: bytes.readUInt32LE(AT.time) * 1000,
      serverId: bytes.readUInt32LE(AT.server),
      body: bytes.subarray(HEADER_BYTES),
      isIgnorable: WITHOUT_EFFECT.has(type) || (bytes.readUInt16LE(AT.flags) & FLAG.ignorable) !== 0,
      end: this.#place,
    }
  }
}
