// Pages through a table in the order of its primary key, with conditions that the server turns into index ranges.

import { literal, quote } from '../../connections/mysql/quote.ts'
import type { Definition } from './columns.ts'

export interface KeyColumn extends Definition {
  readonly isDescending: boolean
}

export function reference({ name }: Definition): string {
  return `t.${quote(name)}`
}

/** What to select for a literal of the column, where its value in a record would not find the same row again. */
export function boundExpression(column: Definition): string | undefined {
  if (column.kind === 'enum' || column.kind === 'set') return `${reference(column)} + 0`
  if (column.kind === 'inet6') return reference(column)
  // Other character sets do not all come back from Unicode as they went in.
  if (column.kind === 'text' && !column.charset?.startsWith('utf8')) return `HEX(${reference(column)})`
  return undefined
}

/** @param value Of `boundExpression` if there is one, and else the column's as it is selected for records. */
export function boundLiteral({ kind, charset }: Definition, value: unknown): string {
  if (Buffer.isBuffer(value)) return `x'${value.toString('hex')}'`
  if (kind === 'float' || kind === 'double') return Number(value).toExponential()
  if (['integer', 'year', 'bit', 'decimal', 'enum', 'set'].includes(kind)) return String(value)
  if (kind === 'text' && !charset?.startsWith('utf8')) return `_${charset} x'${value}'`
  return literal(String(value))
}

export function orderOf(key: readonly KeyColumn[]): string {
  return key.map((column) => `${reference(column)}${column.isDescending ? ' DESC' : ''}`).join(', ')
}

/** Spelt out, as neither server reads `(a, b) > (1, 2)` from the index. */
export function afterBounds(key: readonly KeyColumn[], bounds: readonly string[]): string {
  const equals = key.map((column, at) => `${reference(column)} = ${bounds[at]}`)
  return key
    .map((column, at) => `(${[...equals.slice(0, at), beyond(column, bounds[at] as string)].join(' AND ')})`)
    .join(' OR ')
}

function beyond(column: KeyColumn, bound: string): string {
  if (column.kind !== 'enum') return `${reference(column)} ${column.isDescending ? '<' : '>'} ${bound}`
  // An ENUM is ordered by its numbers, and its index serves only equalities.
  const numbers = Array.from({ length: column.labels.length + 1 }, (_, number) => number).filter((number) =>
    column.isDescending ? number < Number(bound) : number > Number(bound),
  )
  return numbers.length === 0 ? 'FALSE' : `${reference(column)} IN (${numbers.join(', ')})`
}
