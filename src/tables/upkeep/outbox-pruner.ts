import { doubleQuote } from '../../model/double-quote.ts'
import type { Engine } from '../engine.ts'
import { isServed } from '../mqtt/presence.ts'

const ENTRIES_MAX = 2000

/** While no broker empties the outbox, removes from it what no subscriber would ever be sent. */
export class OutboxPruner {
  readonly #engine: Engine
  #afterId = 0

  constructor(engine: Engine) {
    this.#engine = engine
  }

  /** Looks at some entries, and says whether there are more. */
  async prune(): Promise<boolean> {
    const { file, options } = this.#engine
    const sql = `SELECT id, table_id FROM _outbox WHERE id > ? ORDER BY id LIMIT ${ENTRIES_MAX}`
    const entries = file.database.all<[number, number]>(sql, this.#afterId)
    const [lastId] = entries.at(-1) ?? []
    if (lastId === undefined || isServed(options)) return false
    // A broker that starts meanwhile has no subscriber from before these entries, but for those that are stored.
    await file.write(() => {
      for (const tableId of new Set(entries.map(([, id]) => id))) this.#remove(tableId, lastId)
    })
    this.#afterId = lastId
    return true
  }

  #remove(tableId: number, lastId: number): void {
    const { file, catalog } = this.#engine
    const table = catalog.byId(tableId)
    const isWanted = table
      ? `EXISTS (SELECT 1 FROM ${doubleQuote(table.name)} r WHERE r.id = _outbox.record_id
           AND (r.mqtt_retain OR EXISTS (SELECT 1 FROM _subscriptions)))`
      : 'FALSE'
    file.database
      .prepare(`DELETE FROM _outbox WHERE id > ? AND id <= ? AND table_id = ? AND NOT ${isWanted}`)
      .run(this.#afterId, lastId, tableId)
  }
}
