import { type Json, parseJson } from '../../model/json.ts'
import type { Database } from '../../storage/sqlite/database.ts'
import type { Table } from '../catalog/table.ts'
import { type Cell, cellOf, jsonTextOf, type Row } from '../records/cells.ts'
import type { Field } from '../records/fields.ts'
import { addFault, faultsOf } from '../records/log.ts'
import { lacks } from '../records/required.ts'
import { LATE_FIELDS } from './step.ts'
import type { Work } from './work.ts'

/** What steps did to a record. */
export interface Trace {
  /** What the fields that they changed held before. */
  readonly given: ReadonlyMap<Field, Cell>
  /** The ids of the records that they inserted, by `Child.key`. */
  readonly offspring: Readonly<Record<string, number>>
}

export function traceOf({ given, children }: Work, offspringIds?: readonly (number | undefined)[]): Trace {
  const offspring: Record<string, number> = {}
  for (const [at, { key }] of children.entries()) {
    const id = offspringIds?.[at]
    if (id !== undefined) offspring[key] = id
  }
  return { given, offspring }
}

/**
 * Keeps traces, so that a rerun starts from what the writer gave and inserts nothing twice. A field is stored as its
 * position in the table, which never changes: alone if it was null, and else paired with its value.
 */
export class Traces {
  readonly #database: Database

  constructor(database: Database) {
    this.#database = database
  }

  get({ id, fields }: Table, recordId: number): Trace {
    const sql = 'SELECT given, offspring FROM _traces WHERE table_id = ? AND record_id = ?'
    const [given, offspring] = this.#database.first<[string, string | null]>(sql, id, recordId) ?? [
      '[]',
      null,
    ]
    const entries = (parseJson(given) as (number | [number, Json])[]).flatMap((entry): [Field, Cell][] => {
      const [position, value] = typeof entry === 'number' ? [entry, null] : entry
      const field = fields[position]
      return field ? [[field, cellOf(field, value)]] : []
    })
    return { given: new Map(entries), offspring: JSON.parse(offspring ?? '{}') }
  }

  /** Within a transaction. */
  put({ id, fields }: Table, recordId: number, { given, offspring }: Trace): void {
    const entries: (number | string)[] = []
    for (const [field, cell] of given) {
      const position = fields.indexOf(field)
      entries.push(cell === null ? position : `[${position},${jsonTextOf(field, cell)}]`)
    }
    const children = Object.keys(offspring).length > 0 ? JSON.stringify(offspring) : null
    this.#database.run('REPLACE INTO _traces VALUES (?, ?, ?, ?)', id, recordId, `[${entries}]`, children)
  }

  /** Within the transaction that removes the records. */
  forget(tableId: number, recordIds: readonly number[]): void {
    const sql = 'DELETE FROM _traces WHERE table_id = ? AND record_id IN (SELECT value FROM json_each(?))'
    this.#database.run(sql, tableId, JSON.stringify(recordIds))
  }
}

/** A stored record as its steps first saw it. */
export function asGiven(table: Table, stored: Row, { given }: Trace): Row {
  const row = new Map(stored)
  for (const name of [...LATE_FIELDS, 'error', 'log']) row.delete(name)
  for (const [{ name }, cell] of given) {
    if (cell === null) row.delete(name)
    else row.set(name, cell)
  }
  for (const fault of faultsOf(stored)) {
    const isLater =
      'transformStepNumber' in fault || table.fields.some((field) => fault.errorMessage === lacks(field))
    if (!isLater) addFault(row, fault)
  }
  return row
}
