import { isUtf8 } from 'node:buffer'
import { crc32c } from '@platformatic/kafka'
import type { Headers, LoggedMessage } from '../../../model/message.ts'
import { COMPRESSIONS } from '../settings.ts'
import { CODECS } from './compression.ts'
import { AT, BROKER_TIME, COMPRESSION_BITS, MAGIC } from './layout.ts'
import { BYTES_MARK, NO_KEY } from './verbatim.ts'

export interface Decoded {
  readonly messages: LoggedMessage[]
  /** Of each message. Compaction leaves gaps. */
  readonly offsets: number[]
}

/** The messages of a record batch from an offset on. Throws if the batch is damaged. */
export function decodeBatch(batch: Buffer, stream: string, fromOffset: number, partition = 0): Decoded {
  const fields = new Fields(recordsOf(batch))
  const baseOffset = Number(batch.readBigInt64BE(AT.baseOffset))
  const isBrokerTime = (batch.readInt16BE(AT.attributes) & BROKER_TIME) !== 0
  const baseTimeMs = Number(batch.readBigInt64BE(isBrokerTime ? AT.latestTime : AT.baseTime))
  const decoded: Decoded = { messages: [], offsets: [] }
  for (let left = batch.readInt32BE(AT.count); left > 0; left--) {
    const size = fields.varint()
    const end = fields.at + size
    fields.at++ // attributes
    const laterMs = fields.varint()
    const offset = baseOffset + fields.varint()
    if (offset >= fromOffset) {
      const key = fields.text() ?? NO_KEY
      const payload = fields.text() || null
      const headers = fields.headers()
      const timeMs = isBrokerTime ? baseTimeMs : baseTimeMs + laterMs
      decoded.messages.push(
        headers
          ? { stream, key, payload, headers, timeMs, partition, offset }
          : { stream, key, payload, timeMs, partition, offset },
      )
      decoded.offsets.push(offset)
    }
    if (fields.at > end) throw new Error('a record is cut short')
    fields.at = end
  }
  return decoded
}

const ABORT = 0

/** Whether a control batch ends an aborted transaction. Compaction may have left it empty. */
export function isAbortMarker(batch: Buffer): boolean {
  if (batch.readInt32BE(AT.count) === 0) return false
  const records = recordsOf(batch)
  const fields = new Fields(records)
  fields.varint() // size
  fields.at++ // attributes
  fields.varint() // time
  fields.varint() // offset
  fields.varint() // length of the key, which is a version and a type
  return records.readInt16BE(fields.at + 2) === ABORT
}

function recordsOf(batch: Buffer): Buffer {
  if (batch[AT.magic] !== MAGIC) throw new Error('they are in a format from before Kafka 0.11')
  if (crc32c(batch.subarray(AT.attributes)) !== batch.readUInt32BE(AT.crc)) {
    throw new Error('their checksum is wrong')
  }
  const compression = COMPRESSIONS[batch.readInt16BE(AT.attributes) & COMPRESSION_BITS]
  if (!compression) throw new Error('their compression is unknown')
  const body = batch.subarray(AT.records)
  return body.length === 0 ? body : CODECS[compression].decompress(body)
}

class Fields {
  readonly #bytes: Buffer
  at = 0

  constructor(bytes: Buffer) {
    this.#bytes = bytes
  }

  /** Multiplies where others shift, since a time may need more than 32 bits. */
  varint(): number {
    let value = 0
    for (let scale = 1; ; scale *= 128) {
      const byte = this.#bytes[this.at++]
      if (byte === undefined) throw new Error('a record is cut short')
      value += (byte & 0x7f) * scale
      if (byte < 0x80) return value % 2 === 0 ? value / 2 : -(value + 1) / 2
    }
  }

  /** Bytes that are not UTF-8 come as `base64:...`, so that nothing of them is lost. */
  text(): string | null {
    const length = this.varint()
    if (length < 0) return null
    const start = this.at
    this.at += length
    const text = this.#bytes.toString('utf8', start, this.at)
    if (!text.includes('\ufffd') || isUtf8(this.#bytes.subarray(start, this.at))) return text
    return BYTES_MARK + this.#bytes.toString('base64', start, this.at)
  }

  /** Of headers with the same name, the last holds. */
  headers(): Headers | undefined {
    let left = this.varint()
    if (left === 0) return undefined
    const entries: [string, string][] = []
    for (; left > 0; left--) entries.push([this.text() ?? '', this.text() ?? ''])
    return Object.fromEntries(entries)
  }
}
