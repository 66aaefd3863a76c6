// A block holds consecutive messages of one stream: one byte that names the codec, then the body.
// The body gives each message as three 32-bit lengths and then its key, payload and headers in UTF-8.
// A payload's length is -1 in a tombstone; that of the headers is -1 if they are the previous message's.

import { promisify } from 'node:util'
import { brotliDecompress, brotliDecompressSync } from 'node:zlib'
import { type Headers, type LoggedMessage, lengthOf, type Message } from '../../model/message.ts'
import { type Compressor, compressHere } from './compressor.ts'

const PLAIN = 0
const BROTLI = 1
const LENGTHS_BYTES = 12
const ABSENT = -1

const COMPRESS_BYTES_MIN = 4096
/** A smaller body is decompressed sooner than the thread pool could be woken. */
const POOL_BYTES_MIN = 48 * 1024

/** An address is a block's id times this, plus the message's index. A block never holds more. */
export const ADDRESSES_PER_BLOCK = 2 ** 13

const decompress = promisify(brotliDecompress)

export interface PackedBlock {
  readonly messages: readonly Message[]
  /** The size of the body. */
  readonly bytes: number
  readonly data: Uint8Array
}

export function addressOf(blockId: number, index: number): number {
  return blockId * ADDRESSES_PER_BLOCK + index
}

export function splitAddress(address: number): [blockId: number, index: number] {
  return [Math.floor(address / ADDRESSES_PER_BLOCK), address % ADDRESSES_PER_BLOCK]
}

/** About the bytes that a message adds to a body. */
export function lengthInBlock(message: Message): number {
  return LENGTHS_BYTES + lengthOf(message)
}

export async function packBlock(
  messages: readonly Message[],
  compress: Compressor['compress'] = compressHere,
): Promise<PackedBlock> {
  const body = encodeBody(messages)
  const bytes = body.length
  const parts =
    bytes < COMPRESS_BYTES_MIN ? [Buffer.of(PLAIN), body] : [Buffer.of(BROTLI), await compress(body)]
  return { messages, bytes, data: Buffer.concat(parts) }
}

export async function unpackBody(data: Uint8Array, bytes: number): Promise<Buffer> {
  return data[0] === BROTLI && bytes >= POOL_BYTES_MIN
    ? decompress(data.subarray(1), { chunkSize: bytes + 1 })
    : unpackBodySync(data, bytes)
}

export function unpackBodySync(data: Uint8Array, bytes: number): Buffer {
  const rest = Buffer.from(data.buffer, data.byteOffset + 1, data.length - 1)
  return data[0] === BROTLI ? brotliDecompressSync(rest, { chunkSize: bytes + 1 }) : rest
}

export function decodeBody(body: Buffer, stream: string, timeMs: number, first: number): LoggedMessage[] {
  const messages: LoggedMessage[] = []
  let headers: Headers | undefined
  for (let at = 0; at < body.length; ) {
    const payloadBytes = body.readInt32LE(at + 4)
    const headersBytes = body.readInt32LE(at + 8)
    const payloadAt = at + LENGTHS_BYTES + body.readInt32LE(at)
    const headersAt = payloadAt + Math.max(0, payloadBytes)
    const key = body.toString('utf8', at + LENGTHS_BYTES, payloadAt)
    const payload = payloadBytes === ABSENT ? null : body.toString('utf8', payloadAt, headersAt)
    at = headersAt + Math.max(0, headersBytes)
    if (headersBytes !== ABSENT)
      headers = headersBytes ? JSON.parse(body.toString('utf8', headersAt, at)) : undefined
    messages.push({ stream, key, payload, headers, timeMs, offset: first + messages.length })
  }
  return messages
}

/** One message's payload, without decoding the others. */
export function payloadIn(body: Buffer, index: number): string {
  const length = (at: number): number => Math.max(0, body.readInt32LE(at))
  let at = 0
  for (let skipped = 0; skipped < index; skipped++)
    at += LENGTHS_BYTES + length(at) + length(at + 4) + length(at + 8)
  const payloadAt = at + LENGTHS_BYTES + length(at)
  return body.toString('utf8', payloadAt, payloadAt + length(at + 4))
}

/** Room for an ordinary block, in which a character may take three bytes. */
const scratch = Buffer.allocUnsafeSlow(2 * 2 ** 20)

/** The next call overwrites the result. */
function encodeBody(messages: readonly Message[]): Buffer {
  let body = scratch
  let at = 0
  let previous: Headers | undefined
  for (const { key, payload, headers } of messages) {
    const headersText = headers === previous ? null : (JSON.stringify(headers) ?? '')
    previous = headers
    const bytesMax = LENGTHS_BYTES + 3 * (key.length + (payload?.length ?? 0) + (headersText?.length ?? 0))
    if (at + bytesMax > body.length) body = Buffer.concat([body.subarray(0, at)], 2 * at + bytesMax)
    const lengthsAt = at
    at = writeField(body, key, lengthsAt, at + LENGTHS_BYTES)
    at = writeField(body, payload, lengthsAt + 4, at)
    at = writeField(body, headersText, lengthsAt + 8, at)
  }
  return body.subarray(0, at)
}

/** Gives the end of the text. */
function writeField(body: Buffer, text: string | null, lengthAt: number, at: number): number {
  const bytes = text === null ? ABSENT : body.write(text, at)
  body.writeInt32LE(bytes, lengthAt)
  return at + Math.max(0, bytes)
}
