import { type Connection as Client, createConnection } from 'mysql2/promise'
import { literal, quote } from '../../../connections/mysql/quote.ts'
import { services, uniqueName } from '../../../storage/testing/services.ts'
import type { Edit, Row, Site } from '../../capture/testing/site.ts'

const DUPLICATE_KEY = 1062

export interface MysqlSite extends Site {
  readonly settings: { type: 'mysql'; url: string }
  readonly schema: string
  readonly isMariaDb: boolean
  /** Runs statements in one session of their own, in UTC and without strict mode. Gives the rows of the last. */
  sql(...statements: string[]): Promise<Record<string, unknown>[]>
}

/** A connection for each call, so that the site outlives a restart of its server. */
async function connected<Result>(uri: string, work: (client: Client) => Promise<Result>): Promise<Result> {
  const client = await createConnection({ uri, charset: 'utf8mb4', allowPublicKeyRetrieval: true })
  client.on('error', () => {})
  try {
    return await work(client)
  } finally {
    await client.end().catch(() => client.destroy())
  }
}

function run(uri: string, ...statements: string[]) {
  return connected(uri, async (client) => {
    let rows: unknown
    for (const sql of [`SET time_zone = '+00:00', sql_mode = ''`, ...statements])
      [rows] = await client.query(sql)
    return rows as Record<string, unknown>[]
  })
}

const cell = (value: string | number | null) => (typeof value === 'string' ? literal(value) : String(value))
const tuple = ({ id, parent, n, note }: Row) => `(${[id, parent, n, note].map(cell).join(', ')})`
const insert = (table: string, rows: readonly Row[]) =>
  `INSERT INTO ${quote(table)} (id, parent, n, note) VALUES ${rows.map(tuple).join(', ')}`

function statementOf(edit: Edit): string {
  const table = quote(edit.table)
  if ('insert' in edit) return insert(edit.table, [edit.insert])
  if ('delete' in edit) return `DELETE FROM ${table} WHERE id = ${edit.delete}`
  const changes = Object.entries('set' in edit ? edit.set : { id: edit.moveTo })
  const list = changes.map(([name, value]) => `${name} = ${cell(value)}`).join(', ')
  return `UPDATE ${table} SET ${list || 'id = id'} WHERE id = ${edit.id}`
}

export async function openSite(serverUrl: string = services().MYSQL_URL as string): Promise<MysqlSite> {
  const schema = uniqueName()
  const address = new URL(serverUrl)
  // The driver does not know the parameters of Millrace's URLs.
  const plain = Object.assign(new URL(serverUrl), { search: '' })
  const [server] = await run(
    plain.href,
    `CREATE DATABASE ${schema} CHARACTER SET utf8mb4`,
    'SELECT VERSION() v',
  )
  address.pathname = plain.pathname = `/${schema}`
  const sql = (...statements: string[]) => run(plain.href, ...statements)
  return {
    settings: { type: 'mysql', url: address.href },
    key: 'id',
    schema,
    isMariaDb: /mariadb/i.test(String(server?.v)),
    sql,
    async create(table, rows = []) {
      const batches = Array.from({ length: Math.ceil(rows.length / 1000) }, (_, at) =>
        insert(table, rows.slice(at * 1000, (at + 1) * 1000)),
      )
      await sql(
        `CREATE TABLE ${quote(table)} (id INT PRIMARY KEY, parent INT, n INT NOT NULL, note LONGTEXT NOT NULL)`,
        ...batches,
      )
    },
    transact: (edits, end = 'commit') =>
      connected(plain.href, async (client) => {
        await client.query('BEGIN')
        for (const edit of edits) {
          await client.query(statementOf(edit)).catch((error) => {
            if (error.errno !== DUPLICATE_KEY) throw error
          })
        }
        await client.query(end)
      }),
    async truncate(table) {
      await sql(`TRUNCATE TABLE ${quote(table)}`)
    },
    rows: async (table) => (await sql(`SELECT * FROM ${quote(table)} ORDER BY id`)) as unknown as Row[],
    async join() {
      const [rows] = await connected(plain.href, (client) =>
        client.query({
          sql: 'SELECT * FROM parents p LEFT JOIN children c ON c.parent = p.id ORDER BY p.id, c.id',
          nestTables: true,
        }),
      )
      const parents = new Map<number, Row & { children: Row[] }>()
      for (const { p, c } of rows as unknown as { p: Row; c: Row }[]) {
        if (!parents.has(p.id)) parents.set(p.id, { ...p, children: [] })
        if (c.id !== null) parents.get(p.id)?.children.push({ ...c })
      }
      return [...parents.values()]
    },
    async remove() {
      await sql(`DROP DATABASE ${schema}`)
    },
  }
}
