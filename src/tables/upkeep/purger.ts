import { doubleQuote } from '../../model/double-quote.ts'
import type { Table } from '../catalog/table.ts'
import { unlocked } from '../catalog/unlocked.ts'
import type { Engine } from '../engine.ts'
import { cutoffOf } from './cutoff.ts'

/** One transaction holds up every publisher, so it removes this many records, or not much more than these bytes. */
const RECORDS_MAX = 1000
const BYTES_MAX = 8 * 2 ** 20

/** The id up to which a table's records may go. */
export type Releaser = (table: Table) => Promise<number>

/** Retention: the one way by which records leave a table. */
export class Purger {
  readonly #engine: Engine
  readonly #released: Releaser
  /** The cutoff before which a table is known to have nothing. */
  readonly #cleared = new WeakMap<Table, string>()

  constructor(engine: Engine, released: Releaser) {
    this.#engine = engine
    this.#released = released
  }

  /** Removes some of a table's expired records, and says whether there may be more to remove now. */
  async purge(table: Table): Promise<boolean> {
    const { file, options } = this.#engine
    if (table.retention === 'forever') return false
    const cutoff = cutoffOf(table.retention, options.clock.nowMs())
    if (this.#cleared.get(table) === cutoff || !this.#isCurrent(table)) return false
    const expired = this.#expired(table, cutoff)
    if (expired.length === 0) {
      this.#cleared.set(table, cutoff)
      return false
    }
    const released = await this.#released(table)
    const ids = expired.filter((id) => id <= released)
    if (ids.length === 0) return false
    // Its retention may have been made longer meanwhile.
    await file.write(() => this.#isCurrent(table) && this.#remove(table, ids))
    return true
  }

  #isCurrent(table: Table): boolean {
    return this.#engine.catalog.byId(table.id) === table
  }

  #expired(table: Table, cutoff: string): number[] {
    const sql = `SELECT id, ifnull(octet_length(source_payload), 0) FROM ${doubleQuote(table.name)}
      WHERE create_ts < ? ORDER BY create_ts LIMIT ${RECORDS_MAX}`
    const ids: number[] = []
    let bytes = 0
    for (const [id, size] of this.#engine.file.database.prepare(sql).all(cutoff) as [number, number][]) {
      ids.push(id)
      bytes += size
      if (bytes > BYTES_MAX) break
    }
    return ids
  }

  #remove({ id, name }: Table, ids: readonly number[]): void {
    const { database } = this.#engine.file
    const list = JSON.stringify(ids)
    const listed = 'IN (SELECT value FROM json_each(?))'
    const removal = database.prepare(`DELETE FROM ${doubleQuote(name)} WHERE id ${listed} RETURNING error`)
    const flags = unlocked(database, 'retention', () => removal.all(list))
    this.#engine.traces.forget(id, ids)
    const errors = flags.filter(([error]) => error).length
    const tally =
      'UPDATE _tallies SET records = max(0, records - ?), errors = max(0, errors - ?) WHERE table_id = ?'
    database.run(tally, flags.length, errors, id)
  }
}
