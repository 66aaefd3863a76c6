import type { Clock } from '../model/clock.ts'

/** Answers that may be a little old, for questions that would otherwise keep a server busy. */
export class Recent<Answer> {
  readonly #clock: Clock
  readonly #ageMsMax: number
  readonly #answers = new Map<string, { readonly askedMs: number; readonly answer: Promise<Answer> }>()

  constructor(clock: Clock, ageMsMax: number) {
    this.#clock = clock
    this.#ageMsMax = ageMsMax
  }

  /** A question always has the same kind of answer. */
  get<Kind extends Answer>(question: string, ask: () => Promise<Kind>): Promise<Kind> {
    const nowMs = this.#clock.monotonicMs()
    const last = this.#answers.get(question)
    if (last && nowMs - last.askedMs < this.#ageMsMax) return last.answer as Promise<Kind>
    const answer = ask()
    this.#answers.set(question, { askedMs: nowMs, answer })
    return answer
  }

  forget(): void {
    this.#answers.clear()
  }
}
