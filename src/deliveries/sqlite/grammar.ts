import { doubleQuote } from '../../model/double-quote.ts'
import type { FieldType } from '../../model/stream.ts'
import type { Grammar } from '../sql/grammar.ts'
import { OWN_COMMENT } from '../sql/table.ts'

// SQLite rounds a long number in any column unless its type says BLOB or TEXT. BLOB means "store it as it
// comes": an integer, a float, or else digits as text.
const TYPES: Record<FieldType, string> = {
  string: 'TEXT',
  integer: 'BIGINT',
  decimal: 'DECIMAL_BLOB',
  boolean: 'BOOLEAN',
  timestamp: 'TIMESTAMP',
  date: 'DATE',
  json: 'JSON_TEXT',
}

export const grammar: Grammar = {
  columnsMax: 2000,
  addsTogether: false,
  quote: doubleQuote,
  literal: (text) => `'${text.replaceAll("'", "''")}'`,
  flawOf: () => undefined,
  typeSql: (type) => TYPES[type],
  createSql: (table, definitions) => `CREATE TABLE ${table} (/* ${OWN_COMMENT} */ ${definitions})`,
  insertNewSql: (table, values) => `INSERT OR IGNORE INTO ${table} VALUES (${values})`,
}
