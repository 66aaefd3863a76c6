// A step's rows travel as one array literal for each column. Most JSON is already a valid item of one:
// `null`, `true`, a number, and a string without escapes.

import { type Json, parseJson, stringifyJson } from '../../model/json.ts'
import type { Step } from '../sql/dialect.ts'
import { isString, misfit } from '../sql/fit.ts'
import type { Column } from '../sql/table.ts'

export function arraysOf({ plan, rows }: Step): string[] {
  return plan.columns.map((column, at) => {
    const itemOf = column.kind === 'json' ? jsonItem : column.kind === 'array' ? arrayItem : scalarItem
    const values = rows.map((row) => row[at] as string)
    const plain = itemOf === scalarItem ? values.join() : undefined
    return `{${plain?.includes('\\') === false ? plain : values.map((json) => itemOf(json, column)).join()}}`
  })
}

function quoted(text: string): string {
  return `"${text.replace(/["\\]/g, '\\$&')}"`
}

function scalarItem(json: string, column: Column): string {
  if (!json.includes('\\')) return json
  const text: string = JSON.parse(json)
  if (text.includes('\0'))
    throw misfit('Data type', column, json, 'holds \\u0000, which PostgreSQL cannot store')
  return quoted(text)
}

/** Compact JSON has no control characters, so that `JSON.stringify`, which is fast, escapes just as `quoted` does. */
function jsonItem(json: string): string {
  if (json === 'null') return json
  return /[\t\n\r]/.test(json) ? quoted(json) : JSON.stringify(json)
}

function arrayItem(json: string, column: Column): string {
  if (json === 'null' || isString(json)) return scalarItem(json, column)
  const literalOf = (items: Json[]): string => `{${items.map(itemOf).join(',')}}`
  const itemOf = (item: Json): string => {
    if (column.item?.kind === 'json') return jsonItem(stringifyJson(item))
    return Array.isArray(item) ? literalOf(item) : scalarItem(stringifyJson(item), column)
  }
  return quoted(literalOf(parseJson(json) as Json[]))
}
