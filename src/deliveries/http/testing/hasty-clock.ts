import type { Clock } from '../../../model/clock.ts'

/** Starts at the real time, and jumps over every wait. */
export class HastyClock implements Clock {
  readonly waitsMs: number[] = []
  readonly #startMs = Math.floor(Date.now() / 1000) * 1000
  #elapsedMs = 0

  nowMs(): number {
    return this.#startMs + this.#elapsedMs
  }

  monotonicMs(): number {
    return this.#elapsedMs
  }

  after(delayMs: number, wake: () => void): () => void {
    this.waitsMs.push(delayMs)
    this.advance(delayMs)
    const immediate = setImmediate(wake)
    return () => clearImmediate(immediate)
  }

  advance(durationMs: number): void {
    this.#elapsedMs += durationMs
  }
}
