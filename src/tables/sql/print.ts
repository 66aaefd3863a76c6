import { isNumber } from '../../model/exact-number.ts'
import { type Json, type JsonObject, stringifyJson } from '../../model/json.ts'

/** A longer value juts out of its column, and is never cut. */
const WIDTH_MAX = 80

/** A result for people. Columns of numbers are aligned to the right. */
export function resultLines(columns: readonly string[], rows: readonly JsonObject[]): string[] {
  const blocks = columns.map((name) => {
    const values = rows.map((row) => row[name] ?? null)
    const texts = [name, ...values.map(textOf)]
    const width = texts.reduce((most, { length }) => (length > WIDTH_MAX ? most : Math.max(most, length)), 1)
    const isNumeric = values.some(isNumber) && values.every((value) => value === null || isNumber(value))
    return texts
      .toSpliced(1, 0, '-'.repeat(width))
      .map((text) => (isNumeric ? text.padStart(width) : text.padEnd(width)))
  })
  const lineAt = (at: number): string => blocks.map((block) => block[at]).join('  ')
  return Array.from({ length: rows.length + 2 }, (_, at) => lineAt(at).trimEnd())
}

function textOf(value: Json): string {
  if (value === null) return 'NULL'
  return typeof value === 'string' && !/\p{Cc}/u.test(value) ? value : stringifyJson(value)
}
