import pg from 'pg'
import { doubleQuote } from '../../model/double-quote.ts'
import type { FieldType } from '../../model/stream.ts'
import type { Grammar } from '../sql/grammar.ts'
import { OWN_COMMENT } from '../sql/table.ts'

const NAME_BYTES_MAX = 63
const SYSTEM_COLUMNS = ['tableoid', 'xmin', 'cmin', 'xmax', 'cmax', 'ctid']

const TYPES: Record<FieldType, string> = {
  string: 'text',
  integer: 'bigint',
  decimal: 'numeric',
  boolean: 'boolean',
  timestamp: 'timestamptz',
  date: 'date',
  json: 'jsonb',
}

export const grammar: Grammar = {
  columnsMax: 1600,
  addsTogether: true,
  quote: doubleQuote,
  literal: pg.escapeLiteral,
  flawOf(name) {
    if (Buffer.byteLength(name) > NAME_BYTES_MAX) return `is longer than ${NAME_BYTES_MAX} bytes`
    return SYSTEM_COLUMNS.includes(name) ? 'is that of a system column' : undefined
  },
  typeSql: (type) => TYPES[type],
  // Statements that are sent together are one transaction.
  createSql: (table, definitions) =>
    `CREATE TABLE ${table} (${definitions}); COMMENT ON TABLE ${table} IS '${OWN_COMMENT}'`,
  retypeSql: (table, column, type) =>
    `ALTER TABLE ${table} ALTER ${column} TYPE ${type} USING ${column}::${type}`,
  insertNewSql: (table, values) => `INSERT INTO ${table} VALUES (${values}) ON CONFLICT DO NOTHING`,
}
