import { createConnection, type FieldPacket } from 'mysql2/promise'
import { literal, quote } from '../../../connections/mysql/quote.ts'
import { numberFrom } from '../../../model/exact-number.ts'
import { normalizeInstant } from '../../../model/instant.ts'
import { type Json, parseJson } from '../../../model/json.ts'
import { services, uniqueName } from '../../../storage/testing/services.ts'
import { PLACE, recordsOf, type SqlSite } from '../../sql/testing/sql-site.ts'

const TYPE = { tiny: 1, timestamp: 7, datetime: 12, bit: 16, json: 245 }
const NUMERIC_TYPES = [0, 1, 2, 3, 4, 5, 8, 9, 246]

function jsonOf(bytes: Buffer | null, { columnType = -1, columnLength, extendedFormat }: FieldPacket): Json {
  if (bytes === null) return null
  const text = bytes.toString()
  if (columnType === TYPE.tiny && columnLength === 1) return text === '1'
  if (columnType === TYPE.bit) return bytes[0] as number
  if (columnType === TYPE.json || extendedFormat === 'json') return parseJson(text)
  if (columnType === TYPE.timestamp || columnType === TYPE.datetime) return normalizeInstant(text) ?? text
  return NUMERIC_TYPES.includes(columnType) ? numberFrom(text) : text
}

/** A connection for each call, so that the site outlives a restart of its server. */
async function run(uri: string, sql: string) {
  const client = await createConnection({ uri, multipleStatements: true, rowsAsArray: true, typeCast: false })
  client.on('error', () => {})
  try {
    await client.query(`SET time_zone = '+00:00', sql_mode = CONCAT(@@sql_mode, ',ANSI_QUOTES')`)
    const [rows, fields] = await client.query(sql)
    if (!sql.startsWith('SELECT')) return []
    return recordsOf(
      fields.map(({ name }) => name),
      (rows as Buffer[][]).map((row) => row.map((bytes, at) => jsonOf(bytes, fields[at] as FieldPacket))),
    )
  } finally {
    await client.end()
  }
}

/** The columns are fetched under other names, as the driver refuses one called `__proto__`. */
async function rowsOf(url: string, schema: string, table: string) {
  const columns = await run(
    url,
    `SELECT column_name AS name FROM information_schema.columns
    WHERE table_schema = '${schema}' AND table_name = ${literal(table)} ORDER BY ordinal_position`,
  )
  if (columns.length === 0) return []
  const names = columns.map(({ name }) => String(name)).filter((name) => name !== PLACE)
  // Without a key, InnoDB stores rows by a hidden number that rises.
  const order = names.length < columns.length ? `ORDER BY ${PLACE}` : ''
  const aliases = names.map((name, at) => `${quote(name)} AS c${at}`)
  const rows = await run(url, `SELECT ${aliases.join(', ')} FROM ${quote(table)} ${order}`)
  return recordsOf(
    names,
    rows.map((row) => names.map((_, at) => row[`c${at}`] ?? null)),
  )
}

export async function openSite(serverUrl: string = services().MYSQL_URL as string): Promise<SqlSite> {
  const schema = uniqueName()
  await run(serverUrl, `CREATE DATABASE ${schema} CHARACTER SET utf8mb4`)
  const url = new URL(`/${schema}`, serverUrl).href
  return {
    settings: { type: 'mysql', url },
    schema,
    sql: (sql) => run(url, sql),
    async numberRows(table) {
      await run(url, `ALTER TABLE ${quote(table)} ADD ${PLACE} BIGINT AUTO_INCREMENT, ADD KEY (${PLACE})`)
    },
    rows: (table) => rowsOf(url, schema, table),
    async remove() {
      await run(serverUrl, `DROP DATABASE ${schema}`)
    },
  }
}
