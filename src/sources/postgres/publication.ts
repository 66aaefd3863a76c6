import type { Remark, Subject, TableName } from '../capture/database.ts'
import { VERSION_SQL } from './catalog-sql.ts'
import { oidOf, ownName, quote, tableSql } from './names.ts'
import type { Server } from './server.ts'
import type { Session } from './session.ts'

export interface Publication {
  readonly oid: number
  readonly hasAllActions: boolean
  readonly isViaRoot: boolean
  /** The tables that it lists by name, each with the OID of its row in pg_publication_rel. */
  readonly members: readonly { oid: number; schema: string; name: string; entry: number }[]
}

const ACTIONS = `publish = 'insert, update, delete, truncate'`
const VIA_ROOT = 'publish_via_partition_root = true'

const PUBLICATION = `
  SELECT p.oid::int8, pubinsert AND pubupdate AND pubdelete AND pubtruncate AS "hasAllActions",
    pubviaroot AS "isViaRoot",
    ARRAY(SELECT json_build_object('oid', c.oid::int8, 'schema', nspname, 'name', relname, 'entry', r.oid::int8)
      FROM pg_publication_rel r JOIN pg_class c ON c.oid = prrelid JOIN pg_namespace n ON n.oid = relnamespace
      WHERE prpubid = p.oid) AS members
  FROM pg_publication p WHERE pubname = $1`

const PRESENT_NAMES = `
  SELECT nspname AS schema, relname AS name FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
  WHERE c.oid = ANY ($1::oid[])`

// Row filters and column lists came with PostgreSQL 15.
const COVERAGE = `
  SELECT c.oid::int8, relkind = 'p' AS "isPartitioned", listed IS NOT NULL AS "isListed",
    listed ->> 'rowfilter' AS filter, listed -> 'attnames' AS columns,
    ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped
      AND attgenerated = '') AS "allColumns"
  FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
  LEFT JOIN (SELECT schemaname, tablename, to_jsonb(t) AS listed FROM pg_publication_tables t WHERE pubname = $1) t
    ON schemaname = nspname AND tablename = relname
  WHERE c.oid = ANY ($2::oid[])`

interface Coverage {
  readonly oid: number
  readonly isPartitioned: boolean
  readonly isListed: boolean
  readonly filter: string | null
  readonly columns: string[] | null
  readonly allColumns: string[]
}

export function publicationName({ capturer }: Server): string {
  return capturer.publication ?? ownName(capturer)
}

export async function findPublication(server: Server): Promise<Publication | undefined> {
  return (await server.catalog.select<Publication>(PUBLICATION, publicationName(server)))[0]
}

/**
 * Makes the source's own publication hold just these tables. The lock that this takes lets readers and writers pass.
 * @param session May wait for a migration.
 */
export async function publish(server: Server, session: Session, tables: readonly Subject[]): Promise<void> {
  const name = ownName(server.capturer)
  const publication = await findPublication(server)
  if (!publication) {
    const hasGenerated = (await server.catalog.select(`SELECT WHERE ${VERSION_SQL} >= 180000`)).length > 0
    const generated = hasGenerated ? ', publish_generated_columns = stored' : ''
    await session.run(`CREATE PUBLICATION ${name} WITH (${VIA_ROOT}${generated})`)
  }
  const members = publication?.members ?? []
  const [wanted, present] = [new Set(tables.map(oidOf)), new Set(members.map(({ oid }) => oid))]
  // One table a transaction, so that we never hold one lock while we wait for another.
  for (const member of members.filter(({ oid }) => !wanted.has(oid)))
    await session.run(`ALTER PUBLICATION ${name} DROP TABLE ONLY ${tableSql(member)}`)
  const absent = [...wanted].filter((oid) => !present.has(oid))
  for (const table of await server.catalog.select<TableName>(PRESENT_NAMES, absent))
    await session.run(`ALTER PUBLICATION ${name} ADD TABLE ONLY ${tableSql(table)}`)
}

/** Drops the source's own publication, and says whether there was one. */
export async function dropPublication({ catalog, capturer }: Server): Promise<boolean> {
  const name = ownName(capturer)
  if (name === capturer.publication || (await catalog.select(PUBLICATION, name)).length === 0) return false
  await catalog.run(`DROP PUBLICATION IF EXISTS ${name}`)
  return true
}

/** What a publication leaves out of the changes to these tables. */
export async function checkPublication(server: Server, subjects: readonly Subject[]): Promise<Remark[]> {
  const tables = subjects.filter(({ key }) => key.length > 0)
  const name = quote(publicationName(server))
  const publication = await findPublication(server)
  if (!publication) {
    const list = tables.map((table) => `ONLY ${tableSql(table)}`).join(', ')
    const fix = `Run: CREATE PUBLICATION ${name}${list && ` FOR TABLE ${list}`} WITH (${VIA_ROOT});`
    return [{ code: 'no-publication', cause: `the database has no publication ${name}.`, fix }]
  }
  const remarks: Remark[] = []
  const lacks = (what: string, table: Subject | undefined, ...changes: string[]): void => {
    const fix = `Run: ${changes.map((change) => `ALTER PUBLICATION ${name} ${change};`).join(' ')}`
    remarks.push({ code: 'partial-publication', cause: `the publication ${name} ${what}.`, fix, table })
  }
  if (!publication.hasAllActions) lacks('leaves out some kinds of change', undefined, `SET (${ACTIONS})`)
  const rows = await server.catalog.select<Coverage>(COVERAGE, publicationName(server), tables.map(oidOf))
  const coverage = new Map(rows.map((row) => [row.oid, row]))
  for (const table of tables) {
    const row = coverage.get(oidOf(table))
    if (!row) continue
    const sql = tableSql(table)
    const missing = row.allColumns.filter(
      (column) => table.takes(column) && row.columns?.includes(column) === false,
    )
    const anew = [`DROP TABLE ONLY ${sql}`, `ADD TABLE ONLY ${sql}`]
    if (row.isPartitioned && !publication.isViaRoot)
      lacks(`does not give the partitions of ${sql} as one table`, table, `SET (${VIA_ROOT})`)
    else if (!row.isListed) lacks(`lacks the table ${sql}`, table, `ADD TABLE ONLY ${sql}`)
    else if (row.filter !== null) lacks(`filters the rows of ${sql}`, table, ...anew)
    else if (missing.length > 0) lacks(`lacks ${missing.map(quote).join(', ')} of ${sql}`, table, ...anew)
  }
  return remarks
}
