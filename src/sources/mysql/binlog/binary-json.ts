// MySQL's binary JSON, as its `json_binary.h` lays it out.

import { NESTING_MAX } from '../../../model/json-text.ts'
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

/** The reading of one value. Its offsets could lead in a circle, or to the same bytes over and over. */
interface Walk {
  readonly buffer: Buffer
  depth: number
  /** In a sound value, no byte belongs to two parts. */
  unclaimed: number
}

/** The server reads a value of no bytes as null. */
export function binaryJsonText(value: Buffer): string {
  const walk = { buffer: value, depth: 0, unclaimed: value.length }
  return value.length === 0 ? 'null' : textOf(walk, value.readUInt8(0), 1)
}

function claim(walk: Walk, length: number): number {
  walk.unclaimed -= length
  if (walk.unclaimed < 0) throw undecodable('a JSON value with more parts than it has bytes for')
  return length
}

function textOf(walk: Walk, type: number, at: number): string {
  const { buffer } = walk
  switch (type) {
    case JSON_TYPE.smallObject:
    case JSON_TYPE.largeObject:
      return `{${membersOf(walk, at, type === JSON_TYPE.largeObject ? 4 : 2, true)}}`
    case JSON_TYPE.smallArray:
    case JSON_TYPE.largeArray:
      return `[${membersOf(walk, at, type === JSON_TYPE.largeArray ? 4 : 2, false)}]`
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
      return JSON.stringify(sized(walk, at).toString())
    case JSON_TYPE.opaque:
      return opaqueText(buffer.readUInt8(at), sized(walk, at + 1))
    default:
      throw undecodable(`a JSON value of type ${type}`)
  }
}

/** A count and a size, an entry for each key, and one for each value. Offsets count from `start`. */
function membersOf(walk: Walk, start: number, width: number, hasKeys: boolean): string {
  if (++walk.depth > NESTING_MAX) throw undecodable(`a JSON value of more than ${NESTING_MAX} levels`)
  const { buffer } = walk
  const bytes = new Bytes(buffer, start)
  const count = bytes.uint(width)
  bytes.skip(width)
  claim(walk, count * (1 + width))
  const heads = Array.from({ length: count }, () => {
    if (!hasKeys) return ''
    const from = start + bytes.uint(width)
    return `${JSON.stringify(new Bytes(buffer, from).text(claim(walk, bytes.uint(2))))}:`
  })
  const lastInlined = width === 4 ? JSON_TYPE.uint32 : JSON_TYPE.uint16
  const members = heads.map((head) => {
    const type = bytes.uint(1)
    const isInlined = type >= JSON_TYPE.literal && type <= lastInlined
    return head + textOf(walk, type, isInlined ? bytes.skip(width) : start + bytes.uint(width))
  })
  walk.depth--
  return members.join(',')
}

/** Bytes after their length, which has seven bits to a byte. */
function sized(walk: Walk, at: number): Buffer {
  const bytes = new Bytes(walk.buffer, at)
  let length = 0
  for (let weight = 1, byte = 0x80; byte & 0x80; weight *= 128) {
    byte = bytes.uint(1)
    length += (byte & 0x7f) * weight
  }
  return bytes.take(claim(walk, length))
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
