const BYTES_MAX = 32 * 2 ** 20
const BYTES_PER_ANSWER = 200

interface Remembered {
  /** Undefined for a miss. */
  readonly value: string | undefined
  readonly untilMs: number
  readonly bytes: number
}

/** What one server has said. It outlives the workers, which an outage replaces. Times are monotonic. */
export class Memory {
  /** The server has asked for no request before this. */
  quietUntilMs = Number.NEGATIVE_INFINITY
  readonly #ttlMs: number
  readonly #bytesMax: number
  /** The oldest first, which are also the first to expire. */
  readonly #answers = new Map<string, Remembered>()
  #bytes = 0

  constructor(ttlMs: number, bytesMax = BYTES_MAX) {
    this.#ttlMs = ttlMs
    this.#bytesMax = bytesMax
  }

  recall(request: string, nowMs: number): Pick<Remembered, 'value'> | undefined {
    const answer = this.#answers.get(request)
    return answer && answer.untilMs > nowMs ? answer : undefined
  }

  keep(request: string, value: string | undefined, nowMs: number): void {
    const bytes = BYTES_PER_ANSWER + 2 * (request.length + (value?.length ?? 0))
    if (this.#ttlMs === 0 || bytes > this.#bytesMax) return
    this.#forget(request)
    for (const [oldest, { untilMs }] of this.#answers) {
      if (untilMs > nowMs && this.#bytes + bytes <= this.#bytesMax) break
      this.#forget(oldest)
    }
    this.#answers.set(request, { value, untilMs: nowMs + this.#ttlMs, bytes })
    this.#bytes += bytes
  }

  #forget(request: string): void {
    this.#bytes -= this.#answers.get(request)?.bytes ?? 0
    this.#answers.delete(request)
  }
}
