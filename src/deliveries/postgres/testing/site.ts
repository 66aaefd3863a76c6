import pg from 'pg'
import { numberFrom } from '../../../model/exact-number.ts'
import { normalizeInstant } from '../../../model/instant.ts'
import { parseJson } from '../../../model/json.ts'
import { services, uniqueName } from '../../../storage/testing/services.ts'
import { placeSql } from '../../sql/grammar.ts'
import { placeOf } from '../../sql/table.ts'
import { PLACE, recordsOf, type SqlSite } from '../../sql/testing/sql-site.ts'
import { grammar } from '../grammar.ts'

const { BOOL, INT2, INT4, INT8, NUMERIC, FLOAT4, FLOAT8, JSONB, TIMESTAMP, TIMESTAMPTZ } = pg.types.builtins

function getTypeParser(type: number) {
  if (type === BOOL) return (text: string) => text === 't'
  if ([INT2, INT4, INT8, NUMERIC, FLOAT4, FLOAT8].includes(type)) return numberFrom
  if ([pg.types.builtins.JSON, JSONB].includes(type)) return parseJson
  return [TIMESTAMP, TIMESTAMPTZ].includes(type) ? (text: string) => normalizeInstant(text) : String
}

/** A connection for each call, so that the site outlives a restart of its server. */
async function run(url: string, sql: string) {
  const client = new pg.Client({ connectionString: url, types: { getTypeParser } })
  client.on('error', () => {})
  await client.connect()
  try {
    const results = [await client.query({ text: sql, rowMode: 'array' })].flat()
    const { fields, rows } = results.at(-1) as pg.QueryArrayResult
    return recordsOf(
      fields.map(({ name }) => name),
      rows,
    )
  } finally {
    await client.end()
  }
}

function nameSql(table: string): string {
  return placeSql(grammar, placeOf(table))
}

/**
 * Rows fill gaps in earlier pages, even halfway through a statement. So rows without numbers have a known order
 * only while each statement keeps to one page.
 */
async function rowsOf(url: string, table: string, order?: 'any') {
  const name = nameSql(table)
  const [found] = await run(
    url,
    `SELECT EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attname = '${PLACE}') AS numbered
    FROM pg_class c WHERE oid = to_regclass(${grammar.literal(name)})`,
  )
  if (!found) return []
  const place = found.numbered ? PLACE : 'NULL::bigint'
  const statement = 'xmin::text::bigint, cmin::text::bigint'
  const rows = await run(url, `SELECT * FROM ${name} ORDER BY ${place} NULLS FIRST, ${statement}, ctid`)
  if (order !== 'any') {
    const scattered = await run(
      url,
      `SELECT FROM ${name} WHERE ${place} IS NULL GROUP BY ${statement} HAVING count(DISTINCT (ctid::text::point)[0]) > 1`,
    )
    if (scattered.length > 0)
      throw new Error(`The order of ${table} is unknown. Call numberRows before filling it.`)
  }
  return rows.map(({ [PLACE]: _, ...row }) => row)
}

/** A schema, which is made far faster than a database. The URL puts it on the search path. */
export async function openSite(serverUrl: string = services().POSTGRES_URL as string): Promise<SqlSite> {
  const schema = uniqueName()
  await run(serverUrl, `CREATE SCHEMA ${schema}`)
  const url = `${serverUrl}${serverUrl.includes('?') ? '&' : '?'}options=-csearch_path%3D${schema}`
  return {
    settings: { type: 'postgres', url },
    schema,
    sql: (sql) => run(url, sql),
    async numberRows(table) {
      const sequence = uniqueName()
      // In two steps, or the rows that are there would be numbered as they are stored.
      await run(
        url,
        `CREATE SEQUENCE ${sequence};
        ALTER TABLE ${nameSql(table)} ADD ${PLACE} BIGINT;
        ALTER TABLE ${nameSql(table)} ALTER ${PLACE} SET DEFAULT nextval('${sequence}')`,
      )
    },
    rows: (table, order) => rowsOf(url, table, order),
    async remove() {
      await run(serverUrl, `DROP SCHEMA ${schema} CASCADE`)
    },
  }
}
