import pg from 'pg'
import { numberFrom } from '../../../model/exact-number.ts'
import { normalizeInstant } from '../../../model/instant.ts'
import { parseJson } from '../../../model/json.ts'
import { services, uniqueName } from '../../../storage/testing/services.ts'
import { placeSql } from '../../sql/grammar.ts'
import { placeOf } from '../../sql/table.ts'
import { recordsOf, type SqlSite } from '../../sql/testing/sql-site.ts'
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

/** A schema, which is made far faster than a database. The URL puts it on the search path. */
export async function openSite(serverUrl: string = services().POSTGRES_URL as string): Promise<SqlSite> {
  const schema = uniqueName()
  await run(serverUrl, `CREATE SCHEMA ${schema}`)
  const url = `${serverUrl}${serverUrl.includes('?') ? '&' : '?'}options=-csearch_path%3D${schema}`
  return {
    settings: { type: 'postgres', url },
    schema,
    sql: (sql) => run(url, sql),
    rows: (table) =>
      // Rows fill gaps in earlier pages, so their place alone does not give their order.
      run(
        url,
        `SELECT * FROM ${placeSql(grammar, placeOf(table))} ORDER BY xmin::text::bigint, cmin::text::bigint, ctid`,
      ).catch((error) => {
        if (error.code === '42P01') return []
        throw error
      }),
    async remove() {
      await run(serverUrl, `DROP SCHEMA ${schema} CASCADE`)
    },
  }
}
