import { type Column, findNamed, type Kind, OWN_COMMENT, type Table, type UniqueKey } from '../sql/table.ts'
import type { File } from './file.ts'
import { grammar } from './grammar.ts'

/** SQLite takes any words as a type. The first of these that they match says what is meant. */
const KINDS: [RegExp, Kind][] = [
  [/INT/i, 'integer'],
  [/JSON/i, 'json'],
  [/CHAR|CLOB|TEXT/i, 'text'],
  [/DEC|NUM/i, 'decimal'],
  [/REAL|FLOA|DOUB/i, 'double'],
  [/BOOL/i, 'boolean'],
  [/TIMESTAMP|DATETIME/i, 'timestamp'],
  [/DATE/i, 'date'],
]

const { quote } = grammar

export function versionOf(file: File, name: string): string {
  const definitions = file.all('SELECT sql FROM sqlite_schema WHERE tbl_name = ? COLLATE NOCASE', name)
  return definitions.join(';')
}

export function describe(file: File, wanted: string): Table | undefined {
  const tables = file.all<[string, string]>(
    `SELECT name, sql FROM sqlite_schema WHERE type IN ('table', 'view')`,
  )
  const found = findNamed(
    tables.map(([name, definition]) => ({ name, definition })),
    wanted,
  )
  if (!found) return undefined
  const { name, definition } = found
  const described = file.all<[string, string, string | null, bigint, bigint]>(
    'SELECT name, type, dflt_value, pk, hidden FROM pragma_table_xinfo(?)',
    name,
  )
  const indexes = file.all<[string, string, bigint]>(
    'SELECT name, origin, partial FROM pragma_index_list(?) WHERE "unique"',
    name,
  )
  // An INTEGER PRIMARY KEY is the row's own number, and has no index.
  const hasKeyIndex = indexes.some(([, origin]) => origin === 'pk')
  const rowId = hasKeyIndex ? undefined : described.find(([, , , keyPlace]) => keyPlace > 0n)?.[0]
  const uniqueKeys = indexes.map(([index, origin, partial]): UniqueKey => {
    const parts = file.all<[string | null]>('SELECT name FROM pragma_index_info(?)', index).flat()
    const columns = parts.filter((part) => part !== null)
    const dropSql = origin === 'c' ? `DROP INDEX ${quote(index)}` : rebuildSql(name)
    return { name: index, columns, plain: partial === 0n && columns.length === parts.length, dropSql }
  })
  if (rowId)
    uniqueKeys.push({ name: 'PRIMARY KEY', columns: [rowId], plain: true, dropSql: rebuildSql(name) })
  const own = definition.includes(OWN_COMMENT)
  const isStrict = /\)[^)]*\bSTRICT\b[^)]*$/i.test(definition)
  const columns = described.map(
    ([column, type, fallback, , hidden]): Column => ({
      name: column,
      type: isStrict && /^ANY$/i.test(type) ? '' : type,
      kind: KINDS.find(([pattern]) => pattern.test(type))?.[1] ?? 'any',
      // As text, which a user's queries of their own table would not expect.
      isUnbounded: own,
      hasDefault: fallback !== null || column === rowId,
      generated: hidden > 1n,
    }),
  )
  return { place: { name }, sql: quote(name), version: versionOf(file, name), own, columns, uniqueKeys }
}

/** SQLite cannot drop a constraint. */
function rebuildSql(name: string): string {
  const [table, copy] = [quote(name), quote(`${name}_copy`)]
  return `CREATE TABLE ${copy} AS SELECT * FROM ${table}; DROP TABLE ${table}; ALTER TABLE ${copy} RENAME TO ${table}`
}
