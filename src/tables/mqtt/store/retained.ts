import type { Message } from '../../../mqtt/message.ts'
import type { RecordRef, Retained } from '../../../mqtt/store.ts'
import { type Database, LIMIT } from '../../../storage/sqlite/database.ts'
import { COPY_COLUMNS, type CopyCells, copyCells, publicationOf } from './copy.ts'
import { REF_COLUMNS, type RefCells, refOf, type StoredRef } from './ref.ts'

const PUT = `INSERT OR REPLACE INTO _retained (sequence, table_id, record_id, output, received_ms, expires_ms, ${COPY_COLUMNS})
  VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`

// No UTF-8 holds the byte FF, so every topic with the prefix comes before the prefix with that.
const PAGE = `SELECT sequence, ${REF_COLUMNS} FROM _retained
  WHERE topic >= max(?1, ?2) AND topic <> ?2 AND topic < ?1 || CAST(x'ff' AS TEXT) ORDER BY topic ${LIMIT}`

const OF_RECORD = 'FROM _retained WHERE table_id = ? AND record_id = ? AND topic = ifnull(?, topic)'

/** The retained message of each topic. It is a copy, so that it outlives the retention of its record. */
export class RetainedRows {
  readonly #database: Database

  constructor(database: Database) {
    this.#database = database
  }

  put(sequence: number, record: RecordRef, message: Message): void {
    const { tableId, recordId, output } = record as StoredRef
    const { receivedAtMs, properties } = message
    const expiresMs =
      properties.expirySeconds === undefined ? null : receivedAtMs + 1000 * properties.expirySeconds
    this.#database.run(
      PUT,
      sequence,
      tableId,
      recordId,
      output,
      receivedAtMs,
      expiresMs,
      ...copyCells(message),
    )
  }

  remove(topic: string): void {
    this.#database.run('DELETE FROM _retained WHERE topic = ?', topic)
  }

  /** Says how many it has removed. */
  removeExpired(nowMs: number, countMax: number): number {
    const sql = `DELETE FROM _retained WHERE rowid IN (SELECT rowid FROM _retained WHERE expires_ms <= ? ${LIMIT})`
    return Number(this.#database.statement(sql).run(nowMs, countMax).changes)
  }

  page(prefix: string, afterTopic: string, countMax: number): Retained[] {
    return this.#database
      .all<[number, ...RefCells]>(PAGE, prefix, afterTopic, countMax)
      .map(([sequence, ...ref]) => ({ topic: ref[2] as string, sequence, record: refOf(ref) }))
  }

  holds({ tableId, recordId, topic }: StoredRef): boolean {
    return this.#database.value(`SELECT 1 ${OF_RECORD}`, tableId, recordId, topic) !== undefined
  }

  copyOf({ tableId, recordId, topic }: StoredRef): Message | undefined {
    const sql = `SELECT received_ms, ${COPY_COLUMNS} ${OF_RECORD}`
    const cells = this.#database.first<[number, ...CopyCells]>(sql, tableId, recordId, topic)
    if (!cells) return undefined
    const [receivedAtMs, ...copy] = cells
    return { ...publicationOf(copy), receivedAtMs }
  }
}
