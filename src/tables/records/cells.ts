// How values are stored. They are plain SQL values wherever that loses nothing, so that queries need no casts.

import { isUtf8 } from 'node:buffer'
import { isNumber, type JsonNumber, numberFrom } from '../../model/exact-number.ts'
import { normalizeInstant } from '../../model/instant.ts'
import { isJson, isObject, type Json, parseJson, stringifyJson } from '../../model/json.ts'
import { compact } from '../../model/json-text.ts'
import { unreachable } from '../../model/problem.ts'
import { shown } from '../../streams/refusal.ts'
import { type FieldSpec, PAYLOAD, sqlTypeOf, typeText } from './fields.ts'

export type Cell = null | number | bigint | string | Uint8Array

/** A record's cells, by the exact names of its fields. One that is missing is null. */
export type Row = Map<string, Cell>

/** A field cannot hold a value. The message is a sentence that names both. */
export class Unfit extends Error {}

const INTEGER_BITS = { tinyint: 8, smallint: 16, integer: 32, bigint: 64 }
const NUMERAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?$/
const TIME = /^(?:[01]\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d{1,9})?)?$/
const BASE64 = /^[A-Za-z0-9+/]*={0,2}$/
const BOM = '\uFEFF'

/** Text where SQLite can hold it as text, so that its JSON functions work, and else the bytes. */
export function payloadCell(bytes: Buffer): Cell {
  return isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : bytes
}

/** What a subscriber gets of a cell. For a payload, these are the bytes that were published. */
export function bytesOf(field: FieldSpec, cell: Cell): Buffer {
  if (cell === null) return Buffer.alloc(0)
  if (cell instanceof Uint8Array) return Buffer.from(cell.buffer, cell.byteOffset, cell.byteLength)
  return Buffer.from(typeof cell === 'string' ? cell : jsonTextOf(field, cell))
}

/** Throws an `Unfit`. Bytes are given as themselves or as `{"$binary": base64}`, and in a binary field also as base64. */
export function cellOf(field: FieldSpec, value: Json | Uint8Array | undefined): Cell {
  if (value === null || value === undefined) return null
  const cell = converted(field, value instanceof Uint8Array ? value : (unwrappedBytes(field, value) ?? value))
  if (cell === undefined) throw unfit(field, value, 'it is of another type, or out of range')
  if (typeof cell === 'string' && cell.includes('\0')) throw unfit(field, value, 'it has the character NUL')
  const isSized = typeof cell === 'string' || cell instanceof Uint8Array
  if (isSized && field.length !== undefined && Buffer.byteLength(cell) > field.length)
    throw unfit(field, value, `it has ${Buffer.byteLength(cell)} bytes`)
  return cell
}

/** On one line. Bytes are base64 in a binary field, and `{"$binary": base64}` in any other. */
export function jsonTextOf(field: FieldSpec, cell: Cell | undefined): string {
  if (cell === null || cell === undefined) return 'null'
  if (cell instanceof Uint8Array) {
    const base64 = `"${bytesOf(field, cell).toString('base64')}"`
    return isBinary(field) ? base64 : `{"$binary":${base64}}`
  }
  if (field.type === 'bit') return String(Boolean(cell))
  if (typeof cell !== 'string') return stringifyJson(cell)
  if (sqlTypeOf(field) === 'REAL') return cell
  if (!mayHoldJson(field)) return JSON.stringify(cell)
  const text = cell.startsWith(BOM) ? cell.slice(1) : cell
  return isJson(text) ? compact(text) : JSON.stringify(cell)
}

export function jsonOf(field: FieldSpec, cell: Cell | undefined): Json {
  return parseJson(jsonTextOf(field, cell))
}

/** Of text or bytes. A number counts as none. */
export function sizeOf(cell: Cell): number {
  return typeof cell === 'string' || cell instanceof Uint8Array ? Buffer.byteLength(cell) : 0
}

export function isBinary({ type }: FieldSpec): boolean {
  return type === 'binary' || type === 'varbinary' || type === 'lvarbinary'
}

function mayHoldJson({ name, type }: FieldSpec): boolean {
  return type === 'json' || type === 'variant' || type === 'number' || type === 'money' || name === 'log'
}

function converted(field: FieldSpec, value: Exclude<Json, null> | Uint8Array): Cell | undefined {
  const { type } = field
  if (value instanceof Uint8Array) {
    if (field.name === PAYLOAD) return payloadCell(bytesOf(field, value))
    return isBinary(field) || type === 'variant' ? value : undefined
  }
  switch (type) {
    case 'bit':
      return value === true || value === 1 ? 1 : value === false || value === 0 ? 0 : undefined
    case 'tinyint':
    case 'smallint':
    case 'integer':
    case 'bigint':
      return integerCell(numberIn(value), INTEGER_BITS[type])
    case 'real':
    case 'float':
    case 'double':
      return floatCell(Number(numberIn(value)?.toString()))
    case 'number':
    case 'money':
      return exactCell(numberIn(value))
    case 'date':
      return typeof value === 'string' && value.length === 10 && normalizeInstant(value) ? value : undefined
    case 'time':
      return typeof value === 'string' && TIME.test(value) ? value : undefined
    case 'timestamp':
      return typeof value === 'string' ? normalizeInstant(value, 3) : undefined
    case 'char':
    case 'varchar':
    case 'lvarchar':
      return typeof value === 'string' ? value : stringifyJson(value)
    case 'binary':
    case 'varbinary':
    case 'lvarbinary':
      return fromBase64(value)
    case 'json':
      return stringifyJson(value)
    case 'variant':
      return variantCell(field, value)
    default:
      return unreachable(type)
  }
}

/** Text that is given as a payload is the payload. Elsewhere, text that would be read back as JSON is quoted. */
function variantCell({ name }: FieldSpec, value: Json): Cell | undefined {
  if (name === PAYLOAD)
    return payloadCell(Buffer.from(typeof value === 'string' ? value : stringifyJson(value)))
  if (isNumber(value)) return exactCell(value)
  const isPlain = typeof value === 'string' && !isJson(value) && !/^\uFEFF|\0/.test(value)
  return isPlain ? value : stringifyJson(value)
}

/** Devices and topic levels often give numbers as text. */
function numberIn(value: Json): JsonNumber | undefined {
  if (isNumber(value)) return value
  return typeof value === 'string' && NUMERAL.test(value) ? numberFrom(value) : undefined
}

/** Undefined unless it is whole, and fits. */
export function integerCell(number: JsonNumber | undefined, bits: number): Cell | undefined {
  if (!/^-?\d{1,19}$/.test(String(number))) return undefined
  const integer = BigInt(String(number))
  return BigInt.asIntN(bits, integer) === integer ? integer : undefined
}

/** The driver would bind a tiny float as the integer 0. */
function floatCell(float: number): Cell | undefined {
  if (!Number.isFinite(float)) return undefined
  return float !== 0 && Math.abs(float) < Number.EPSILON ? String(float) : float
}

/** Its digits, where neither of SQLite's kinds of number can hold it. */
function exactCell(number: JsonNumber | undefined): Cell | undefined {
  return integerCell(number, 64) ?? (typeof number === 'number' ? floatCell(number) : number?.text)
}

function unwrappedBytes(field: FieldSpec, value: Json): Buffer | undefined {
  const takesBytes = field.type === 'variant' || isBinary(field)
  return takesBytes && isObject(value) && Object.keys(value).length === 1
    ? fromBase64(value.$binary)
    : undefined
}

function fromBase64(value: Json | undefined): Buffer | undefined {
  const isBase64 = typeof value === 'string' && value.length % 4 === 0 && BASE64.test(value)
  return isBase64 ? Buffer.from(value, 'base64') : undefined
}

function unfit(field: FieldSpec, value: Json | Uint8Array, reason: string): Unfit {
  const text = value instanceof Uint8Array ? 'bytes' : shown(stringifyJson(value))
  return new Unfit(`the ${typeText(field)} field "${field.name}" cannot hold ${text}: ${reason}.`)
}
