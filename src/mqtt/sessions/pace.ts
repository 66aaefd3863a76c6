import type { Clock } from '../../model/clock.ts'
import { Fifo } from './fifo.ts'

const WINDOW_MS = 1000

/** Keeps one subscriber to the rates of its topics, over any one second. */
export class Pace {
  readonly #clock: Clock
  readonly #wake: () => void
  readonly #sent = new Fifo<{ readonly topic: string; readonly atMs: number }>()
  readonly #counts = new Map<string, number>()
  #cancelWake: (() => void) | undefined

  constructor(clock: Clock, wake: () => void) {
    this.#clock = clock
    this.#wake = wake
  }

  /** After a no, `wake` is called when it is worth asking again. */
  allows(topic: string, ratePerSecondMax: number): boolean {
    const nowMs = this.#clock.monotonicMs()
    this.#forgetUpTo(nowMs - WINDOW_MS)
    const oldest = this.#sent.first
    if (!oldest || (this.#counts.get(topic) ?? 0) < ratePerSecondMax) return true
    this.#cancelWake ??= this.#clock.after(oldest.atMs + WINDOW_MS - nowMs, () => {
      this.#cancelWake = undefined
      this.#wake()
    })
    return false
  }

  count(topic: string): void {
    this.#sent.push({ topic, atMs: this.#clock.monotonicMs() })
    this.#counts.set(topic, (this.#counts.get(topic) ?? 0) + 1)
  }

  stop(): void {
    this.#cancelWake?.()
  }

  #forgetUpTo(atMs: number): void {
    for (let oldest = this.#sent.first; oldest && oldest.atMs <= atMs; oldest = this.#sent.first) {
      const left = (this.#counts.get(oldest.topic) ?? 0) - 1
      if (left > 0) this.#counts.set(oldest.topic, left)
      else this.#counts.delete(oldest.topic)
      this.#sent.shift()
    }
  }
}
