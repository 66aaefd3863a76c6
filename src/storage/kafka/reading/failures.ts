import { isKafkaError } from '../errors.ts'
import { PATIENCE_MS } from '../retry.ts'

/** What keeps failing in a reader's background work, by the name of that work. */
export class Failures {
  readonly #wake: () => void
  readonly #sinceMs = new Map<string, number>()
  readonly #lasting = new Map<string, unknown>()

  /** `wake` is called when a failure is first worth telling, and when it is over. */
  constructor(wake: () => void) {
    this.#wake = wake
  }

  /** One that may pass is kept quiet for a while. */
  note(name: string, error: unknown): void {
    const sinceMs = this.#sinceMs.get(name) ?? performance.now()
    this.#sinceMs.set(name, sinceMs)
    if (isKafkaError(error) && error.retriable && performance.now() - sinceMs < PATIENCE_MS) return
    const isNew = !this.#lasting.has(name)
    this.#lasting.set(name, error)
    if (isNew) this.#wake()
  }

  clear(name: string): void {
    this.#sinceMs.delete(name)
    if (this.#lasting.delete(name)) this.#wake()
  }

  throwIfAny(): void {
    for (const error of this.#lasting.values()) throw error
  }
}
