import { type Clock, systemClock } from '../../../../model/clock.ts'

/** Real time, whose timers can be held back, as those of a stopped process are. */
export class FreezableClock implements Clock {
  readonly nowMs = systemClock.nowMs
  readonly monotonicMs = systemClock.monotonicMs
  readonly #overdue = new Set<() => void>()
  #frozen = false

  /** How many timers have come due since `freeze`. */
  get overdue(): number {
    return this.#overdue.size
  }

  after(delayMs: number, wake: () => void): () => void {
    const cancel = systemClock.after(delayMs, () => (this.#frozen ? this.#overdue.add(wake) : wake()))
    return () => {
      cancel()
      this.#overdue.delete(wake)
    }
  }

  freeze(): void {
    this.#frozen = true
  }

  thaw(): void {
    this.#frozen = false
    for (const wake of this.#overdue) wake()
    this.#overdue.clear()
  }
}
