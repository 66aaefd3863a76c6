// The SQL that makes and changes integration tables. No record is ever rewritten by it.

import { doubleQuote } from '../../model/double-quote.ts'
import { type Field, PAYLOAD, sqlTypeOf } from '../records/fields.ts'

/** Who may get past a table's triggers. */
export type Purpose = 'retention' | 'rerun'

const FIXED_FIELDS = ['id', 'changeid', 'create_ts', PAYLOAD]

export function createSql(id: number, name: string, fields: readonly Field[]): string {
  const table = doubleQuote(name)
  const isLocked = (purpose: Purpose): string =>
    `NOT EXISTS (SELECT 1 FROM _unlocked WHERE purpose = '${purpose}')`
  const refuse = (verb: string, condition: string, reason: string, how = 'ABORT'): string =>
    `CREATE TRIGGER _${id}_no_${verb} BEFORE ${verb} ON ${table} WHEN ${condition}
     BEGIN SELECT RAISE(${how}, 'an integration table is insert-only: ${reason}'); END;`
  const changesFixed = FIXED_FIELDS.map((field) => `new.${field} IS NOT old.${field}`).join(' OR ')
  // REPLACE deletes without a trigger.
  const reusesId = `new.id BETWEEN 0 AND (SELECT last_id FROM _tallies WHERE table_id = ${id})`
  return [
    `CREATE TABLE ${table} (${fields.map(columnSql).join(', ')});`,
    ...fields.map((field) => indexSql(id, name, field)),
    refuse('update', `${isLocked('rerun')} OR ${changesFixed}`, 'records cannot be updated'),
    refuse('delete', isLocked('retention'), 'only retention removes records'),
    // With ABORT, every insert would keep a journal by which to undo itself.
    refuse('insert', reusesId, 'records cannot be replaced', 'FAIL'),
  ].join('\n')
}

/** SQLite then reads the definitions of all tables again. */
export function addSql(id: number, name: string, field: Field): string {
  return `ALTER TABLE ${doubleQuote(name)} ADD COLUMN ${columnSql(field)}; ${indexSql(id, name, field)}`
}

/** Only for an empty table, as SQLite would rewrite every record. */
export function dropSql(id: number, name: string, field: Field): string {
  return `DROP INDEX IF EXISTS ${indexName(id, field)}; ALTER TABLE ${doubleQuote(name)} DROP COLUMN ${doubleQuote(field.name)};`
}

/** By way of a third name, as SQLite takes one that differs only in case for a rival's. */
export function renameSql(from: string, to: string): string {
  return `ALTER TABLE ${doubleQuote(from)} RENAME TO _renamed; ALTER TABLE _renamed RENAME TO ${doubleQuote(to)};`
}

/** Nulls stay out of an index, so that a field costs nothing on the records that lack it. */
export function indexSql(id: number, name: string, field: Field): string {
  if (!field.indexed || field.name === 'id') return ''
  const column = doubleQuote(field.name)
  const index = `CREATE INDEX IF NOT EXISTS ${indexName(id, field)} ON ${doubleQuote(name)} (${column})`
  return isRequired(field) ? `${index};` : `${index} WHERE ${column} IS NOT NULL;`
}

function indexName(id: number, field: Field): string {
  return doubleQuote(`_${id}_by_${field.name}`)
}

function columnSql(field: Field): string {
  if (field.name === 'id') return 'id INTEGER PRIMARY KEY'
  const rule = field.name === 'error' ? 'NOT NULL DEFAULT 0' : isRequired(field) ? 'NOT NULL' : ''
  return `${doubleQuote(field.name)} ${sqlTypeOf(field)} ${rule}`
}

/** A user's field never is, in SQL: a message that lacks it must be kept all the same. */
function isRequired({ owner, nullable }: Field): boolean {
  return owner === 'table' && nullable === false
}
