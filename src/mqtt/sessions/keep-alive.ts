import type { Clock } from '../../model/clock.ts'

export const TICK_MS = 500

export interface Watched {
  tick(): void
}

/**
 * One timer for the keep-alive of all connections. They count its ticks and not the time, so a broker that was
 * itself held up does not take its clients for dead.
 */
export class KeepAlive {
  readonly #clock: Clock
  readonly #watched = new Set<Watched>()
  #cancelTimer: (() => void) | undefined

  constructor(clock: Clock) {
    this.#clock = clock
  }

  add(watched: Watched): void {
    this.#watched.add(watched)
    this.#arm()
  }

  remove(watched: Watched): void {
    if (!this.#watched.delete(watched) || this.#watched.size > 0) return
    this.#cancelTimer?.()
    this.#cancelTimer = undefined
  }

  #arm(): void {
    this.#cancelTimer ??= this.#clock.after(TICK_MS, () => {
      this.#cancelTimer = undefined
      for (const watched of this.#watched) watched.tick()
      if (this.#watched.size > 0) this.#arm()
    })
  }
}
