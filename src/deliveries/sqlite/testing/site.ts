import { existsSync } from 'node:fs'
import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { doubleQuote } from '../../../model/double-quote.ts'
import { numberFrom } from '../../../model/exact-number.ts'
import { type Json, parseJson } from '../../../model/json.ts'
import { connect } from '../../../storage/sqlite/driver.ts'
import { recordsOf, type SqlSite } from '../../sql/testing/sql-site.ts'

function jsonOf(value: unknown, type: string): Json {
  if (value === null) return null
  if (/BOOL/i.test(type)) return value === 1n
  if (/JSON/i.test(type)) return parseJson(String(value))
  return typeof value !== 'string' || /DECIMAL/i.test(type) ? numberFrom(String(value)) : value
}

function run(path: string, sql: string) {
  const connection = connect(path)
  try {
    connection.exec('PRAGMA busy_timeout = 10000')
    if (!sql.startsWith('SELECT')) {
      connection.exec(sql)
      return []
    }
    const statement = connection.prepare(sql)
    statement.setReturnArrays(true)
    statement.setReadBigInts(true)
    const columns = statement.columns()
    const rows: unknown[][] = statement.all()
    return recordsOf(
      columns.map(({ name }) => name),
      rows.map((row) => row.map((value, at) => jsonOf(value, columns[at]?.type ?? ''))),
    )
  } finally {
    connection.close()
  }
}

export async function openSite(): Promise<SqlSite> {
  const folder = await mkdtemp(join(tmpdir(), 'millrace-sqlite-'))
  const path = join(folder, 'warehouse.db')
  return {
    settings: { type: 'sqlite', path },
    schema: 'main',
    sql: async (sql) => run(path, sql),
    // Its row ids are such numbers.
    numberRows: async () => {},
    async rows(table) {
      try {
        return existsSync(path) ? run(path, `SELECT * FROM ${doubleQuote(table)} ORDER BY _rowid_`) : []
      } catch (error) {
        if (String(error).includes('no such table')) return []
        throw error
      }
    },
    remove: () => rm(folder, { recursive: true, force: true }),
  }
}
