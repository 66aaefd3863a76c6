import type { ConnectionSettings } from '../../../connections/settings.ts'

/** A row of any of a site's tables. In MongoDB `id` is `_id`, and is given back as `id` by `rows` and `join`. */
export interface Row {
  id: number
  parent: number | null
  n: number
  /** Text of any length. PostgreSQL stores a long one out of line, uncompressed. */
  note: string
}

/** An edit of a row that is missing does nothing, and so does one that would take a key which is in use. */
export type Edit =
  | { table: string; insert: Row }
  | { table: string; id: number; set: Partial<Omit<Row, 'id'>> }
  | { table: string; id: number; moveTo: number }
  | { table: string; delete: number }

/** A database of one test's own. It outlives a restart of its server. */
export interface Site {
  /** On it, the site's tables are at hand. */
  readonly settings: ConnectionSettings & { type: 'postgres' | 'mysql' | 'mongodb'; url: string }
  /** The name of the key in records: `id`, or `_id`. */
  readonly key: string
  create(table: string, rows?: readonly Row[]): Promise<void>
  /** One transaction. It may fail as a whole, in a deadlock or an outage. Calls may overlap. */
  transact(edits: readonly Edit[], end?: 'commit' | 'rollback'): Promise<void>
  /** Removes all rows without a delete for each. The table can be used afterwards. */
  truncate(table: string): Promise<void>
  /** In order of id. */
  rows(table: string): Promise<Row[]>
  /** The database's own join of the tables `parents` and `children`, on `parent`. Both lists are in order of id. */
  join(): Promise<(Row & { children: Row[] })[]>
  /** Also removes what sources have left on the server. */
  remove(): Promise<void>
}

/** @param serverUrl The default is the shared server. */
export type OpenSite = (serverUrl?: string) => Promise<Site>
