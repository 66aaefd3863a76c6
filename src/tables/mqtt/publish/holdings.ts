import type { Database } from '../../../storage/sqlite/database.ts'

/**
 * Which key's record is retained under which topic, with the changes of one turn. A delete may bring only its key, and
 * an update may move a record to another topic, so the topic to clear is never taken from a message.
 */
export class Holdings {
  readonly #database: Database
  readonly #publisher: string
  readonly #changes: (readonly [key: string, topic: string | undefined])[] = []
  readonly #topics = new Map<string, string | undefined>()
  readonly #keys = new Map<string, string>()

  constructor(database: Database, publisher: string) {
    this.#database = database
    this.#publisher = publisher
  }

  /** Gives a key a topic, or none. Returns the topic that it thereby leaves, unless another key has taken that since. */
  move(key: string, topic: string | undefined): string | undefined {
    const old = this.#topicOf(key)
    if (old === topic) return undefined
    this.#changes.push([key, topic])
    this.#topics.set(key, topic)
    if (topic !== undefined) this.#keys.set(topic, key)
    return old
  }

  /** Within the transaction of the turn's records. */
  save(): void {
    for (const [key, topic] of this.#changes) {
      if (topic === undefined)
        this.#database.run('DELETE FROM _published WHERE publisher = ? AND key = ?', this.#publisher, key)
      else
        this.#database.run('INSERT OR REPLACE INTO _published VALUES (?, ?, ?)', this.#publisher, key, topic)
    }
  }

  #topicOf(key: string): string | undefined {
    const sql = 'SELECT topic FROM _published WHERE publisher = ? AND key = ?'
    const topic = this.#topics.has(key)
      ? this.#topics.get(key)
      : (this.#database.value(sql, this.#publisher, key) as string | undefined)
    return topic !== undefined && (this.#keys.get(topic) ?? key) === key ? topic : undefined
  }
}
