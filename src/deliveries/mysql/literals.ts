import { literal } from '../../connections/mysql/quote.ts'
import { ExactNumber } from '../../model/exact-number.ts'
import { isObject, type Json, parseJson } from '../../model/json.ts'
import { isInt64, isString, misfit, textOf } from '../sql/fit.ts'
import type { Column } from '../sql/table.ts'

/** The SQL for fitted JSON. */
export function literalOf(json: string, column: Column): string {
  if (json === 'null') return 'NULL'
  switch (column.kind) {
    case 'json':
      // MariaDB keeps the text, and does not call the type `json`.
      if (column.type === 'json' && holdsLongNumber(parseJson(json))) {
        throw misfit('Data type', column, json, 'holds a number that MySQL would round')
      }
      return literal(json)
    case 'timestamp':
      return `'${json.slice(1, 11)} ${json.slice(12, 27)}'`
    case 'integer':
    case 'decimal':
      // With an exponent, a bare number is a float.
      return /e/i.test(json) ? literal(json) : json
    case 'other':
      // An ENUM or a SET takes digits that are not among its values as the place of one that is.
      if (
        /^(?:enum|set)\(/.test(column.type) &&
        /^"\d+"$/.test(json) &&
        !column.type.includes(literal(textOf(json)))
      ) {
        throw misfit('Data type', column, json, 'is none of its values')
      }
      return literal(textOf(json))
    default:
      return isString(json) ? literal(textOf(json)) : json
  }
}

function holdsLongNumber(value: Json): boolean {
  if (value instanceof ExactNumber) return !isInt64(value.text)
  return (Array.isArray(value) || isObject(value)) && Object.values(value).some(holdsLongNumber)
}
