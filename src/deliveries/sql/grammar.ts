import type { FieldType } from '../../model/stream.ts'
import type { Place, Table } from './table.ts'

export interface NewColumn {
  readonly name: string
  readonly type: FieldType
}

/** How one database spells the SQL that is the same in all but spelling. */
export interface Grammar {
  readonly columnsMax: number
  /** Whether one ALTER TABLE can add several columns. */
  readonly addsTogether: boolean
  quote(name: string): string
  literal(text: string): string
  /** Why the server cannot hold this name as it is, such as "is longer than 63 bytes". */
  flawOf(name: string): string | undefined
  /** @param key All the columns of the key, if this column is one of them. */
  typeSql(type: FieldType, key?: readonly NewColumn[]): string
  /** Makes the table together with its `OWN_COMMENT`. */
  createSql(table: string, definitions: string): string
  /** Absent where a column's type cannot change. */
  retypeSql?(table: string, column: string, type: string): string
  /** An INSERT that does nothing if the key is taken. */
  insertNewSql(table: string, values: string): string
}

export function placeSql({ quote }: Grammar, { schema, name }: Place): string {
  return schema === undefined ? quote(name) : `${quote(schema)}.${quote(name)}`
}

export function nameFlaw(grammar: Grammar, name: string): string | undefined {
  if (name === '') return 'is empty'
  if (name.includes('\0') || /\p{Surrogate}/u.test(name)) return 'holds \\u0000 or half a character'
  return grammar.flawOf(name)
}

export function createTableSql(
  grammar: Grammar,
  place: Place,
  key: readonly NewColumn[],
  others: readonly NewColumn[],
): string {
  const { quote, typeSql } = grammar
  const definitions = [
    ...key.map(({ name, type }) => `${quote(name)} ${typeSql(type, key)} NOT NULL`),
    ...others.map(({ name, type }) => `${quote(name)} ${typeSql(type)}`),
  ]
  if (key.length > 0) definitions.push(`PRIMARY KEY (${key.map(({ name }) => quote(name)).join(', ')})`)
  return grammar.createSql(placeSql(grammar, place), definitions.join(', '))
}

export function addColumnSql(grammar: Grammar, table: Table, ...columns: NewColumn[]): string {
  const additions = columns.map(
    ({ name, type }) => `ADD COLUMN ${grammar.quote(name)} ${grammar.typeSql(type)}`,
  )
  return `ALTER TABLE ${table.sql} ${additions.join(', ')}`
}
