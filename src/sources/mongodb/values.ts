// Raw BSON as JSON text. The driver's objects would lose the order of fields such as "2" and "1", dates out of
// JavaScript's range, and the shape of whatever looks like a DBRef.

import { BSONType, Decimal128, UUID } from 'mongodb'
import { type Element, nameEnd, valueEnd } from './elements.ts'

const DATE_MS_MAX = 8.64e15
const OLD_BINARY = 2
const UUID_BINARY = 4
const QUOTE = 0x22
const BACKSLASH = 0x5c

export function keyText({ bytes, type, start, end }: Element): string {
  return `{"_id":${valueText(bytes, type, start, end)}}`
}

export function recordText({ bytes, start, end }: Element, takes: (field: string) => boolean): string {
  return objectText(bytes, start, end, takes)
}

function objectText(bytes: Buffer, start: number, end: number, takes?: (field: string) => boolean): string {
  let text = ''
  for (let at = start + 4; at < end - 1; ) {
    const type = bytes.readInt8(at)
    const value = nameEnd(bytes, at + 1) + 1
    const name = nameAt(bytes, at + 1, value - 1)
    at = valueEnd(bytes, type, value)
    if (!takes || takes(name.text))
      text += (text ? name.later : name.first) + valueText(bytes, type, value, at)
  }
  return text ? `${text}}` : '{}'
}

function arrayText(bytes: Buffer, start: number, end: number): string {
  let text = ''
  for (let at = start + 4; at < end - 1; ) {
    const type = bytes.readInt8(at)
    const value = nameEnd(bytes, at + 1) + 1
    at = valueEnd(bytes, type, value)
    text += (text ? ',' : '') + valueText(bytes, type, value, at)
  }
  return `[${text}]`
}

function valueText(bytes: Buffer, type: number, start: number, end: number): string {
  switch (type) {
    case BSONType.string:
    case BSONType.symbol:
    case BSONType.javascript:
      return stringText(bytes, start + 4, end - 1)
    case BSONType.int:
      return `${bytes.readInt32LE(start)}`
    case BSONType.long:
      return `${bytes.readBigInt64LE(start)}`
    case BSONType.double:
      return doubleText(bytes.readDoubleLE(start))
    case BSONType.decimal:
      return decimalText(new Decimal128(bytes.subarray(start, end)).toString())
    case BSONType.bool:
      return bytes[start] ? 'true' : 'false'
    case BSONType.object:
      return objectText(bytes, start, end)
    case BSONType.array:
      return arrayText(bytes, start, end)
    case BSONType.objectId:
      return `"${bytes.toString('hex', start, end)}"`
    case BSONType.date:
      return dateText(bytes.readBigInt64LE(start))
    case BSONType.binData:
      return binaryText(bytes[start + 4] as number, bytes.subarray(start + 5, end))
    case BSONType.timestamp:
      return `{"t":${bytes.readUInt32LE(start + 4)},"i":${bytes.readUInt32LE(start)}}`
    case BSONType.regex:
      return JSON.stringify(`/${bytes.toString('utf8', start, end - 1).replace('\0', '/')}`)
    case BSONType.minKey:
      return '{"$minKey":1}'
    case BSONType.maxKey:
      return '{"$maxKey":1}'
    case BSONType.dbPointer:
      return `{"$ref":${stringText(bytes, start + 4, end - 13)},"$id":"${bytes.toString('hex', end - 12, end)}"}`
    case BSONType.javascriptWithScope: {
      const scope = valueEnd(bytes, BSONType.string, start + 4)
      return `{"$code":${stringText(bytes, start + 8, scope - 1)},"$scope":${objectText(bytes, scope, end)}}`
    }
    default:
      return 'null'
  }
}

function stringText(bytes: Buffer, start: number, end: number): string {
  const text = bytes.toString('utf8', start, end)
  for (let at = start; at < end; at++) {
    const byte = bytes[at] as number
    if (byte < 0x20 || byte === QUOTE || byte === BACKSLASH) return JSON.stringify(text)
  }
  return `"${text}"`
}

function doubleText(value: number): string {
  if (!Number.isFinite(value)) return `"${value}"`
  return Object.is(value, -0) ? '-0' : `${value}`
}

function decimalText(text: string): string {
  return /\d/.test(text) ? text : `"${text}"`
}

function dateText(exactMs: bigint): string {
  const ms = Number(exactMs)
  return Math.abs(ms) > DATE_MS_MAX ? `${exactMs}` : `"${new Date(ms).toISOString().slice(0, -1)}000Z"`
}

function binaryText(subtype: number, data: Buffer): string {
  if (subtype === UUID_BINARY && data.length === 16) return `"${new UUID(data).toHexString()}"`
  // The old subtype repeats the length.
  return `"${data.toString('base64', subtype === OLD_BINARY ? 4 : 0)}"`
}

interface Name {
  readonly bytes: Buffer
  readonly text: string
  /** What stands before the value of an object's first field, and of a later one. */
  readonly first: string
  readonly later: string
}

/** Names repeat from document to document, so the short ones are kept by their hash. */
const NAMES: (Name | undefined)[] = new Array(1024).fill(undefined)
const KEPT_NAME_BYTES_MAX = 64

function nameAt(bytes: Buffer, start: number, end: number): Name {
  let slot = 0
  for (let at = start; at < end; at++) slot = (slot * 31 + (bytes[at] as number)) % NAMES.length
  const kept = NAMES[slot]
  if (kept?.bytes.length === end - start) {
    let at = start
    while (at < end && bytes[at] === kept.bytes[at - start]) at++
    if (at === end) return kept
  }
  const text = bytes.toString('utf8', start, end)
  const label = `${JSON.stringify(text)}:`
  const name = {
    bytes: Buffer.from(bytes.subarray(start, end)),
    text,
    first: `{${label}`,
    later: `,${label}`,
  }
  if (end - start <= KEPT_NAME_BYTES_MAX) NAMES[slot] = name
  return name
}
