import { createHash } from 'node:crypto'
import { isLarger } from '../../formats/unreadable.ts'
import type { Write } from '../../storage/store.ts'
import type { Capture } from './capture.ts'
import { type BookTables, KeyBook } from './key-book.ts'
import { Outlet } from './outlet.ts'
import type { Phase, StateRows, TableState } from './state.ts'
import type { Chosen } from './survey.ts'

/** PostgreSQL moves values out of line only in rows of about 2 kB. */
const SMALL_BYTES_MAX = 1899

/** A table that is being captured. */
export class Track {
  readonly table: Chosen
  readonly state: TableState
  readonly book: KeyBook
  readonly outlet: Outlet
  /** Rises whenever work that is under way for its snapshot becomes useless. */
  attempt = 0
  #saved: string | undefined

  constructor(table: Chosen, stored: TableState | undefined, tables: BookTables, capture: Capture) {
    this.table = table
    this.#saved = JSON.stringify(stored)
    const fresh = { basis: '', phase: 'waiting', generation: 0, rows: 0, pages: 0, tombstones: 0 } as const
    const { label, schema, name, isAtHand, identity, key, omitsValues, origin } = table
    const known = { schema, name, isAtHand, identity, key, omitsValues, origin }
    this.state = { ...fresh, ...stored, label, table: known, isGone: undefined }
    this.book = new KeyBook(tables, table.stream, this.state)
    this.outlet = new Outlet(table, capture.givens)
  }

  /** Until the snapshot that it joins with begins, the log has nothing to say of a table that the snapshot will not. */
  get isFollowed(): boolean {
    return !this.state.isJoining
  }

  /** Its stream has not been kept up with it so far. */
  join(basis: string): void {
    this.state.isJoining = true
    this.state.basis = basis
    // The transaction of a TRUNCATE may be over, and the snapshot deletes what that has left.
    this.state.isClearing = false
    this.requestSnapshot()
  }

  requestSnapshot(): void {
    this.enter('waiting')
    this.state.rows = 0
    this.state.rowsEstimate = this.table.rowsEstimate
  }

  /** From here on, every key counts as gone unless a chunk or the log names it. */
  beginGeneration(phase: Phase): void {
    this.enter(phase)
    this.state.isJoining = false
    this.state.generation++
    this.state.isTouched = false
  }

  enter(phase: Phase): void {
    this.attempt++
    this.state.phase = phase
    // The sweep of a TRUNCATE begins again, which only costs time.
    this.state.cursor = undefined
  }

  /** Whether to keep a record, for the day when the log leaves out one of its values. */
  keeps(record: string): boolean {
    return this.table.omitsValues && isLarger(record, SMALL_BYTES_MAX)
  }

  save(rows: StateRows, writes: Write[]): void {
    const text = JSON.stringify(this.state)
    if (text !== this.#saved) writes.push(rows.setTable(this.table.stream, this.state))
    this.#saved = text
  }
}

/** All that decides what a stream holds, but for the rows. */
export function basisOf({ origin, identity, key, rule }: Chosen, sourceId: string): string {
  const parts = [sourceId, origin, identity, key, rule.columns?.toSorted(), rule.without.toSorted()]
  return createHash('sha256').update(JSON.stringify(parts)).digest('base64url').slice(0, 22)
}
