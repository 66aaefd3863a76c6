import type { Clock } from '../../model/clock.ts'
import { unreachable } from '../../model/problem.ts'
import type { Effects } from '../../runtime/stage.ts'
import type { Database, Entry, RowChange, Subject } from './database.ts'
import { OmittedValues } from './omitted-values.ts'
import type { SourceState } from './state.ts'
import type { Track } from './track.ts'
import { Transaction } from './transaction.ts'

/** Turns the entries of a database's log into messages, and moves the position. */
export class LogTaker {
  readonly #state: SourceState
  readonly #tracks: ReadonlyMap<Subject, Track>
  readonly #database: Database
  readonly #clock: Clock
  #transaction: Transaction | undefined
  /** The transaction that the log is within. After a restart it may come to others before `#transaction`. */
  #current: (Entry & { kind: 'begin' }) | undefined

  constructor(state: SourceState, tracks: readonly Track[], database: Database, clock: Clock) {
    this.#state = state
    this.#tracks = new Map(tracks.map((track) => [track.table, track]))
    this.#database = database
    this.#clock = clock
    this.#transaction = state.transaction && new Transaction(state.transaction, clock.nowMs())
  }

  get isBetweenTransactions(): boolean {
    return this.#transaction === undefined && this.#current === undefined
  }

  /** @param touched Is given the tracks whose state may have changed. */
  async take(entries: readonly Entry[], effects: Effects, touched: Set<Track>): Promise<void> {
    const values = new OmittedValues(this.#database)
    await values.prepare(
      entries.flatMap((entry) => {
        const track = entry.kind === 'change' && entry.omitted?.length ? this.#trackOf(entry) : undefined
        return track?.isFollowed ? [[track, entry as RowChange] as const] : []
      }),
    )
    this.#transaction?.resume(effects)
    for (const entry of entries) {
      if (entry.kind === 'begin') this.#current = entry
      else if (entry.kind === 'end') this.#end(entry, effects)
      else {
        const track = this.#trackOf(entry)
        touched.add(track)
        if (entry.kind === 'reread') track.requestSnapshot()
        else if (!track.isFollowed || !this.#enter(effects).isNew(track.table.stream)) continue
        else if (entry.kind === 'truncate') truncate(track)
        else if (entry.kind !== 'change') unreachable(entry)
        else if (!entry.omitted?.length) this.#change(track, entry, true, values, effects)
        else {
          const { record = null, isExact } = await values.complete(track, entry)
          this.#change(track, { ...entry, after: record }, isExact, values, effects)
        }
      }
    }
    this.#state.transaction = this.#transaction?.suspend(effects)
  }

  /** Writes some of the deletes of a TRUNCATE, as a part of its transaction. */
  async clear(track: Track, effects: Effects): Promise<void> {
    const transaction = this.#transaction as Transaction
    const gone = await track.book.sweep(effects.writes)
    transaction.resume(effects)
    for (const key of gone ?? [])
      track.outlet.send(key, { op: 'd', before: key, after: null }, transaction.occasion, effects)
    track.state.isClearing = gone !== undefined
    this.#state.transaction = transaction.suspend(effects)
  }

  /** Ends a transaction from before a restart that will not come again, as when its tables were given up. */
  abandon(effects: Effects): void {
    if (this.#current) return
    this.#transaction?.resume(effects)
    this.#close(effects)
  }

  /** A transaction counts only from its first change to a table that is followed. */
  #enter(effects: Effects): Transaction {
    const current = this.#current as Entry & { kind: 'begin' }
    if (this.#transaction?.id === current.id) return this.#transaction
    this.#close(effects)
    this.#transaction = new Transaction(current, this.#clock.nowMs())
    this.#transaction.resume(effects)
    return this.#transaction
  }

  #end({ position }: Entry & { kind: 'end' }, effects: Effects): void {
    if (this.#transaction?.id === this.#current?.id) this.#close(effects)
    this.#current = undefined
    this.#state.position = position
  }

  #close(effects: Effects): void {
    this.#transaction?.end(effects)
    this.#transaction = undefined
    this.#state.transaction = undefined
  }

  #change(track: Track, change: RowChange, isExact: boolean, values: OmittedValues, effects: Effects): void {
    const { op, key, oldKey, before, after } = change
    const { book, outlet, state } = track
    const { occasion } = this.#transaction as Transaction
    const removed = op === 'd' ? key : oldKey
    state.isTouched = true
    effects.count('received')
    if (removed !== undefined) {
      effects.writes.push(book.remove(removed))
      values.note(track, removed, undefined)
      outlet.send(removed, { op: 'd', before: before ?? removed, after: null }, occasion, effects)
    }
    if (op === 'd') return
    const exact = isExact && after !== null ? after : undefined
    effects.writes.push(book.put(key, exact !== undefined && track.keeps(exact) ? exact : undefined))
    values.note(track, key, exact)
    if (after !== null)
      outlet.send(
        key,
        removed === undefined ? { op, before, after } : { op: 'c', before: null, after },
        occasion,
        effects,
      )
  }

  #trackOf({ table }: { readonly table: Subject }): Track {
    return this.#tracks.get(table) as Track
  }
}

/** The log now tells all about the table, so a snapshot under way is done. One that waits may have other reasons. */
function truncate(track: Track): void {
  track.beginGeneration(track.state.phase === 'waiting' ? 'waiting' : 'done')
  track.state.isClearing = true
}
