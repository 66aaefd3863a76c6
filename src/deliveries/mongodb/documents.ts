import { normalizeInstant } from '../../model/instant.ts'
import { Refused, type Row, type Shape, type Target } from '../destination.ts'
import { bsonOf, keyBsonOf, microsOf } from './values.ts'

/** Holds what a variation that is stored as a Date has beyond its milliseconds. */
export const MICROS = '_variationMicros'

/** Holds a record's `_id` wherever that is not the key of an upsert, and so need not be unique or constant. */
const SOURCE_ID = '_sourceId'

/** A map, because an object would reorder some names, and give others a meaning. */
export type Fields = Map<string, unknown>

function keyColumnsOf({ columns, keyLength }: Shape): string[] {
  return columns.slice(0, keyLength)
}

/** Nearly always one list. Messages that bring their own keys may differ. */
export function distinctKeyColumns(rows: readonly Row[]): string[][] {
  const lists = [...new Set(rows.map(({ shape }) => shape))].map(keyColumnsOf)
  return [...new Map(lists.map((columns) => [JSON.stringify(columns), columns])).values()]
}

export function keyOf(row: Row, { types }: Target): Fields {
  return new Map(
    keyColumnsOf(row.shape).map((column, at) => [
      column,
      keyBsonOf(column, row.values[at] as string, types.get(column)),
    ]),
  )
}

/** Finds the document with this key. With `$eq`, a value that looks like an operator stays a value. */
export function filterOf(key: Fields): Fields {
  return new Map([...key].map(([name, value]) => [name, { $eq: value }]))
}

/** The row's variation as UTC with six digits, if it is a time. */
export function instantOf({ shape, values }: Row, { variation }: Target): string | undefined {
  const text = values[shape.columns.indexOf(variation)] as string
  return text.startsWith('"') ? normalizeInstant(JSON.parse(text)) : undefined
}

/** @param key That of an upsert. */
export function documentOf(row: Row, target: Target, key: Fields = new Map()): Fields {
  const { columns } = row.shape
  const document = new Map(key)
  for (let at = key.size; at < columns.length; at++) {
    const column = columns[at] as string
    document.set(nameOf(column, columns), bsonOf(column, row.values[at] as string, target.types.get(column)))
  }
  if (document.get(target.variation) instanceof Date)
    document.set(MICROS, microsOf(instantOf(row, target) as string))
  return document
}

function nameOf(column: string, columns: readonly string[]): string {
  if (column.includes('\0'))
    throw new Refused('Schema', 'MongoDB takes no NUL in the name of a field. Rename it with "columns".')
  if (column !== '_id') return column
  if (!columns.includes(SOURCE_ID)) return SOURCE_ID
  throw new Refused(
    'Schema',
    `The record's "_id" would be stored as "${SOURCE_ID}", which it has too. Rename one with "columns".`,
  )
}
