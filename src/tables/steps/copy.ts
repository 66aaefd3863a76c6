import { doubleQuote } from '../../model/double-quote.ts'
import type { Database } from '../../storage/sqlite/database.ts'
import { REGISTERS } from '../catalog/names.ts'
import type { Table } from '../catalog/table.ts'
import type { StoredRecord } from '../records/reader.ts'

/** Within a transaction: adds to the table of a trial on all records. They keep their ids, and reach neither subscribers nor streams. */
export function fillCopy(database: Database, copy: Table, records: readonly StoredRecord[]): void {
  const last = records.at(-1)
  if (!last) return
  const names = copy.fields.map(({ name }) => name)
  const insert = database.prepare(
    `INSERT INTO ${doubleQuote(copy.name)} (${names.map(doubleQuote)}) VALUES (${names.map(() => '?')})`,
  )
  for (const { row } of records) {
    insert.run(...names.map((name) => row.get(name) ?? null))
    for (const register of REGISTERS) {
      const entry = row.get(`${register}_id`)
      if (entry) database.run('INSERT OR IGNORE INTO _mentions VALUES (?, ?, ?)', register, entry, copy.id)
    }
  }
  const errors = records.filter(({ row }) => row.get('error')).length
  const tally =
    'UPDATE _tallies SET last_id = ?, records = records + ?, errors = errors + ? WHERE table_id = ?'
  database.run(tally, last.id, records.length, errors, copy.id)
}
