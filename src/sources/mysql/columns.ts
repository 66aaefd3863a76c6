import { literal, quote } from '../../connections/mysql/quote.ts'
import { groupBy } from '../../model/group-by.ts'
import type { FieldType } from '../../model/stream.ts'
import { DENIED, NO_COLUMN, NO_TABLE, tolerating } from './failures.ts'
import type { Link } from './session.ts'
import { idOf, type Named, qualified } from './sql.ts'

/** Types whose values are read and written alike. */
const KINDS = {
  integer: ['integer', 'tinyint smallint mediumint int bigint'],
  year: ['integer', 'year'],
  bit: ['integer', 'bit'],
  decimal: ['decimal', 'decimal'],
  float: ['decimal', 'float'],
  double: ['decimal', 'double'],
  date: ['date', 'date'],
  instant: ['timestamp', 'datetime timestamp'],
  time: ['string', 'time'],
  text: ['string', 'char varchar tinytext text mediumtext longtext'],
  enum: ['string', 'enum'],
  set: ['string', 'set'],
  json: ['json', 'json'],
  uuid: ['string', 'uuid'],
  inet4: ['string', 'inet4'],
  inet6: ['string', 'inet6'],
  binary: ['string', 'binary varbinary tinyblob blob mediumblob longblob'],
  /** Geometries, vectors and all else: the bytes that the server stores. */
  opaque: ['string', ''],
} satisfies Record<string, [FieldType, string]>

export type Kind = keyof typeof KINDS

const KIND_OF_TYPE = new Map(
  Object.entries(KINDS).flatMap(([kind, [, types]]) => types.split(' ').map((type) => [type, kind as Kind])),
)

/** What it takes to give a column's stored value its meaning. */
export interface Meaning {
  readonly name: string
  readonly kind: Kind
  readonly isUnsigned: boolean
  /** Of text and labels. */
  readonly charset: string | undefined
  /** Only of an ENUM or a SET. */
  readonly labels: readonly string[]
}

export interface Definition extends Meaning {
  /** Counts from 0. */
  readonly index: number
  /** Such as `int(10) unsigned`. */
  readonly declared: string
}

export interface KeyPart {
  readonly name: string
  readonly isDescending: boolean
}

/** An `integer` must fit a signed column of 64 bits where it is delivered. */
export function fieldTypeOf({ kind, declared }: Definition): FieldType {
  return /^(bigint.* unsigned|bit\(64\))/i.test(declared) ? 'decimal' : KINDS[kind][0]
}

/**
 * The rows that a view of `information_schema` has on each table, by `idOf`. It is asked for one database at a time,
 * as MariaDB otherwise opens every table on the server.
 */
export async function askCatalog<Row extends unknown[] = string[]>(
  link: Link,
  tables: readonly Named[],
  { select, view, rest = '' }: { select: string; view: string; rest?: string },
): Promise<Map<string, Row[]>> {
  const found = new Map(tables.map((table): [string, Row[]] => [idOf(table), []]))
  for (const [schema, group] of groupBy(tables, (table) => table.schema)) {
    const names = group.map(({ name }) => literal(name)).join(', ')
    const rows = await link.rows<[string, ...Row]>(
      `SELECT table_name, ${select} FROM information_schema.${view} WHERE table_schema = ${literal(schema)}
      AND table_name ${group.length === 1 ? `= ${names}` : `IN (${names})`} ${rest}`,
    )
    for (const [name, ...row] of rows) found.get(idOf({ schema, name }))?.push(row as Row)
  }
  return found
}

/** Today's columns of each table, by `idOf`. One that is gone has none. */
export async function columnsOf(link: Link, tables: readonly Named[]): Promise<Map<string, Definition[]>> {
  const found = await askCatalog<[string, string, string, string | null, string]>(link, tables, {
    select: 'column_name, data_type, column_type, character_set_name, ordinal_position',
    view: 'columns',
    rest: 'ORDER BY ordinal_position',
  })
  const result = new Map<string, Definition[]>()
  for (const table of tables) {
    const columns = (found.get(idOf(table)) ?? []).map(([name, type, declared, charset, position]) => {
      const kind = KIND_OF_TYPE.get(type) ?? 'opaque'
      const hasLabels = kind === 'enum' || kind === 'set'
      return {
        name,
        kind,
        isUnsigned: !hasLabels && declared.includes('unsigned'),
        charset: charset ?? undefined,
        labels: hasLabels ? labelsOf(declared) : [],
        index: Number(position) - 1,
        declared,
      }
    })
    result.set(idOf(table), await withJson(link, table, columns))
  }
  return result
}

export async function keysOf(link: Link, tables: readonly Named[]): Promise<Map<string, KeyPart[]>> {
  const found = await askCatalog<[string, string | null]>(link, tables, {
    select: 'column_name, collation',
    view: 'statistics',
    rest: `AND index_name = 'PRIMARY' ORDER BY seq_in_index`,
  })
  return new Map(
    [...found].map(([id, rows]) => [
      id,
      rows.map(([name, order]) => ({ name, isDescending: order === 'D' })),
    ]),
  )
}

const ESCAPES: Record<string, string> = { '0': '\0', n: '\n', r: '\r' }

function labelsOf(declared: string): string[] {
  return Array.from(declared.matchAll(/'((?:[^'\\]|''|\\.)*)'/gs), ([, label = '']) =>
    label.replace(/''|\\(.)/gs, (_, escaped = "'") => ESCAPES[escaped] ?? escaped),
  )
}

/**
 * MariaDB's JSON is a LONGTEXT with a check. The catalog hides checks from a user who may only read, but the head of
 * a result names the format.
 */
async function withJson(link: Link, table: Named, columns: Definition[]): Promise<Definition[]> {
  const texts = columns.filter(({ declared }) => declared.startsWith('longtext'))
  if (texts.length === 0) return columns
  const list = texts.map(({ name }, at) => `${quote(name)} AS c${at}`).join(', ')
  const fields = await link
    .each({ sql: `SELECT ${list} FROM ${qualified(table)} LIMIT 0` }, () => {})
    .catch(tolerating(DENIED, NO_TABLE, NO_COLUMN))
  return columns.map((column) =>
    fields?.[texts.indexOf(column)]?.extendedFormat === 'json' ? { ...column, kind: 'json' } : column,
  )
}

/**
 * Does the work while the table's definition cannot change, which holds up no writer. Gives undefined if there is no
 * such table.
 */
export async function whileDefined<Result>(
  link: Link,
  table: Named,
  work: () => Promise<Result>,
): Promise<Result | undefined> {
  await link.rows('START TRANSACTION READ ONLY')
  try {
    const exists = await link.rows(`SELECT 1 FROM ${qualified(table)} LIMIT 0`).catch(tolerating(NO_TABLE))
    return exists && (await work())
  } finally {
    if (link.isOpen) await link.rows('COMMIT')
  }
}
