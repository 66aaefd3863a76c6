import { createHash } from 'node:crypto'
import type { ForeignKey, Table, TableName } from '../capture/database.ts'
import { columnNamesSql, isLoggedSql, keyIndexSql, treeSql } from './catalog-sql.ts'
import type { Server } from './server.ts'

const NAME_COLUMNS = `nspname AS schema, c.relname AS name, pg_table_is_visible(c.oid) AS "isAtHand"`
const TABLES = `pg_class c JOIN pg_namespace n
  ON n.oid = c.relnamespace AND c.relkind IN ('r', 'p') AND NOT c.relispartition`

const NAMES = `
  SELECT ${NAME_COLUMNS} FROM ${TABLES}
  WHERE nspname !~ '^pg_' AND nspname <> 'information_schema' ORDER BY 1, 2`

// A constraint with a parent is the server's copy for a partition, at either end.
const FOREIGN_KEYS = `
  SELECT DISTINCT jsonb_build_object(
    'columns', ${columnNamesSql('conrelid', 'conkey')},
    'target', jsonb_build_object('schema', home.nspname, 'name', target.relname),
    'targetColumns', ${columnNamesSql('confrelid', 'confkey')})
  FROM pg_constraint
  JOIN pg_class target ON target.oid = coalesce(pg_partition_root(confrelid), confrelid)
  JOIN pg_namespace home ON home.oid = target.relnamespace
  WHERE conrelid = ANY (parts.oids) AND contype = 'f' AND conparentid = 0 ORDER BY 1`

// A key by which the log cannot name rows counts as none, so that a pattern passes over such a table.
const DESCRIBE = `
  SELECT ${NAME_COLUMNS}, c.oid::int8, current_database() AS database, coalesce(key.columns, '{}') AS key,
    parts.storage, parts."isFull", parts."rowsEstimate", ARRAY(${FOREIGN_KEYS}) AS "foreignKeys",
    ARRAY(SELECT json_build_object('name', attname, 'typeOid', atttypid::int8) FROM pg_attribute
      WHERE attrelid = c.oid AND ${isLoggedSql('$3')} ORDER BY attnum) AS columns
  FROM unnest($1::text[], $2::text[]) WITH ORDINALITY wanted(schema, name, place)
  JOIN (${TABLES}) ON nspname = wanted.schema AND c.relname = wanted.name
  LEFT JOIN LATERAL ${keyIndexSql('c')} key ON key.indimmediate AND c.relpersistence = 'p' AND c.relreplident <> 'n'
  CROSS JOIN LATERAL (
    SELECT array_agg(oid) AS oids, bool_and(relreplident = 'f') AS "isFull",
      string_agg(concat_ws('.', oid, relfilenode, attached), ' ' ORDER BY oid) FILTER (WHERE relispartition) AS storage,
      sum(reltuples::int8) FILTER (WHERE relkind = 'r' AND reltuples > 0) AS "rowsEstimate"
    FROM ${treeSql('c.oid')} tree JOIN pg_class USING (oid)) parts
  ORDER BY wanted.place`

interface TableRow extends TableName {
  readonly oid: number
  readonly database: string
  readonly key: string[]
  /** Changes when a partition is attached, detached, dropped or truncated, none of which the log tells. */
  readonly storage: string | null
  readonly isFull: boolean
  readonly rowsEstimate: number | null
  readonly foreignKeys: ForeignKey[]
  readonly columns: { name: string; typeOid: number }[]
}

export function listTables({ catalog }: Server): Promise<TableName[]> {
  return catalog.select(NAMES)
}

export async function describeTables(
  { catalog, types, capturer }: Server,
  names: readonly TableName[],
): Promise<Table[]> {
  const rows = await catalog.select<TableRow>(
    DESCRIBE,
    names.map(({ schema }) => schema),
    names.map(({ name }) => name),
    capturer.publication,
  )
  await types.load(rows.flatMap(({ columns }) => columns.map(({ typeOid }) => typeOid)))
  return rows.map((row) => ({
    schema: row.schema,
    name: row.name,
    isAtHand: row.isAtHand,
    identity: identityOf(row),
    key: row.key,
    columns: row.columns.map(({ name, typeOid }) => ({ name, type: types.get(typeOid).field })),
    foreignKeys: row.foreignKeys,
    rowsEstimate: row.rowsEstimate ?? undefined,
    omitsValues: !row.isFull,
    origin: { db: row.database, schema: row.schema, table: row.name },
  }))
}

/** A key column of a new type may give every row a new key, and the log has none of that. */
function identityOf({ oid, key, columns, storage }: TableRow): string {
  const keyTypes = key.map((name) => columns.find((column) => column.name === name)?.typeOid)
  return `${oid}:${createHash('sha256').update(`${keyTypes} ${storage}`).digest('hex').slice(0, 16)}`
}
