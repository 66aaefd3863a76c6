import { BUFFER_BYTES, type Entry, type Subject, sizeOf } from '../../capture/database.ts'
import type { Place } from '../position.ts'

/**
 * What one transaction has done to the subjects. The binlog may hold rows that are then rolled back, so they are held
 * until its end. If they are too many they are let go, and the tables are read again should that prove wrong.
 */
export class Transaction {
  readonly start: Place
  readonly timeMs: number
  /** It has a commit of its own. Without one, it ends with its first statement. */
  isExplicit = false
  /** Whether it is committed is told by a later transaction. */
  isXa = false
  /** Of the entries that it holds. */
  bytes = 0
  #held: Entry[] = []
  #releasedCount = 0
  #hasBegun = false
  readonly #touched = new Set<Subject>()
  readonly #doubted = new Set<Subject>()
  /** How many entries came before each. */
  readonly #savepoints = new Map<string, number>()

  constructor(start: Place, timeMs: number) {
    this.start = start
    this.timeMs = timeMs
  }

  get isFull(): boolean {
    return this.bytes > BUFFER_BYTES
  }

  add(entry: Entry & { table: Subject }): void {
    this.#touched.add(entry.table)
    this.#held.push(entry)
    this.bytes += sizeOf(entry)
  }

  /** The table will be read again. */
  doubt(table: Subject): void {
    this.#doubted.add(table)
  }

  /** Drops what it holds, and has every table that it touched read again. */
  discard(): void {
    for (const table of this.#touched) this.doubt(table)
    this.#releasedCount += this.#held.length
    this.#held = []
    this.bytes = 0
  }

  savepoint(name: string): void {
    this.#savepoints.set(name, this.#releasedCount + this.#held.length)
  }

  /** A savepoint that was set before anything was done is not logged. */
  rollBackTo(name: string): void {
    const kept = (this.#savepoints.get(name) ?? 0) - this.#releasedCount
    if (kept < 0) for (const table of this.#touched) this.doubt(table)
    for (const entry of this.#held.splice(Math.max(0, kept))) this.bytes -= sizeOf(entry)
  }

  /** Takes over the work of the prepared transaction that this one commits. */
  adopt(prepared: Transaction): void {
    this.#held = prepared.#held
    for (const table of prepared.#doubted) this.doubt(table)
  }

  /** Hands over what it holds, after its `begin` the first time. */
  release(): Entry[] {
    const entries = this.#held
    this.#releasedCount += entries.length
    this.#held = []
    this.bytes = 0
    if (this.#hasBegun || entries.length === 0) return entries
    this.#hasBegun = true
    return [{ kind: 'begin', id: `${this.start.file}:${this.start.offset}`, timeMs: this.timeMs }, ...entries]
  }

  /** The last of its entries, but for the `end`. */
  finish(): Entry[] {
    for (const table of this.#doubted) this.#held.push({ kind: 'reread', table })
    return this.release()
  }
}
