// How tables lie in a database. It is a stored format.
//  - `tables` has a document for each table, `fences` for each claimed name, `leases` for each lease.
//  - A table's rows are a collection, with the key as `_id`. A single index is a field of the row.
//  - A multi index is a collection of entries, because MongoDB cannot read an index on an array in order.
//  - A long body is compressed, unless other programs read the row.
//  - A body that is too long for its row lies in `parts`, which all tables share.

import type { Exposure } from '../store.ts'
import type { IndexDefinition } from './collections.ts'

export const FORMAT = 1

export interface Registration {
  /** The table's name. */
  readonly _id: string
  readonly format: number
  /** Tells it from earlier and later tables of that name. */
  readonly id: string
  /** For each index, whether it is multi. */
  readonly multi: readonly boolean[]
  readonly exposure: Exposure | null
  readonly state: 'making' | 'ready' | 'dropping'
}

/** Our fields begin with "_", and so keep clear of those that outside readers use. */
export interface StoredRow {
  readonly _id: string
  readonly _m: string
  /**
   * The body, or its length in bytes if it is in parts. The body is the value; in a table with multi indexes
   * it begins with a line of JSON that lists their terms.
   */
  readonly _v: string | number
  /** The body in raw DEFLATE, if it is kept so. `_v` is then its length. */
  readonly _z?: { readonly buffer: Uint8Array }
  readonly [term: `_t${number}`]: string | null
}

export interface StoredPart {
  /** The table's id and the row's key. */
  readonly row: string
  readonly number: number
  readonly bytes: { readonly buffer: Uint8Array }
}

/**
 * The key once more, in rows and in entries. Look-ups sort by this copy, which no other index has: so the
 * planner has no choice, also in a sub-pipeline, where it takes no hint.
 */
export const SORT_KEY = '_k'

export const PARTS_INDEX: IndexDefinition = { name: 'parts', key: { row: 1, number: 1 } }

/** By this a row's entries are found, to be replaced. */
export const ENTRY_ROW_INDEX: IndexDefinition = { name: 'row', key: { row: 1 } }

export function termField(index: number): `_t${number}` {
  return `_t${index}`
}

export function termIndex(index: number): IndexDefinition {
  return { name: `millrace_terms_${index}`, key: { [termField(index)]: 1, [SORT_KEY]: 1 } }
}

/** Where a table's rows are, unless it has its exposure's name. */
export function homeName(prefix: string, id: string): string {
  return `${prefix}rows.${id}`
}

export function entriesName(prefix: string, id: string, index: number): string {
  return `${prefix}terms.${id}.${index}`
}

export function tablesName(prefix: string): string {
  return `${prefix}tables`
}

export function partsName(prefix: string): string {
  return `${prefix}parts`
}
