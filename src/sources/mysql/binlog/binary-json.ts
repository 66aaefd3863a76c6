// MySQL's binary JSON, as its `json_binary.h` lays it out.

import { undecodable } from '../failures.ts'
import { jsonNumberText } from '../values.ts'
import { Bytes } from './bytes.ts'
import { clockOf, datetimeOf, decimalForm } from './stored-forms.ts'
import { TYPE } from './table-map.ts'

const JSON_TYPE = {
  smallObject: 0,
  largeObject: 1,
  smallArray: 2,
  largeArray: 3,
  literal: 4,
  int16: 5,
  uint16: 6,
  int32: 7,
  uint32: 8,
  int64: 9,
  uint64: 10,
  double: 11,
  string: 12,
  opaque: 15,
}

const LITERALS = ['null', 'true', 'false']

/** Within JSON, times keep the type numbers that they had before columns got fractions. */
const TEMPORAL = { timestamp: 7, date: 10, time: 11, datetime: 12 }

/** The server reads a value of no bytes as null. */
export function binaryJsonText(value: Buffer): string {
  return value.length === 0 ? 'null' : textOf(value, value.readUInt8(0), 1)
}

function textOf(buffer: Buffer, type: number, at: number): string {
  switch (type) {
    case JSON_TYPE.smallObject:
    case JSON_TYPE.largeObject:
      return `{${membersOf(buffer, at, type === JSON_TYPE.largeObject ? 4 : 2, true)}}`
    case JSON_TYPE.smallArray:
    case JSON_TYPE.largeArray:
      return `[${membersOf(buffer, at, type === JSON_TYPE.largeArray ? 4 : 2, false)}]`
    case JSON_TYPE.literal:
      return LITERALS[buffer.readUInt8(at)] ?? 'null'
    case JSON_TYPE.int16:
      return String(buffer.readInt16LE(at))
    case JSON_TYPE.uint16:
      return String(buffer.readUInt16LE(at))
    case JSON_TYPE.int32:
      return String(buffer.readInt32LE(at))
    case JSON_TYPE.uint32:
      return String(buffer.readUInt32LE(at))
    case JSON_TYPE.int64:
      return String(buffer.readBigInt64LE(at))
    case JSON_TYPE.uint64:
      return String(buffer.readBigUInt64LE(at))
    case JSON_TYPE.double:
      return jsonNumberText(String(buffer.readDoubleLE(at)))
    case JSON_TYPE.string:
      return JSON.stringify(sized(buffer, at).toString())
    case JSON_TYPE.opaque:
      return opaqueText(buffer.readUInt8(at), sized(buffer, at + 1))
    default:
      throw undecodable(`a JSON value of type ${type}`)
  }
}

/** A count and a size, an entry for each key, and one for each value. Offsets count from `start`. */
function membersOf(buffer: Buffer, start: number, width: number, hasKeys: boolean): string {
  const bytes = new Bytes(buffer, start)
  const count = bytes.uint(width)
  bytes.skip(width)
  const heads = Array.from({ length: count }, () => {
    if (!hasKeys) return ''
    const from = start + bytes.uint(width)
    return `${JSON.stringify(buffer.toString('utf8', from, from + bytes.uint(2)))}:`
  })
  const lastInlined = width === 4 ? JSON_TYPE.uint32 : JSON_TYPE.uint16
  return heads
    .map((head) => {
      const type = bytes.uint(1)
      const isInlined = type >= JSON_TYPE.literal && type <= lastInlined
      return head + textOf(buffer, type, isInlined ? bytes.skip(width) : start + bytes.uint(width))
    })
    .join(',')
}

/** Bytes after their length, which has seven bits to a byte. */
function sized(buffer: Buffer, at: number): Buffer {
  const bytes = new Bytes(buffer, at)
  let length = 0
  for (let weight = 1, byte = 0x80; byte & 0x80; weight *= 128) {
    byte = bytes.uint(1)
    length += (byte & 0x7f) * weight
  }
  return bytes.take(length)
}

/** A SQL value within JSON, as the server prints it. */
function opaqueText(type: number, data: Buffer): string {
  if (type === TYPE.decimal) {
    return jsonNumberText(decimalForm(data.readUInt8(0), data.readUInt8(1)).read(data, 2))
  }
  if (!Object.values(TEMPORAL).includes(type)) {
    return JSON.stringify(`base64:type${type}:${data.toString('base64').replace(/.{76}(?!$)/g, '$&\n')}`)
  }
  const signed = data.readBigInt64LE(0)
  const span = signed < 0n ? -signed : signed
  const bits = Number(span >> 24n)
  const fraction = String(span & 0xffffffn).padStart(6, '0')
  if (type === TEMPORAL.time) return `"${signed < 0n ? '-' : ''}${clockOf(bits)}.${fraction}"`
  return type === TEMPORAL.date ? `"${datetimeOf(bits).slice(0, 10)}"` : `"${datetimeOf(bits)}.${fraction}"`
}
