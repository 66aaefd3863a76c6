import { randomBytes } from 'node:crypto'
import type { Clock } from '../../model/clock.ts'

interface Entry<Value> {
  readonly value: Value
  readonly idleMs: number
  readonly usedMs: number
}

/**
 * Values under keys that cannot be guessed, each kept until it has been unused for its time. When it is full the one
 * that was used longest ago makes room, so that clients which never tidy up lock nobody out.
 */
export class Expiring<Value> {
  /** The last was used last. */
  readonly #entries = new Map<string, Entry<Value>>()
  readonly #sizeMax: number
  readonly #clock: Clock

  constructor(sizeMax: number, clock: Clock) {
    this.#sizeMax = sizeMax
    this.#clock = clock
  }

  add(value: Value, idleMs: number): string {
    for (const [key, entry] of this.#entries) if (this.#hasExpired(entry)) this.#entries.delete(key)
    const [oldest = ''] = this.#entries.keys()
    if (this.#entries.size >= this.#sizeMax) this.#entries.delete(oldest)
    const key = randomBytes(32).toString('base64url')
    this.#entries.set(key, { value, idleMs, usedMs: this.#clock.monotonicMs() })
    return key
  }

  /** Its time begins again. */
  use(key: string): Value | undefined {
    const entry = this.#entries.get(key)
    this.#entries.delete(key)
    if (!entry || this.#hasExpired(entry)) return undefined
    this.#entries.set(key, { ...entry, usedMs: this.#clock.monotonicMs() })
    return entry.value
  }

  delete(key: string): void {
    this.#entries.delete(key)
  }

  #hasExpired({ usedMs, idleMs }: Entry<Value>): boolean {
    return this.#clock.monotonicMs() - usedMs >= idleMs
  }
}
