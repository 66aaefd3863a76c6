import type { Qos } from '../../../mqtt/message.ts'
import type { Entry, MessageEntry } from '../../../mqtt/store.ts'
import { type Database, LIMIT } from '../../../storage/sqlite/database.ts'
import { REF_COLUMNS, type RefCells, refCells, refOf, type StoredRef } from './ref.ts'

export const ENTRY_COLUMNS = `sequence, qos, retain, subscription_ids, ${REF_COLUMNS}`

export type EntryCells = [
  sequence: number,
  qos: Qos,
  retain: number,
  subscriptionIds: string | null,
  ...RefCells,
]

export function entryCells({ sequence, qos, retain, subscriptionIds, record }: MessageEntry): EntryCells {
  return [sequence, qos, Number(retain), subscriptionIds.join() || null, ...refCells(record)]
}

export function entryOf([sequence, qos, retain, ids, ...ref]: EntryCells): MessageEntry {
  const subscriptionIds = ids === null ? [] : ids.split(',').map(Number)
  return { sequence, qos, retain: retain === 1, subscriptionIds, record: refOf(ref) }
}

export type Place = readonly [queue: number, sequence: number]

/** What waits for subscribers. An entry refers to its record, and holds no payload. */
export class QueueRows {
  readonly #database: Database

  constructor(database: Database) {
    this.#database = database
  }

  put(queue: number, entry: Entry): void {
    if ('record' in entry) {
      const sql = `INSERT OR REPLACE INTO _entries (queue, ${ENTRY_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`
      this.#database.run(sql, queue, ...entryCells(entry))
    } else {
      const sql = 'INSERT OR REPLACE INTO _entries (queue, sequence, topic, after_topic) VALUES (?, ?, ?, ?)'
      this.#database.run(sql, queue, entry.sequence, entry.filter, entry.afterTopic)
    }
  }

  remove(queue: number, sequence: number): void {
    this.#database.run('DELETE FROM _entries WHERE queue = ? AND sequence = ?', queue, sequence)
  }

  /** Removes the first entries of a queue, and says how many. */
  shorten(queue: number, countMax: number): number {
    const sql = `DELETE FROM _entries WHERE queue = ?1
      AND sequence IN (SELECT sequence FROM _entries WHERE queue = ?1 ORDER BY sequence ${LIMIT})`
    return Number(this.#database.statement(sql).run(queue, countMax).changes)
  }

  page(queue: number, afterSequence: number, countMax: number): Entry[] {
    const sql = `SELECT after_topic, ${ENTRY_COLUMNS} FROM _entries
      WHERE queue = ? AND sequence > ? ORDER BY sequence ${LIMIT}`
    return this.#database
      .all<[string | null, ...EntryCells]>(sql, queue, afterSequence, countMax)
      .map(([afterTopic, ...cells]) =>
        afterTopic === null ? entryOf(cells) : { sequence: cells[0], filter: cells[6] as string, afterTopic },
      )
  }

  /** The next entries of all queues that refer to records. */
  references(after: Place, countMax: number): { place: Place; ref: StoredRef }[] {
    const sql = `SELECT queue, sequence, ${REF_COLUMNS} FROM _entries
      WHERE (queue, sequence) > (?, ?) AND after_topic IS NULL ORDER BY queue, sequence ${LIMIT}`
    return this.#database
      .all<[number, number, ...RefCells]>(sql, ...after, countMax)
      .map(([queue, sequence, ...ref]) => ({ place: [queue, sequence], ref: refOf(ref) }))
  }

  /** The queues that have entries, and neither a session nor a shared subscription. It reads one entry of each. */
  orphans(): number[] {
    const sql = `WITH RECURSIVE queues (id) AS (
        SELECT min(queue) FROM _entries
        UNION ALL SELECT (SELECT min(queue) FROM _entries WHERE queue > id) FROM queues WHERE id IS NOT NULL
      )
      SELECT id FROM queues WHERE id IS NOT NULL
      EXCEPT SELECT id FROM _sessions EXCEPT SELECT shared_queue FROM _subscriptions`
    return this.#database.all<[number]>(sql).flat()
  }
}
