import type { Connection as Client } from 'mysql2/promise'
import { literal, quote } from '../../connections/mysql/quote.ts'
import { groupBy } from '../../model/group-by.ts'
import { isFault } from '../sql/dialect.ts'
import { type Column, type Kind, OWN_COMMENT, type Place, type Table, type UniqueKey } from '../sql/table.ts'
import { select } from './query.ts'

const KINDS: [RegExp, Kind][] = [
  [/^(?:(?:tiny|small|medium|big)?int|bit|year)\b/, 'integer'],
  [/^decimal/, 'decimal'],
  [/^float/, 'single'],
  [/^double/, 'double'],
  [/^(?:datetime|timestamp)/, 'timestamp'],
  [/^date/, 'date'],
  [/^json/, 'json'],
  [/^(?:(?:var)?char|(?:tiny|medium|long)?text)/, 'text'],
]

export async function versionOf(client: Client, tableSql: string): Promise<string | undefined> {
  try {
    const [shown] = await select<[string, string]>(client, `SHOW CREATE TABLE ${tableSql}`)
    return shown?.[1].replace(/(\n\) ENGINE=\w+) AUTO_INCREMENT=\d+/, '$1')
  } catch (error) {
    if (isFault(error, 'missing')) return undefined
    throw error
  }
}

export async function describe(client: Client, wanted: Place): Promise<Table | undefined> {
  const name = literal(wanted.name)
  const schema = wanted.schema === undefined ? undefined : literal(wanted.schema)
  const [found] = await select<[string, string, string, string | null]>(
    client,
    `SELECT t.table_schema, t.table_name, t.table_comment, e.transactions
    FROM information_schema.tables t LEFT JOIN information_schema.engines e ON e.engine = t.engine
    WHERE ${schema ? sameSql('LOWER(t.table_schema)', `LOWER(${schema})`) : 't.table_schema = DATABASE()'}
      AND ${sameSql('LOWER(t.table_name)', `LOWER(${name})`)}
    ORDER BY ${sameSql('t.table_schema', schema ?? 'DATABASE()')} DESC, ${sameSql('t.table_name', name)} DESC`,
  )
  if (!found) return undefined
  const place = { schema: found[0], name: found[1] }
  const sql = `${quote(place.schema)}.${quote(place.name)}`
  // Read first, so that a change while we read the rest makes it out of date.
  const version = await versionOf(client, sql)
  if (version === undefined) return undefined
  const own = found[2].includes(OWN_COMMENT)
  const where = `WHERE table_schema = ${literal(place.schema)} AND table_name = ${literal(place.name)}`
  return {
    place,
    sql,
    version,
    own,
    columns: await columnsOf(client, where, version, own),
    uniqueKeys: await uniqueKeysOf(client, where, sql),
    transactionsSql: found[3] === 'NO' ? `ALTER TABLE ${sql} ENGINE = InnoDB` : undefined,
  }
}

/** The catalog's own collation may ignore accents. */
function sameSql(left: string, right: string): string {
  return `CAST(${left} AS BINARY) = CAST(${right} AS BINARY)`
}

async function columnsOf(client: Client, where: string, definition: string, own: boolean): Promise<Column[]> {
  // MariaDB quotes a default that is a text, and gives the word NULL for none.
  const rows = await select<[string, string, string, string | null]>(
    client,
    `SELECT column_name, CAST(column_type AS CHAR), extra,
      CAST(IF(VERSION() LIKE '%MariaDB%', NULLIF(column_default, 'NULL'), column_default) AS CHAR)
    FROM information_schema.columns ${where} ORDER BY ordinal_position`,
  )
  return rows.map(([name, type, extra, fallback]): Column => {
    const [first, second] = /^\w+\((\d+)(?:,(\d+))?\)/.exec(type)?.slice(1) ?? []
    let kind = KINDS.find(([pattern]) => pattern.test(type))?.[1] ?? 'other'
    // MariaDB's JSON is a checked text. A BOOLEAN is a TINYINT(1), in which users keep small numbers too.
    if (definition.includes(`CHECK (json_valid(${quote(name)}))`)) kind = 'json'
    if (own && type === 'tinyint(1)') kind = 'boolean'
    const scale = kind === 'timestamp' ? (first ?? '0') : second
    return {
      name,
      type,
      kind,
      scale: scale === undefined ? undefined : Number(scale),
      length: kind === 'text' && first !== undefined ? Number(first) : undefined,
      hasDefault: fallback !== null || extra.includes('auto_increment'),
      generated: /(?:VIRTUAL|STORED) GENERATED/.test(extra),
    }
  })
}

async function uniqueKeysOf(client: Client, where: string, tableSql: string): Promise<UniqueKey[]> {
  const parts = await select<[string, string | null, unknown]>(
    client,
    `SELECT index_name, column_name, sub_part FROM information_schema.statistics
    ${where} AND non_unique = 0 ORDER BY index_name, seq_in_index`,
  )
  return [...groupBy(parts, ([index]) => index)].map(([name, own]) => ({
    name,
    columns: own.flatMap(([, column]) => column ?? []),
    plain: own.every(([, column, prefix]) => column !== null && prefix === null),
    dropSql: `ALTER TABLE ${tableSql} DROP ${name === 'PRIMARY' ? 'PRIMARY KEY' : `INDEX ${quote(name)}`}`,
  }))
}
