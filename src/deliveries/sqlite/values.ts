import { formatDecimal, numberFrom, parseDecimal } from '../../model/exact-number.ts'
import { NO_VARIATION, type Variation, variationOf } from '../../model/variation.ts'
import type { Plan } from '../sql/dialect.ts'
import { isInt64, isNumeral, isString, misfit, survives, textOf } from '../sql/fit.ts'
import type { Column } from '../sql/table.ts'

export type Value = string | number | bigint | null

const LOOKS_NUMERIC = /^\s*[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?\s*$/i

export function boundValues({ columns }: Plan, row: readonly string[]): Value[] {
  return columns.map((column, at) => boundValue(row[at] as string, column))
}

/** What to bind for fitted JSON. */
function boundValue(json: string, column: Column): Value {
  if (json === 'null') return null
  if (column.kind === 'json') return keptText(json, json, column)
  if (isString(json)) return keptText(textOf(json), json, column)
  if (json === 'true' || json === 'false') return json === 'true' ? 1n : 0n
  const numeral = /[.eE]/.test(json) ? formatDecimal(parseDecimal(json)) : json
  if (isInt64(numeral)) return BigInt(numeral)
  if (column.kind === 'integer') throw misfit('Data validation', column, json, 'does not fit in 64 bits')
  const float = Number(numeral)
  // The driver binds such a float as the integer 0.
  if (float > 0 && float < Number.EPSILON && (!convertsText(column) || survives(numeral, float)))
    return numeral
  if (String(float) === numeral || typeof numberFrom(numeral) === 'number') return float
  if (!convertsText(column)) return formatDecimal(parseDecimal(numeral))
  if (survives(numeral, float)) return float
  throw misfit('Data type', column, json, 'would be rounded')
}

/** Whether the column's affinity turns text into a number wherever it can. */
function convertsText({ type }: Column): boolean {
  return /INT/i.test(type) || !/CHAR|CLOB|TEXT|BLOB|^$/i.test(type)
}

function keptText(text: string, json: string, column: Column): string {
  if (text.includes('\0')) throw misfit('Data type', column, json, 'holds \\u0000, where it would be cut off')
  const changes = column.kind !== 'text' && LOOKS_NUMERIC.test(text) && String(Number(text)) !== text
  if (changes && convertsText(column))
    throw misfit('Data type', column, json, 'would be turned into a number')
  return text
}

/** SQLite itself would put every text, and so every long decimal, after every number. */
export function compareVariations(stored: Value, incoming: Value): number {
  const bothIntegers = typeof stored === 'bigint' && typeof incoming === 'bigint'
  const [left, right] = bothIntegers ? [stored, incoming] : [ordinal(stored), ordinal(incoming)]
  return left < right ? -1 : Number(left > right)
}

function ordinal(value: Value): Variation {
  const text = String(value)
  return variationOf(isNumeral(text) ? numberFrom(text) : text) ?? NO_VARIATION
}
