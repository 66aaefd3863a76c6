import type { Problem } from '../../model/problem.ts'
import type { Remark, Subject } from '../capture/database.ts'
import { isLoggedSql, keyIndexSql, treeSql, VERSION_SQL } from './catalog-sql.ts'
import { oidOf, quote, tableSql } from './names.ts'
import type { Server } from './server.ts'

/** A table, or one of its partitions. */
interface Part {
  readonly schema: string
  readonly name: string
  readonly holdsRows: boolean
  readonly isForeign: boolean
  readonly isUnlogged: boolean
  readonly identity: 'd' | 'n' | 'f' | 'i'
  /** Those by which the log names a row, unless the identity is FULL. */
  readonly identityColumns: string[]
}

interface TableFacts {
  readonly oid: number
  readonly user: string
  readonly version: number
  /** Also one that the log cannot use. */
  readonly key: string[]
  readonly isDeferrable: boolean | null
  readonly isOwned: boolean
  readonly mayEnter: boolean
  readonly hidesRows: boolean
  readonly unreadable: string[]
  /** Generated columns that the log lacks. */
  readonly unlogged: string[]
  /** The table itself comes first. */
  readonly parts: Part[]
}

const PARTS = `
  SELECT json_build_object('schema', nspname, 'name', part.relname, 'holdsRows', part.relkind = 'r',
    'isForeign', part.relkind = 'f', 'isUnlogged', part.relpersistence <> 'p', 'identity', part.relreplident,
    'identityColumns', CASE WHEN part.relreplident = 'd' AND own.indimmediate OR own.indisreplident
      THEN own.columns ELSE '{}' END)
  FROM ${treeSql('c.oid')} tree JOIN pg_class part USING (oid) JOIN pg_namespace n ON n.oid = part.relnamespace
  LEFT JOIN LATERAL ${keyIndexSql('part')} own ON true ORDER BY part.relispartition, part.relname`

const FACTS = `
  SELECT c.oid::int8, current_user AS user, ${VERSION_SQL} / 10000 AS version, NOT key.indimmediate AS "isDeferrable",
    coalesce(key.columns, '{}') AS key, pg_has_role(relowner, 'USAGE') AS "isOwned", has_schema_privilege(relnamespace, 'USAGE') AS "mayEnter",
    row_security_active(c.oid) AS "hidesRows", ARRAY(${PARTS}) AS parts,
    ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = c.oid AND ${isLoggedSql('$2')}
      AND NOT has_column_privilege(c.oid, attnum, 'SELECT')) AS unreadable,
    ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped
      AND NOT ${isLoggedSql('$2')}) AS unlogged
  FROM pg_class c LEFT JOIN LATERAL ${keyIndexSql('c')} key ON true WHERE c.oid = ANY ($1::oid[])`

export interface TableRemarks {
  /** The log cannot follow these tables. In a publication most of them would refuse their users' updates. */
  readonly unfit: Remark[]
  readonly denied: Remark[]
  readonly warnings: Remark[]
  readonly partitioned: ReadonlySet<number>
}

export async function checkTables(
  { catalog, capturer }: Server,
  tables: readonly Subject[],
): Promise<TableRemarks> {
  const rows = await catalog.select<TableFacts>(FACTS, tables.map(oidOf), capturer.publication)
  const factsByOid = new Map(rows.map((facts) => [facts.oid, facts]))
  const remarks = (find: (table: Subject, facts: TableFacts) => Iterable<Problem>): Remark[] =>
    tables.flatMap((table) => {
      const facts = factsByOid.get(oidOf(table))
      return facts ? Array.from(find(table, facts), (problem) => ({ ...problem, table })) : []
    })
  return {
    unfit: remarks(flawsOf),
    denied: remarks((table, facts) => denialsOf(table, facts, capturer.publication === undefined)),
    warnings: remarks(omissionsOf).map((remark) => ({ ...remark, warning: true })),
    partitioned: new Set(rows.filter(({ parts }) => !parts[0]?.holdsRows).map(({ oid }) => oid)),
  }
}

function* flawsOf(table: Subject, facts: TableFacts): Iterable<Problem> {
  const sql = tableSql(table)
  const key = facts.key.map(quote).join(', ')
  const otherKey = `ALTER TABLE ${sql} REPLICA IDENTITY USING INDEX`
  if (facts.key.length === 0)
    yield {
      code: 'no-primary-key',
      cause: `the table ${sql} has no primary key.`,
      fix: `Leave it out, or run: ALTER TABLE ${sql} ADD PRIMARY KEY (<columns>);`,
    }
  else if (facts.isDeferrable)
    yield {
      code: 'deferrable-key',
      cause: `the primary key of ${sql} is deferrable, so the log cannot name rows by it.`,
      fix: `Run: CREATE UNIQUE INDEX ${quote(`${table.name}_identity`)} ON ${sql} (${key}); ${otherKey} ${quote(`${table.name}_identity`)};`,
    }
  else if (facts.key.some((name) => facts.unlogged.includes(name)))
    yield {
      code: 'generated-key',
      cause: `the key of ${sql} has a generated column, which the log lacks.`,
      fix: `Choose a unique index of other columns, and run: ${otherKey} <index>;`,
    }
  else for (const part of facts.parts) yield* partFlawsOf(table, part, facts)
}

function* partFlawsOf(table: Subject, part: Part, facts: TableFacts): Iterable<Problem> {
  const sql = tableSql(part)
  if (part.isForeign)
    yield {
      code: 'unlogged-table',
      cause: `the partition ${sql} is a foreign table, so its changes are not in the log.`,
      fix: `Leave ${tableSql(table)} out, or detach the partition.`,
    }
  else if (part.isUnlogged)
    yield {
      code: 'unlogged-table',
      cause: `the table ${sql} is unlogged, so its changes are not in the log.`,
      fix: `Run: ALTER TABLE ${sql} SET LOGGED;`,
    }
  else if (part.identity === 'f') {
    if (part.holdsRows && facts.version >= 18 && facts.unlogged.length > 0)
      yield {
        code: 'replica-identity',
        cause: `${sql} has REPLICA IDENTITY FULL and a generated column that the log lacks, so that publishing it would stop its updates.`,
        fix: `Run: ALTER TABLE ${sql} REPLICA IDENTITY DEFAULT;`,
      }
  } else if (
    (part.holdsRows || part === facts.parts[0]) &&
    !facts.key.every((name) => part.identityColumns.includes(name))
  )
    yield {
      code: 'replica-identity',
      cause: `the replica identity of ${sql} does not hold the key, so the log cannot name its rows.`,
      fix: `Run: ALTER TABLE ${sql} REPLICA IDENTITY ${part.identity === 'd' ? 'FULL' : 'DEFAULT'};`,
    }
}

function* denialsOf(table: Subject, facts: TableFacts, publishes: boolean): Iterable<Problem> {
  if (table.key.length === 0) return
  const [sql, user] = [tableSql(table), quote(facts.user)]
  const denial = (what: string, fix: string): Problem => ({
    code: 'no-privilege',
    cause: `the user ${user} ${what}.`,
    fix,
  })
  if (!facts.mayEnter)
    yield denial(
      `may not use the schema of ${sql}`,
      `Run: GRANT USAGE ON SCHEMA ${quote(table.schema)} TO ${user};`,
    )
  if (facts.unreadable.some((name) => table.takes(name)))
    yield denial(`may not read ${sql}`, `Run: GRANT SELECT ON ${sql} TO ${user};`)
  if (publishes && !facts.isOwned)
    yield denial(
      `does not own ${sql}, and so cannot publish it`,
      `Name a publication in the source's \`publication\`, or run: ALTER TABLE ${sql} OWNER TO ${user};`,
    )
  if (facts.hidesRows)
    yield {
      code: 'row-security',
      cause: `row-level security may hide rows of ${sql} from the user ${user}.`,
      fix: `Run: ALTER ROLE ${user} BYPASSRLS;`,
    }
}

function* omissionsOf(table: Subject, facts: TableFacts): Iterable<Problem> {
  const missed = facts.unlogged.filter((name) => table.takes(name))
  if (missed.length > 0)
    yield {
      code: 'generated-column',
      cause: `records of ${tableSql(table)} lack ${missed.map(quote).join(', ')}, as the log lacks such generated columns.`,
      fix: 'Leave them out of the source to end this warning.',
    }
}
