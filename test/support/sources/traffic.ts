import { setTimeout as sleep } from 'node:timers/promises'
import { expect } from 'vitest'
import { Dice } from '../../../src/model/testing/dice.ts'
import type { Site } from '../../../src/sources/capture/testing/site.ts'
import { rowOf, rowsUpTo, TABLES, Workload } from '../../../src/sources/capture/testing/workload.ts'

/** `SOURCE_SEED=7 npm run test:services -- sources-` tries other histories and moments. */
export const SEED = Number(process.env.SOURCE_SEED ?? 1)

export const COUNTERS = 'counters'
export const COUNTER_ROWS = 60
const PARENTS = 20
const QUIET_ROWS = 12
const WRITERS = 2
/** Leaves the machine to the workers. */
const PAUSE_MS = 20

export interface Tick {
  readonly n: number
  readonly ids: readonly number[]
}

/**
 * Concurrent random transactions, and beside them one writer of counters. Its ticks come one after another, so the
 * history of each counter is known. Every third counter never changes, so each chunk has a row for the snapshot.
 */
export class Traffic {
  /** Those that are known to have committed. One that failed in an outage may have too. */
  readonly ticks: Tick[] = []
  readonly #site: Site
  readonly #workload: Workload
  readonly #dice = new Dice(~SEED)
  #n = 0
  #isOn = false
  #writers: Promise<void>[] = []

  constructor(site: Site) {
    this.#site = site
    this.#workload = new Workload(site, new Dice(SEED), PARENTS)
  }

  async seed(): Promise<void> {
    await this.#workload.seed()
    // A snapshot gives no row that the log has touched, and in time the workload touches all of its own.
    const quiet = Array.from({ length: QUIET_ROWS }, (_, at) => rowOf(500 + at, { parent: at + 1 }))
    await this.#site.transact(TABLES.flatMap((table) => quiet.map((insert) => ({ table, insert }))))
    await this.#site.create(COUNTERS, rowsUpTo(COUNTER_ROWS))
  }

  start(): void {
    const repeat = async (write: () => Promise<unknown>): Promise<void> => {
      while (this.#isOn) await write().then(() => sleep(PAUSE_MS))
    }
    this.#isOn = true
    this.#writers = Array.from({ length: WRITERS }, () => repeat(() => this.#workload.transact()))
    this.#writers.push(repeat(() => this.#tick().catch(() => {})))
  }

  /** Waits until this many more ticks, and as many random transactions, have committed. */
  async advance(count: number): Promise<void> {
    const [ticks, others] = [this.ticks.length, this.#workload.committed]
    await expect
      .poll(() => Math.min(this.ticks.length - ticks, this.#workload.committed - others), { interval: 10 })
      .toBeGreaterThanOrEqual(count)
  }

  async stop(): Promise<void> {
    this.#isOn = false
    await Promise.all(this.#writers)
  }

  /** Stops, and gives a tick that comes after all other transactions. */
  async finish(): Promise<Tick> {
    await this.stop()
    await this.#tick()
    return this.ticks.at(-1) as Tick
  }

  async #tick(): Promise<void> {
    const n = ++this.#n
    const busy = rowsUpTo(COUNTER_ROWS).flatMap(({ id }) => (id % 3 === 0 ? [] : id))
    const ids = this.#dice.shuffled(busy).slice(0, 4)
    await this.#site.transact(ids.map((id) => ({ table: COUNTERS, id, set: { n } })))
    this.ticks.push({ n, ids })
  }
}
