/** What one turn of the event loop hands to the system, which copies it, or to TLS, which encrypts it. */
const TURN_BYTES = 4 * 2 ** 20

/** Spreads large writes over turns, so that one message to a whole fleet does not hold up everything else. */
export class Bulk {
  /** Each says how many bytes it has written. */
  readonly #writes = new Set<() => number>()

  add(write: () => number): void {
    if (this.#writes.size === 0) setImmediate(() => this.#turn())
    this.#writes.add(write)
  }

  #turn(): void {
    let bytes = 0
    for (const write of this.#writes) {
      bytes += write()
      this.#writes.delete(write)
      if (bytes >= TURN_BYTES) break
    }
    if (this.#writes.size > 0) setImmediate(() => this.#turn())
  }
}
