import { messageOf } from '../../model/problem.ts'
import { Bell } from '../../runtime/bell.ts'
import { breathe } from '../../runtime/breathe.ts'
import type { Residence, Resident } from '../../runtime/resident.ts'
import type { Surroundings } from '../../runtime/stage.ts'
import { type Tables, tablesOf } from '../tables.ts'
import type { Chores } from './chores.ts'

const REST_MS = 1000
const RETRY_MS = 10_000

export const upkeep: Resident = {
  name: 'tables',
  kind: 'upkeep',
  async start(surroundings) {
    const tables = tablesOf(surroundings)
    // Now, so that a table that does not fit its declaration stops the start.
    await tables.ownEngine()
    return new Upkeep(tables, surroundings)
  },
}

/** Does the tables' chores, for as long as `run` lasts. A project that has no tables costs it one look a second. */
class Upkeep implements Residence {
  readonly #tables: Tables
  readonly #surroundings: Surroundings
  readonly #stopping = new AbortController()
  readonly #rounds: Bell
  readonly #ended: Promise<void>
  #chores: Chores | undefined

  constructor(tables: Tables, surroundings: Surroundings) {
    this.#tables = tables
    this.#surroundings = surroundings
    this.#rounds = new Bell(surroundings.clock)
    this.#ended = this.#run(this.#stopping.signal)
  }

  /** What falls due later does not hold it. */
  idle(signal: AbortSignal | undefined): Promise<void> {
    return this.#rounds.wait(0, signal)
  }

  async close(): Promise<void> {
    this.#stopping.abort()
    await this.#ended
  }

  async #run(signal: AbortSignal): Promise<void> {
    const { logger } = this.#surroundings
    while (!signal.aborted) {
      let restMs = REST_MS
      try {
        this.#chores ??= await this.#open()
        while (!signal.aborted && (await this.#chores?.step())) await breathe()
      } catch (error) {
        logger.error(
          { err: error },
          `the upkeep of the tables failed and will be retried: ${messageOf(error)}`,
        )
        restMs = RETRY_MS
      }
      this.#rounds.ring()
      await this.#rounds.wait(this.#rounds.rings, signal, restMs)
    }
  }

  async #open(): Promise<Chores | undefined> {
    const engine = await this.#tables.ownEngine()
    return engine && new (await import('./chores.ts')).Chores(engine, this.#tables.runtime.storage)
  }
}
