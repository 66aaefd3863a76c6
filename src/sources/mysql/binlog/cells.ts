// The values in a logged row: how long each is, and its JSON text.

import type { Meaning } from '../columns.ts'
import * as values from '../values.ts'
import { binaryJsonText } from './binary-json.ts'
import type { Decode } from './charsets.ts'
import { inflate } from './compression.ts'
import * as stored from './stored-forms.ts'
import { type LoggedColumn, TYPE } from './table-map.ts'

export type Write = (buffer: Buffer, start: number, end: number) => string

/** A value has a fixed size, or stands after its length, which takes `lengthSize` bytes. */
export interface Extent {
  readonly size: number
  readonly lengthSize: number
}

const FIXED_SIZES: Record<number, number> = {
  [TYPE.tiny]: 1,
  [TYPE.short]: 2,
  [TYPE.int24]: 3,
  [TYPE.long]: 4,
  [TYPE.longLong]: 8,
  [TYPE.float]: 4,
  [TYPE.double]: 8,
  [TYPE.year]: 1,
  [TYPE.date]: 3,
}

const WHOLE_SECONDS_SIZES: Record<number, number> = {
  [TYPE.time]: 3,
  [TYPE.timestamp]: 4,
  [TYPE.datetime]: 5,
}

export function extentOf({ type, parameter }: LoggedColumn): Extent {
  const fixed = (size: number): Extent => ({ size, lengthSize: 0 })
  if (FIXED_SIZES[type]) return fixed(FIXED_SIZES[type])
  if (WHOLE_SECONDS_SIZES[type]) return fixed(WHOLE_SECONDS_SIZES[type] + stored.fractionSize(parameter))
  switch (type) {
    case TYPE.decimal:
      return fixed(stored.decimalForm(parameter & 0xff, parameter >> 8).size)
    case TYPE.bit:
      return fixed((parameter >> 8) + (parameter & 0xff ? 1 : 0))
    case TYPE.enum:
    case TYPE.set:
      return fixed(parameter)
    case TYPE.char:
    case TYPE.varchar:
    case TYPE.compressedVarchar:
      return { size: 0, lengthSize: parameter > 255 ? 2 : 1 }
    default:
      return { size: 0, lengthSize: parameter }
  }
}

/** @param decode For the column's character set, if it has one. */
export function writerOf(column: LoggedColumn, meaning: Meaning, decode: Decode, isKey: boolean): Write {
  const { type, parameter } = column
  switch (type) {
    case TYPE.tiny:
    case TYPE.short:
    case TYPE.int24:
    case TYPE.long:
      return meaning.isUnsigned
        ? (buffer, start, end) => String(buffer.readUIntLE(start, end - start))
        : (buffer, start, end) => String(buffer.readIntLE(start, end - start))
    case TYPE.longLong:
      return meaning.isUnsigned
        ? (buffer, start) => String(buffer.readBigUInt64LE(start))
        : (buffer, start) => String(buffer.readBigInt64LE(start))
    case TYPE.year:
      return (buffer, start) => String(buffer[start] && 1900 + buffer.readUInt8(start))
    case TYPE.bit:
      return (buffer, start, end) => String(BigInt(`0x${buffer.toString('hex', start, end)}`))
    case TYPE.decimal:
      return stored.decimalForm(parameter & 0xff, parameter >> 8).read
    case TYPE.float:
      return (buffer, start) => values.floatText(buffer.readFloatLE(start))
    case TYPE.double:
      return (buffer, start) => values.doubleText(buffer.readDoubleLE(start))
    case TYPE.date:
      return (buffer, start) => values.dateText(stored.readDate(buffer, start), isKey)
    case TYPE.datetime:
      return (buffer, start, end) => values.instantText(stored.readDatetime(buffer, start, end), isKey)
    case TYPE.timestamp:
      return (buffer, start, end) => values.instantText(stored.readTimestamp(buffer, start, end), isKey)
    case TYPE.time:
      return (buffer, start) => `"${stored.readTime(buffer, start, parameter)}"`
    case TYPE.enum:
      return (buffer, start) => JSON.stringify(meaning.labels[buffer.readUIntLE(start, parameter) - 1] ?? '')
    case TYPE.set:
      return (buffer, start) => JSON.stringify(membersOf(meaning.labels, buffer, start))
    case TYPE.json:
      return (buffer, start, end) => binaryJsonText(buffer.subarray(start, end))
    case TYPE.compressedBlob:
    case TYPE.compressedVarchar: {
      const write = stringWriter(column, meaning, decode)
      return (buffer, start, end) => {
        const bytes = inflate(buffer.subarray(start, end))
        return write(bytes, 0, bytes.length)
      }
    }
    default:
      return stringWriter(column, meaning, decode)
  }
}

/** As the server does, this puts no comma after an empty label that comes first. */
function membersOf(labels: readonly string[], buffer: Buffer, start: number): string {
  return labels
    .filter((_, at) => (buffer[start + (at >> 3)] as number) & (1 << (at & 7)))
    .reduce((text, label) => (text ? `${text},${label}` : label), '')
}

function stringWriter({ type, parameter }: LoggedColumn, { kind }: Meaning, decode: Decode): Write {
  if (kind === 'text') return (buffer, start, end) => JSON.stringify(decode(buffer, start, end))
  if (kind === 'json') return (buffer, start, end) => values.storedJsonText(decode(buffer, start, end))
  return (buffer, start, end) => {
    // The log leaves out the zeros at the end of a value of fixed length.
    const logged = buffer.subarray(start, end)
    const bytes = type === TYPE.char ? Buffer.concat([logged], parameter) : logged
    if (kind === 'uuid')
      return `"${bytes.toString('hex').replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-')}"`
    if (kind === 'inet4') return `"${bytes.join('.')}"`
    return kind === 'inet6' ? values.inet6Text(bytes.toString('hex')) : values.binaryText(bytes)
  }
}
