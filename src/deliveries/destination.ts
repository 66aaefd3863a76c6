import { MillraceError, type Problem } from '../model/problem.ts'
import type { FieldType } from '../model/stream.ts'
import type { Group } from '../runtime/groups.ts'

/** What a delivery asks of its destination. All names are those of columns, as the project spells them. */
export interface Target {
  /** Empty for a webhook without one. */
  readonly table: string
  readonly method: 'upsert' | 'insert'
  /** Empty where messages bring their own keys: then only the rows can tell. */
  readonly key: readonly string[]
  readonly variation: string
  readonly deleted: string
  /** Those of `variation` and `deleted` that Millrace adds to each row, as the stream has no such field. */
  readonly supplied: readonly string[]
  /** The types that the catalog declares, in its order, and those of the supplied columns. */
  readonly types: ReadonlyMap<string, FieldType>
  readonly onDelete: 'flag' | 'delete'
  /** With `merge`, a field that a record lacks keeps its stored value. Only on MongoDB. */
  readonly mode: 'replace' | 'merge'
}

/** Rows with the same columns mostly share one of these, so that work on it can be kept in a WeakMap. */
export interface Shape {
  /** No name comes twice. The key's come first, and `variation` and `deleted` are always among the rest. */
  readonly columns: readonly string[]
  /** At least 1 in an upsert. */
  readonly keyLength: number
}

/**
 * With `insert`, each row is appended as it is, whatever its action. With `upsert`:
 * - `put` makes the row, or replaces it if the stored variation is null or lower.
 * - `delete` applies if the stored variation is null or no higher. It sets only the variation and the flag, or
 *   with `onDelete: delete` removes the row. Its own variation may be null, which is lower than any other.
 *   A missing row is made, unless `onDelete: delete`, from those of its values that have a column.
 * - `retire` is a `delete` that never makes a row.
 */
export type Action = 'put' | 'delete' | 'retire'

export interface Row {
  readonly action: Action
  readonly shape: Shape
  /** JSON text, one for each column. A key is never null. A variation is a number, or UTC with six digits. */
  readonly values: readonly string[]
  /** The same whenever this change is sent again, and different for all others. Letters, digits, `.` and `-`. */
  readonly id: string
}

/** Moves a track's mark, provided that it is still `from`. Undefined stands for a track that has none. */
export interface Advance {
  /** Up to 255 letters, digits, `_`, `.` and `-`. Each table has its own tracks. */
  readonly track: string
  readonly from: string | undefined
  /** Up to 8,000 printable ASCII characters. */
  readonly to: string
}

export interface Parcel {
  /** At least one. In an upsert a key has at most one `put` (with `merge`, any number), and then at most one other row. */
  readonly rows: readonly Row[]
  /** Rows that later ones have replaced. They are not written, but their values tell which columns to make. */
  readonly excluded: readonly Row[]
  /** The columns that the delivery has ever filled. In a table, a `put` empties those that it lacks, and no others. */
  readonly known: readonly string[]
  /** With `insert`, if the destination has `mark`. */
  readonly advance?: Advance | undefined
}

/** What a destination dropped after it had taken it, in all the life of a track. */
export interface Losses {
  readonly count: number
  /** The last cause, and the fix. */
  readonly reason: string
}

export interface Remark extends Omit<Problem, 'place'> {
  /** Unless this is set, the delivery cannot run. */
  readonly warning?: boolean
}

/**
 * One outside system, connected on first use. Calls never overlap, but for `rehearse` and `close`. After any error other than
 * `Refused` it is closed, and a new one is opened later, so it needs no reconnecting or back-off of its own.
 */
export interface Destination {
  /** About the most JSON text that a parcel should hold. A single row may be larger. */
  readonly bytesMax: number
  /** What is wrong with the table as it stands. It makes and changes nothing. */
  inspect(): Promise<Remark[]>
  /**
   * Writes the rows, in order, and moves the mark: both or neither. An upsert, being harmless to repeat, may be
   * left half done. Unless there is a `settle`, all is durable once this resolves.
   */
  write(parcel: Parcel): Promise<void>
  /** Is shown, during a write, the puts that are likely to come next, so that it can get ahead. It never throws. */
  rehearse?(rows: readonly Row[]): void
  /** The stored variation of each row's key, as JSON text, which is `null` if there is none. Absent if it cannot tell. */
  variations?(rows: readonly Row[]): Promise<string[]>
  /**
   * The durable mark. It is called before a track's first write. Absent if the destination cannot keep one.
   * A mark is never removed, as it shuts out a writer that froze before it began.
   */
  mark?(track: string): Promise<string | undefined>
  /** Resolves once all that was written on the track is durable. */
  settle?(track: string): Promise<Losses>
  /** Never waits for the server, and never throws. A call that is under way fails. */
  close(): Promise<void>
}

/** Some row of a parcel cannot be written as it is. The delivery finds it by sending fewer. */
export class Refused extends Error {
  readonly group: Exclude<Group, 'Connectivity' | 'Discard only'>

  /** @param reason The cause and the fix, as sentences that are true of a parcel of one row. */
  constructor(group: Refused['group'], reason: string) {
    super(reason)
    this.group = group
  }
}

/** Undefined if the value cannot be written. */
export function unlessRefused<Result>(convert: () => Result): Result | undefined {
  try {
    return convert()
  } catch (error) {
    if (error instanceof Refused) return undefined
    throw error
  }
}

/** No row is at fault, and none can be written until somebody or something else acts. It is waited out. */
export class Outage extends MillraceError {
  constructor(group: Extract<Group, 'Connectivity' | 'Schema'>, cause: string, fix?: string) {
    super('unavailable', { code: group, cause, fix })
  }
}

/** Throws the first remark that keeps the delivery from running. */
export function stopAtFault(remarks: readonly Remark[]): void {
  const fault = remarks.find(({ warning }) => !warning)
  if (fault) throw new Outage('Schema', fault.cause, fault.fix)
}

/** A mark was not where an `Advance` expected it. */
export function overtaken(): Outage {
  return new Outage('Connectivity', 'the position in the destination has moved, and will be read again.')
}

/** For a row whose key the table does not suit, where the target names none. */
export function strayKey({ cause, fix }: Remark): Refused {
  return new Refused('Schema', `The record's key does not fit: ${cause} If the key is right: ${fix}`)
}
