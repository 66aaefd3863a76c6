import { inflateRawSync, inflateSync } from 'node:zlib'
import { Decompress } from 'fzstd'
import { undecodable } from '../failures.ts'
import { Bytes } from './bytes.ts'

const PAYLOAD_FIELD = { end: 0, method: 2 }
const PAYLOAD_METHOD = { zstd: 0, none: 255 }
/** Small, since a slice may swell ten thousand times. */
const SLICE_BYTES = 1024

const LENGTH_BITS = 0x07
const RAW_BIT = 0x08

/** MariaDB's compressed events and column values: a byte of flags, the full length, and the deflated bytes. */
export function inflate(bytes: Buffer): Buffer {
  const flags = bytes[0] ?? 0
  if (flags === 0) return bytes.subarray(1)
  if (flags >> 4 !== 8) throw undecodable(`bytes that are compressed by method ${flags >> 4}`)
  const lengthSize = flags & LENGTH_BITS
  const maxOutputLength = Math.max(1, bytes.readUIntBE(1, lengthSize))
  return (flags & RAW_BIT ? inflateRawSync : inflateSync)(bytes.subarray(1 + lengthSize), { maxOutputLength })
}

/** The events within one of MySQL's compressed transactions, which are never all held at once. */
export function* eventsOfPayload(body: Buffer, lengthOf: (head: Buffer) => number): Generator<Buffer> {
  let parts: Uint8Array[] = []
  let held = 0
  let needed = 0
  for (const part of unpack(body)) {
    parts.push(part)
    held += part.length
    if (held < needed) continue
    let rest = Buffer.concat(parts)
    for (needed = lengthOf(rest); needed <= rest.length; needed = lengthOf(rest)) {
      yield rest.subarray(0, needed)
      rest = rest.subarray(needed)
    }
    parts = [rest]
    held = rest.length
  }
  if (held > 0) throw undecodable('a compressed transaction that ends within an event')
}

function* unpack(body: Buffer): Generator<Uint8Array> {
  const bytes = new Bytes(body)
  let method = PAYLOAD_METHOD.none
  for (let field = bytes.packed(); field !== PAYLOAD_FIELD.end; field = bytes.packed()) {
    const value = bytes.take(bytes.packed())
    if (field === PAYLOAD_FIELD.method) method = new Bytes(value).packed()
  }
  const payload = bytes.rest()
  if (method === PAYLOAD_METHOD.none) return yield payload
  if (method !== PAYLOAD_METHOD.zstd)
    throw undecodable(`a transaction that is compressed by method ${method}`)
  const parts: Uint8Array[] = []
  const stream = new Decompress((part) => parts.push(Buffer.from(part)))
  for (let at = 0; at < payload.length; at += SLICE_BYTES) {
    stream.push(payload.subarray(at, at + SLICE_BYTES), at + SLICE_BYTES >= payload.length)
    yield* parts.splice(0)
  }
}
