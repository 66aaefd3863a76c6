import { doubleQuote } from '../../model/double-quote.ts'
import type { Engine } from '../engine.ts'
import type { RegisterName } from '../records/register.ts'

const ENTRIES_MAX = 200
/** A client that has published nothing is still listed for this long after it left. */
const CLIENT_KEEP_MS = 7 * 86_400_000

/** Removes the topics and clients that no record refers to any more. */
export class Pruner {
  readonly #engine: Engine
  readonly #register: RegisterName
  #afterId = 0

  constructor(engine: Engine, register: RegisterName) {
    this.#engine = engine
    this.#register = register
  }

  /** Looks at some entries, and says whether there are more. After the last, it begins again. */
  async prune(): Promise<boolean> {
    const { file, appender } = this.#engine
    const sql = `SELECT id FROM ${this.#register} WHERE id > ? ORDER BY id LIMIT ${ENTRIES_MAX}`
    const ids = file.database.all<[number]>(sql, this.#afterId).flat()
    const unused = ids.filter((id) => this.#isUnused(id))
    if (unused.length > 0) {
      await file.write(() => {
        for (const id of unused) if (this.#isUnused(id)) this.#remove(id)
        appender.topics.forget()
        appender.clients.forget()
      })
    }
    this.#afterId = ids.at(-1) ?? 0
    return ids.length > 0
  }

  #isUnused(id: number): boolean {
    const { file, catalog } = this.#engine
    const sql = 'SELECT table_id FROM _mentions WHERE register = ? AND entry_id = ?'
    const isMentioned = file.database.all<[number]>(sql, this.#register, id).some(([tableId]) => {
      const table = catalog.byId(tableId)
      const probe = table && `SELECT 1 FROM ${doubleQuote(table.name)} WHERE ${this.#register}_id = ? LIMIT 1`
      return probe && file.database.prepare(probe).all(id).length > 0
    })
    return !isMentioned && (this.#register === 'mqtt_topic' || this.#isLongGone(id))
  }

  #isLongGone(id: number): boolean {
    const { file, options } = this.#engine
    const sql = 'SELECT NOT connected AND ifnull(disconnect_ts, create_ts) < ? FROM mqtt_client WHERE id = ?'
    return file.database.value(sql, new Date(options.clock.nowMs() - CLIENT_KEEP_MS).toISOString(), id) === 1
  }

  #remove(id: number): void {
    const { database } = this.#engine.file
    database.run('DELETE FROM _mentions WHERE register = ? AND entry_id = ?', this.#register, id)
    database.run(`DELETE FROM ${this.#register} WHERE id = ?`, id)
  }
}
