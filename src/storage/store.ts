import type { Path } from '../model/json.ts'
import type { Message } from '../model/message.ts'

// Keys and terms hold no NUL and nothing from U+D800 up (codes, from model/code.ts, qualify).
// Within that range every adapter sorts them as JavaScript's `<` does.
// A value is any well-formed text. So is a row's `meta`, but for NUL.

/** The first key or term that sorts after this one. */
export function justAfter(text: string): string {
  return `${text}\x01`
}

/** A row's entries in one index: none, one, or (in a `multi` index) a list without repeats. */
export type Terms = null | string | readonly string[]

export interface Row {
  readonly key: string
  readonly value: string
  /** A short note on the row, which can be read without the value. */
  readonly meta: string
  /** One entry for each of the table's indexes. */
  readonly terms: readonly Terms[]
}

/**
 * How a store that other programs can read shows a table to them. The table's keys are key codes
 * (model/key.ts), and each value is a JSON object or empty.
 */
export interface Exposure {
  /** The name that they know it by. It passes to a new table, unless that has a lower rank than its holder. */
  readonly name: string
  readonly rank?: number
  /** Their indexes on the value, each with one field or more. */
  readonly valueIndexes: readonly (readonly Path[])[]
  /** The names of the lists of links that a row may have. */
  readonly links: readonly string[]
  /** No reader is expected, so their indexes are not made, and a row may be replaced where it could be changed. */
  readonly unread?: boolean
}

/** Lists of other tables' keys, by name. Null stands for a list that is left out as too long. */
export type LinkLists = ReadonlyMap<string, readonly string[] | null>

/** Replaces all lists of a row of an exposed table, if the row exists. A `Put` leaves them alone. */
export interface Relink {
  readonly table: Table
  readonly key: string
  readonly lists: LinkLists
}

export interface TableSpec {
  readonly name: string
  readonly exposure?: Exposure | undefined
  /** Fixed when the table is made. To change them, make another table. */
  readonly indexes?: readonly { readonly multi: boolean }[]
}

/** From `from`, and up to but not including `to`. */
export interface TermRange {
  readonly from: string
  readonly to: string
  /** Among the rows whose term is `from`, only those with a later key. */
  readonly afterKey?: string
}

/** One term, or a range of them. Plain data, so that a look-up in progress can be stored. */
export type Probe = string | TermRange

export interface Found {
  /** In order of term, then of key. A row comes once for each of its terms that matches. */
  readonly rows: readonly Row[]
  /** Finds the rest. Undefined once there is no more. */
  readonly next?: Probe | undefined
}

export interface KeyRange {
  readonly after?: string | undefined
  readonly before?: string | undefined
  readonly rowsMax: number
}

/** Reads committed rows. Each call takes a whole batch, and is one round trip to a remote store. */
export interface Table {
  readonly name: string
  get(keys: readonly string[]): Promise<(Row | undefined)[]>
  /** Like `get`, but large rows may cut it short: it answers for the first of the keys, at least one. */
  getPage(keys: readonly string[]): Promise<(Row | undefined)[]>
  getMeta(keys: readonly string[]): Promise<(string | undefined)[]>
  /** Rows in key order. Large rows may cut a page short: only an empty page is the end. */
  scan(range: KeyRange): Promise<Row[]>
  /** Like `scan`, without reading the rows. */
  keys(range: KeyRange): Promise<string[]>
  /**
   * Looks up each probe in an index, to at most `rowsMax` rows each. To bound its memory the store may
   * stop early, so that later probes come back with no rows and a `next`; the first always makes progress.
   */
  find(index: number, probes: readonly Probe[], rowsMax: number): Promise<Found[]>
  /** How many rows have each of these terms. */
  count(index: number, terms: readonly string[]): Promise<number[]>
  /** Only on a store that other programs can read. Undefined for a row that is missing or has had no `Relink`. */
  getLinks?(keys: readonly string[]): Promise<(LinkLists | undefined)[]>
}

export interface Put {
  readonly table: Table
  readonly key: string
  /**
   * A message of the same commit stands for its payload, which lets an adapter keep the text once.
   * Retention then keeps the newest message of each key of that stream, and the row must refer to that one.
   */
  readonly value: string | Message
  readonly meta?: string
  readonly terms?: readonly Terms[]
}

export interface Delete {
  readonly table: Table
  readonly key: string
  readonly value: null
}

export type Write = Put | Delete

/** Keyed state with secondary indexes. It is written through `Storage.commit`. */
export interface Store {
  /** Opens a table, and makes it if it is missing. */
  table(spec: TableSpec): Promise<Table>
  /** The names of all tables. */
  tables(): Promise<string[]>
  /** Removes a table with its rows, if it exists. */
  drop(name: string): Promise<void>
}
