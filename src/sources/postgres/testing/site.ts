import pg from 'pg'
import { services, uniqueName } from '../../../storage/testing/services.ts'
import type { Edit, Row, Site } from '../../capture/testing/site.ts'
import { quote } from '../names.ts'

export interface PostgresSite extends Site {
  readonly settings: { type: 'postgres'; url: string }
  readonly database: string
  /** Any number of statements. Gives the rows of the last. */
  sql(text: string, values?: unknown[]): Promise<pg.QueryResultRow[]>
  /** A connection of its own, to keep a transaction open. Removing the site ends it. */
  connect(): Promise<pg.Client>
}

async function connect(url: string) {
  const client = new pg.Client(url).on('error', () => {})
  await client.connect()
  return client
}

export async function administer(serverUrl: string, work: (client: pg.Client) => Promise<unknown>) {
  const client = await connect(serverUrl)
  await work(client).finally(() => client.end())
}

function editSql(edit: Edit) {
  const table = quote(edit.table)
  const literal = (value: unknown) => (value === null ? 'NULL' : pg.escapeLiteral(String(value)))
  if ('insert' in edit) {
    const { id, parent, n, note } = edit.insert
    return `INSERT INTO ${table} (id, parent, n, note) VALUES (${[id, parent, n, note].map(literal)}) ON CONFLICT DO NOTHING`
  }
  if ('delete' in edit) return `DELETE FROM ${table} WHERE id = ${edit.delete}`
  if ('moveTo' in edit)
    return `DO $$ BEGIN UPDATE ${table} SET id = ${edit.moveTo} WHERE id = ${edit.id};
      EXCEPTION WHEN unique_violation THEN NULL; END $$`
  const assignments = Object.entries(edit.set).map(([name, value]) => `${name} = ${literal(value)}`)
  return `UPDATE ${table} SET ${assignments.join() || 'n = n'} WHERE id = ${edit.id}`
}

/** A database of its own, as slots and publications belong to one. */
export async function openSite(serverUrl: string = services().POSTGRES_URL as string): Promise<PostgresSite> {
  const database = uniqueName()
  await administer(serverUrl, (client) => client.query(`CREATE DATABASE ${database}`))
  const url = Object.assign(new URL(serverUrl), { pathname: database }).href
  // A connection on which a query failed is not used again, so no failed transaction is left open.
  const pool = new pg.Pool({ connectionString: url }).on('error', () => {})
  pool.on('connect', (client) => client.on('error', () => {}))
  const sql = async (text: string, values?: unknown[]) =>
    [await pool.query(text, values)].flat().at(-1)?.rows ?? []

  return {
    settings: { type: 'postgres', url },
    key: 'id',
    database,
    sql,
    connect: () => connect(url),
    async create(name, rows = []) {
      const table = quote(name)
      await sql(`
        CREATE TABLE ${table} (id int PRIMARY KEY, parent int, n int NOT NULL, note text NOT NULL);
        ALTER TABLE ${table} ALTER note SET STORAGE EXTERNAL;
        INSERT INTO ${table} SELECT * FROM json_populate_recordset(NULL::${table}, ${pg.escapeLiteral(JSON.stringify(rows))})`)
    },
    async transact(edits, end = 'commit') {
      await sql(['BEGIN', ...edits.map(editSql), end].join(';'))
    },
    async truncate(table) {
      await sql(`TRUNCATE ${quote(table)}`)
    },
    rows: async (table) => (await sql(`SELECT * FROM ${quote(table)} ORDER BY id`)) as Row[],
    join: async () =>
      (await sql(`
        SELECT p.*, coalesce(json_agg(c ORDER BY c.id) FILTER (WHERE c.id IS NOT NULL), '[]') AS children
        FROM parents p LEFT JOIN children c ON c.parent = p.id GROUP BY p.id ORDER BY p.id`)) as (Row & {
        children: Row[]
      })[],
    async remove() {
      await pool.end()
      // The database takes its slots with it, but only those that are not in use.
      await administer(serverUrl, async (client) => {
        await client.query(
          'SELECT pg_terminate_backend(active_pid, 10000) FROM pg_replication_slots WHERE database = $1',
          [database],
        )
        await client.query(`DROP DATABASE ${database} WITH (FORCE)`)
      })
    },
  }
}
