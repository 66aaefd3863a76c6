import type { Database } from './database.ts'

/** How often to look for other processes' commits, while somebody watches. */
const POLL_MS = 20

/** Those who want to hear of a file's commits. */
export class Watchers {
  readonly #database: Database
  readonly #listeners = new Set<{ readonly listener: () => void }>()
  #poll: NodeJS.Timeout | undefined
  #isClosed = false

  constructor(database: Database) {
    this.#database = database
  }

  /** Returns a function that ends the watch. */
  add(listener: () => void): () => void {
    const entry = { listener }
    this.#listeners.add(entry)
    if (!this.#isClosed) this.#poll ??= this.#startPolling()
    return () => {
      this.#listeners.delete(entry)
      if (this.#listeners.size > 0) return
      clearInterval(this.#poll)
      this.#poll = undefined
    }
  }

  /** For the commits of this connection. */
  notify(): void {
    // Each on its own, so that one that throws stops neither the others nor the commits.
    for (const { listener } of this.#listeners) queueMicrotask(listener)
  }

  close(): void {
    this.#isClosed = true
    clearInterval(this.#poll)
  }

  #startPolling(): NodeJS.Timeout {
    let seen = this.#database.foreignVersion()
    return setInterval(() => {
      const version = this.#database.foreignVersion()
      if (version !== seen) this.notify()
      seen = version
    }, POLL_MS)
  }
}
