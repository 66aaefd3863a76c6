import type { Clock } from '../../../model/clock.ts'

export interface Question {
  readonly shard: number
  readonly answer: (owned: boolean) => void
}

/** Those who wait to hear whether a shard is theirs. */
export class Questions {
  readonly #clock: Clock
  readonly #limitMs: number
  readonly #open = new Set<Question>()

  /** A question that is still open after `limitMs` is answered with false. */
  constructor(clock: Clock, limitMs: number) {
    this.#clock = clock
    this.#limitMs = limitMs
  }

  get open(): Question[] {
    return [...this.#open]
  }

  ask(shard: number): Promise<boolean> {
    return new Promise((resolve) => {
      const answer = (owned: boolean): void => {
        this.#open.delete(question)
        cancel()
        resolve(owned)
      }
      const question = { shard, answer }
      const cancel = this.#clock.after(this.#limitMs, () => answer(false))
      this.#open.add(question)
    })
  }

  denyAll(): void {
    for (const { answer } of this.#open) answer(false)
  }
}
