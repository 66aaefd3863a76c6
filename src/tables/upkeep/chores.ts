import { breathe } from '../../runtime/breathe.ts'
import type { Storage } from '../../storage/storage.ts'
import { REGISTERS } from '../catalog/names.ts'
import type { Table } from '../catalog/table.ts'
import type { Engine } from '../engine.ts'
import { Position } from '../forward/position.ts'
import { OutboxPruner } from './outbox-pruner.ts'
import { Pruner } from './pruner.ts'
import { Purger } from './purger.ts'

const PRUNE_EVERY_MS = 3_600_000

/** The work that tables need besides taking records. */
export class Chores {
  readonly #engine: Engine
  readonly #storage: Pick<Storage, 'store' | 'flush'>
  readonly #purger: Purger
  #pruners: (Pruner | OutboxPruner)[] = []
  #pruneDueMs = Number.NEGATIVE_INFINITY

  constructor(engine: Engine, storage: Pick<Storage, 'store' | 'flush'>) {
    this.#engine = engine
    this.#storage = storage
    this.#purger = new Purger(engine, (table) => this.#released(table))
  }

  /** Does a bounded piece of each, and says whether more is due. */
  async step(): Promise<boolean> {
    let hasPurged = false
    for (const table of this.#engine.catalog.tables) {
      if (await this.#purger.purge(table)) hasPurged = true
      await breathe()
    }
    const hasWorked = await this.#engine.jobs.step()
    return hasPurged || hasWorked || this.#prune()
  }

  async #prune(): Promise<boolean> {
    const nowMs = this.#engine.options.clock.monotonicMs()
    if (nowMs >= this.#pruneDueMs) {
      this.#pruners = [
        ...REGISTERS.map((register) => new Pruner(this.#engine, register)),
        new OutboxPruner(this.#engine),
      ]
      this.#pruneDueMs = nowMs + PRUNE_EVERY_MS
    }
    if (!(await this.#pruners[0]?.prune())) this.#pruners.shift()
    return this.#pruners.length > 0
  }

  /** A record stays until it is on its stream for good. While the store is away, that cannot be known. */
  async #released(table: Table): Promise<number> {
    if (table.declaration?.to === undefined) return Number.POSITIVE_INFINITY
    try {
      const forwarded = await new Position(this.#storage.store, this.#engine.file, table).get()
      await this.#storage.flush()
      return forwarded
    } catch {
      return 0
    }
  }
}
