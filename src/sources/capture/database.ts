// What capture needs of a database. An adapter reads its server's catalog, tables and log, and turns values into
// JSON. Snapshots, transactions, crashes, TRUNCATE and retries are handled once, above it.
//
// Every failure that a user can meet is a `MillraceError` that holds no secret. Its kind is `unavailable` if waiting
// may end it, and `failed` if somebody must act. After any failure the adapter is closed, and a new one is opened.

import type { JsonObject } from '../../model/json.ts'
import { MillraceError, type Problem } from '../../model/problem.ts'
import type { FieldType } from '../../model/stream.ts'

/** A place in the server's log, between two transactions. Only the adapter can read it. It is stored. */
export type LogPosition = string

export interface TableName {
  /** Empty in MongoDB. In MySQL it is the database. */
  readonly schema: string
  readonly name: string
  /** The name alone finds it: it is on the search path, or in the database of the connection. */
  readonly isAtHand: boolean
}

export interface ForeignKey {
  readonly columns: readonly string[]
  readonly target: Pick<TableName, 'schema' | 'name'>
  readonly targetColumns: readonly string[]
}

export interface Column {
  readonly name: string
  /** Undefined if its values have no one type. */
  readonly type: FieldType | undefined
}

/** A table or a collection. A partitioned table is one. */
export interface Table extends TableName {
  /** Changes when the table is made anew, where the log does not tell of that. The table is then read again. */
  readonly identity: string
  /** Empty if it has none, and then it is never followed or read. */
  readonly key: readonly string[]
  /** Those that records have, in their order. */
  readonly columns: readonly Column[]
  readonly foreignKeys: readonly ForeignKey[]
  /** From the server's statistics. */
  readonly rowsEstimate: number | undefined
  /** The log may leave out the large values that an update did not change. */
  readonly omitsValues: boolean
  /** What a message's `source` says of it, such as `db` and `table`. */
  readonly origin: JsonObject
}

/** A table as a source captures it. The adapter hands back the very objects that it was given. */
export interface Subject extends Table {
  /** Whether records show a column, also one that is added later. True for those of the key. */
  takes(column: string): boolean
}

/** Something that keeps capture from working. Its fix gives the statement or the setting that mends it. */
export interface Remark extends Problem {
  /** Undefined if it is about the server or the user. */
  readonly table?: Subject | undefined
  readonly warning?: boolean | undefined
}

/**
 * Keys and records are compact JSON objects, and a key has the fields of `Table.key` in that order. A row gives the
 * same text, to the character, from the log, from `read` and from `lookUp`.
 */
export interface RowChange {
  readonly kind: 'change'
  readonly table: Subject
  readonly op: 'c' | 'u' | 'd'
  readonly key: string
  /** Only for an update whose key had another text before. */
  readonly oldKey?: string | undefined
  /** Null unless the log has the whole of the old row. */
  readonly before: string | null
  /** Null in a delete. */
  readonly after: string | null
  /** The fields of `after` that hold null in place of a value which the log left out. */
  readonly omitted?: readonly string[] | undefined
}

/**
 * The log is a series of transactions in the order of their commits: `begin`, what it did to the subjects, `end`.
 * An `end` may also stand alone, and then only moves the position. Following from one position twice gives each
 * table's entries of the first transaction in the same order.
 */
export type Entry =
  /** The id is the same whenever the transaction is read, and no other transaction near it has that id. */
  | { readonly kind: 'begin'; readonly id: string; readonly timeMs: number }
  | RowChange
  /** Every row is gone. */
  | { readonly kind: 'truncate'; readonly table: Subject }
  /** Its rows have changed in a way that the log does not spell out. It may also stand between transactions. */
  | { readonly kind: 'reread'; readonly table: Subject }
  | { readonly kind: 'end'; readonly position: LogPosition }

export interface FollowRequest {
  readonly tables: readonly Subject[]
  /** Undefined begins now, and replaces whatever the server has kept for this source. */
  readonly from: LogPosition | undefined
  /** Is called when `take` has more to give, or a failure to throw. */
  readonly wake: () => void
}

/** How much of the log a follower holds before it stops reading from the server. */
export const BUFFER_BYTES = 4 * 2 ** 20
/** What an entry takes in memory besides its texts. */
const ENTRY_BYTES = 100

/** What an entry counts for against `BUFFER_BYTES`. */
export function sizeOf(entry: Entry): number {
  if (entry.kind !== 'change') return ENTRY_BYTES
  return ENTRY_BYTES + entry.key.length + (entry.before?.length ?? 0) + (entry.after?.length ?? 0)
}

export interface Follower {
  /** `from`, or where the log ended if there was none. */
  readonly start: LogPosition
  /**
   * All that has arrived since the last call, which may end within a transaction. While the subjects are quiet and
   * the server is not, the position still moves. Throws once the connection is lost, or has gone silent.
   */
  take(): Entry[]
  /** Lets the server forget what lies before this. It is told of no other position. */
  confirm(position: LogPosition): void
  /** Sends what `confirm` was last given, if it can do so at once. Never rejects. */
  close(): Promise<void>
}

export interface ChunkRequest {
  /** The `next` of the chunk before, or undefined for the first. */
  readonly after: string | undefined
  readonly rowsMax: number
  /** A chunk ends soon after its records pass this length. */
  readonly lengthMax: number
}

export interface Chunk {
  readonly keys: readonly string[]
  /** One for each key. */
  readonly records: readonly string[]
  /** Where the next chunk begins. It is stored. Undefined after the last row. */
  readonly next: string | undefined
  /** No transaction that the chunk has seen ends later. The follower soon reaches it, even on an idle server. */
  readonly asOf: LogPosition
}

/** It connects at its first call. Calls may overlap. */
export interface Database {
  /** All that could be captured: no views, no partitions and nothing of the system's. */
  names(): Promise<TableName[]>
  /** Leaves out those that are gone. */
  describe(names: readonly TableName[]): Promise<Table[]>
  /** Tests the server's settings, the user's privileges and these tables, keyless ones too. It changes nothing. */
  check(tables: readonly Subject[]): Promise<Remark[]>
  /**
   * Sets up what the server needs, and follows its log. Of a table that is new among `tables`, the follower gets the
   * whole of every transaction that commits after this has resolved. This or `take` throws `PositionLost`.
   * Where the log tells of a table's end, `tables` may have one that is gone, and `read` then gives no rows of it.
   */
  follow(request: FollowRequest): Promise<Follower>
  /** After every transaction that has committed. The follower soon reaches it, even on an idle server. */
  now(): Promise<LogPosition>
  hasReached(position: LogPosition, target: LogPosition): boolean
  /**
   * The next rows by key, from a short read that blocks no writer. The first chunk of a table must see every
   * transaction that the follower has given before the call, though a server may log a commit before it shows it.
   */
  read(table: Subject, request: ChunkRequest): Promise<Chunk>
  /** Only where tables have `omitsValues`: each key's record now, if any. Like `read`, it sees all that was given. */
  lookUp?(table: Subject, keys: readonly string[]): Promise<(string | undefined)[]>
  /** What the server's log holds for a source at this position. */
  backlog(position: LogPosition): Promise<Backlog>
  /** Removes what `follow` set up on the server, also while it is in use, and names what it removed. */
  detach(): Promise<string[]>
  /** Fails the calls under way. Never rejects. */
  close(): Promise<void>
}

export interface Backlog {
  /** The log that the server keeps for the source, or that the source has yet to read. Undefined if it is unknown. */
  readonly bytes: number | undefined
  /** Set if the server plainly no longer has all that follows the position. */
  readonly isLost?: boolean
  readonly warnings: readonly Problem[]
}

/** Who opens a database. */
export interface Capturer {
  /** The name of the source. */
  readonly name: string
  /** Eight hex digits that tell it from sources of that name in other projects. Undefined before it has run. */
  readonly id: string | undefined
  /** Only for PostgreSQL: a publication that somebody else has made, and that is never changed. */
  readonly publication?: string | undefined
  /** Several workers take turns at it, so a frozen one may still hold its place on the server. */
  readonly isShared: boolean
}

/** The server no longer has all that follows the position, or is another server. */
export class PositionLost extends MillraceError {
  /** @param cause Such as `the replication slot "…" is gone.` The remedy is added by the caller. */
  constructor(cause: string) {
    super('failed', { code: 'position-lost', cause })
  }
}
