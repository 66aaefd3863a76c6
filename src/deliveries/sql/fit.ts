// Servers round, cut and guess without a word. So each value is first rewritten as the JSON that its column
// holds without loss, or refused.

import { formatDecimal, parseDecimal } from '../../model/exact-number.ts'
import { normalizeInstant } from '../../model/instant.ts'
import { type Json, parseJson, stringifyJson } from '../../model/json.ts'
import { unreachable } from '../../model/problem.ts'
import { Refused } from '../destination.ts'
import type { Column, ColumnType } from './table.ts'

const SHORT_INTEGER = /^(?:0|-?[1-9]\d{0,17})$/
const NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/
const TRUE = /^(?:1|true|"(?:1|true|t|yes|y)")$/i
const FALSE = /^(?:0|false|"(?:0|false|f|no|n)")$/i
const MAY_HOLD_SURROGATE = /[\ud800-\udfff]|\\u[dD]/
const LONE_SURROGATE = /\p{Surrogate}/u
const SHOWN_MAX = 60
const PRECISION_MAX = 100

export function isString(json: string): boolean {
  return json.charCodeAt(0) === 0x22
}

export function isNumeral(json: string): boolean {
  return NUMBER.test(json)
}

export function textOf(jsonString: string): string {
  return jsonString.includes('\\') ? JSON.parse(jsonString) : jsonString.slice(1, -1)
}

/** Whether a JSON number is an integer of 64 bits. */
export function isInt64(numeral: string): boolean {
  if (SHORT_INTEGER.test(numeral)) return true
  const decimal = parseDecimal(numeral)
  if (decimal.point < decimal.digits.length || decimal.point > 19) return false
  const integer = BigInt(formatDecimal(decimal))
  return BigInt.asIntN(64, integer) === integer
}

/** Whether the float, printed with as many digits as the numeral has, is the same number. */
export function survives(numeral: string, float: number): boolean {
  const decimal = parseDecimal(numeral)
  if (!Number.isFinite(float) || decimal.digits.length > PRECISION_MAX) return false
  const spellings = [String(float), float.toPrecision(decimal.digits.length || 1)]
  return spellings.some((spelt) => formatDecimal(parseDecimal(spelt)) === formatDecimal(decimal))
}

/** @param flaw Such as "is not a number". */
export function misfit(group: Refused['group'], column: Column, json: string, flaw: string): Refused {
  const shown = json.length > SHOWN_MAX ? `${json.slice(0, SHOWN_MAX)}…` : json
  return new Refused(
    group,
    `The value ${shown.replace(/\p{Surrogate}/gu, '\ufffd')} for the column "${column.name}" (${column.type}) ` +
      `${flaw}. Correct the record, or change the column's type and replay it.`,
  )
}

export function fitValue(json: string, column: Column, type: ColumnType = column): string {
  if (json === 'null' || (type.isUnbounded && isNonFinite(json, type))) return json
  switch (type.kind) {
    case 'text':
    case 'other':
      return fitText(json, column, type.length)
    case 'integer':
      return SHORT_INTEGER.test(json) ? json : fitDecimal(json, column, 0)
    case 'decimal':
      return fitDecimal(json, column, type.scale)
    case 'single':
    case 'double':
      return fitFloat(json, column, type)
    case 'boolean':
      if (TRUE.test(json)) return 'true'
      if (FALSE.test(json)) return 'false'
      throw misfit('Data type', column, json, 'is neither true nor false')
    case 'bit':
      return fitText(bitOf(json), column, undefined)
    case 'timestamp':
      return fitTime(json, column, type.scale)
    case 'date':
      return fitDate(json, column)
    case 'json':
      if (LONE_SURROGATE.test(json)) throw misfit('Data type', column, json, 'holds half a character')
      return json
    case 'array':
      return json.startsWith('[') ? fitItems(parseJson(json), column) : fitText(json, column, undefined)
    case 'any':
      return isNumeral(bitOf(json)) ? bitOf(json) : fitText(json, column, undefined)
    default:
      return unreachable(type.kind)
  }
}

/** As sources spell them. */
function isNonFinite(json: string, { kind }: ColumnType): boolean {
  const isNumber = kind === 'decimal' || kind === 'single' || kind === 'double'
  if (json === '"NaN"') return isNumber
  return (
    (json === '"Infinity"' || json === '"-Infinity"') && (isNumber || kind === 'timestamp' || kind === 'date')
  )
}

function bitOf(json: string): string {
  if (json === 'true') return '1'
  return json === 'false' ? '0' : json
}

function fitText(json: string, column: Column, length: number | undefined): string {
  const string = isString(json) ? json : JSON.stringify(json)
  if (MAY_HOLD_SURROGATE.test(string) && LONE_SURROGATE.test(textOf(string))) {
    throw misfit('Data type', column, json, 'holds half a character')
  }
  if (length !== undefined && string.length - 2 > length && [...textOf(string)].length > length) {
    throw misfit('Data validation', column, json, `is longer than ${length} characters`)
  }
  return string
}

/** Sources often give decimals as text. `"007"` is not taken, as it would lose its zeros. */
function numeralOf(json: string, column: Column): string {
  const numeral = isString(json) ? textOf(json) : bitOf(json)
  if (!isNumeral(numeral)) throw misfit('Data type', column, json, 'is not a number')
  return numeral
}

function fitDecimal(json: string, column: Column, scale: number | undefined): string {
  const numeral = numeralOf(json, column)
  if (scale === undefined || fitsAsItIs(numeral, scale)) return numeral
  const decimal = parseDecimal(numeral)
  if (decimal.digits !== '' && decimal.digits.length - decimal.point > scale) {
    throw misfit('Data type', column, json, 'would be rounded')
  }
  return formatDecimal(decimal)
}

/** Tells the usual numbers without taking them apart. */
function fitsAsItIs(numeral: string, scale: number): boolean {
  const point = numeral.indexOf('.')
  return point !== -1 && numeral.length - point - 1 <= scale && !/[eE]/.test(numeral)
}

function fitFloat(json: string, column: Column, { kind, scale }: ColumnType): string {
  const numeral = fitDecimal(json, column, scale)
  const float = kind === 'single' ? Math.fround(Number(numeral)) : Number(numeral)
  if (String(float) === numeral || survives(numeral, float)) return numeral
  if (!Number.isFinite(float)) throw misfit('Data validation', column, json, 'is too large')
  throw misfit('Data type', column, json, 'would be rounded')
}

function instantOf(json: string, column: Column): string {
  const instant = isString(json) ? normalizeInstant(textOf(json)) : undefined
  if (instant === undefined) throw misfit('Data type', column, json, 'is not an ISO 8601 time')
  return instant
}

/** A time in UTC with six digits, of which those beyond `scale` are zero. */
export function cutTime(instant: string, scale: number): string {
  return `${instant.slice(0, 20 + scale).padEnd(26, '0')}Z`
}

function fitTime(json: string, column: Column, scale = 6): string {
  const instant = instantOf(json, column)
  if (scale < 6 && cutTime(instant, scale) !== instant) {
    throw misfit('Data type', column, json, 'would lose a fraction of a second')
  }
  return `"${instant}"`
}

function fitDate(json: string, column: Column): string {
  const instant = instantOf(json, column)
  if (!instant.endsWith('T00:00:00.000000Z')) throw misfit('Data type', column, json, 'would lose its time')
  return `"${instant.slice(0, 10)}"`
}

function fitItems(value: Json, column: Column): string {
  const fitItem = (item: Json): string =>
    Array.isArray(item) && column.item?.kind !== 'json'
      ? fitItems(item, column)
      : fitValue(stringifyJson(item), column, column.item)
  return `[${(value as Json[]).map(fitItem).join(',')}]`
}
