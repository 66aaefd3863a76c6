// Pieces of queries about the system catalogs. None locks a user's table, so none waits for a migration.

/** The table and all its partitions, as `oid`, with the transaction that attached each as `attached`. */
export function treeSql(oid: string): string {
  return `(WITH RECURSIVE tree(oid, attached) AS (
      SELECT ${oid}, ''
      UNION ALL
      SELECT inhrelid, link.xmin::text FROM tree JOIN pg_inherits link ON inhparent = tree.oid
      JOIN pg_class child ON child.oid = inhrelid AND child.relispartition)
    SELECT * FROM tree)`
}

/** The names of a table's columns with these numbers, in that order. */
export function columnNamesSql(oid: string, numbers: string): string {
  return `ARRAY(SELECT attname::text FROM unnest(${numbers}) WITH ORDINALITY listed(number, place)
    JOIN pg_attribute ON attrelid = ${oid} AND attnum = number ORDER BY place)`
}

/** At most one row: the index of the replica identity or else the primary key, of the pg_class row `table`. */
export function keyIndexSql(table: string): string {
  return `(SELECT indisreplident, indimmediate,
      ${columnNamesSql('indrelid', '(indkey::int2[])[0:indnkeyatts - 1]')} AS columns
    FROM pg_index WHERE indrelid = ${table}.oid AND (indisreplident OR indisprimary)
    ORDER BY indisreplident DESC LIMIT 1)`
}

export const VERSION_SQL = `current_setting('server_version_num')::int`

/**
 * Whether the log has the column of a pg_attribute row. It has stored generated columns from PostgreSQL 18 on, if the
 * publication asks for them, as our own does.
 * @param publication The name of somebody else's publication, or null.
 */
export function isLoggedSql(publication: string): string {
  return `(attnum > 0 AND NOT attisdropped AND (attgenerated = '' OR attgenerated = 's' AND ${VERSION_SQL} >= 180000
    AND NOT EXISTS (
      SELECT FROM pg_publication p WHERE pubname = ${publication} AND to_jsonb(p) ->> 'pubgencols' <> 's')))`
}
