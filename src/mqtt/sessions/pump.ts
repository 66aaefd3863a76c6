import type { Journal, Waiter } from './journal.ts'

const STEPS_MAX = 512

/** Repeats a step for as long as it gets somewhere, a share at a time, so that no backlog holds up the rest. */
export class Pump implements Waiter {
  readonly #journal: Journal
  readonly #step: () => boolean
  #awaitedBatch = 0
  #isSpent = false

  constructor(journal: Journal, step: () => boolean) {
    this.#journal = journal
    this.#step = step
  }

  /** It takes one step even if the batch is full, so that none starves. Once it has had its share, it awaits a commit. */
  run(): void {
    if (this.#isSpent) return
    for (let steps = 1; this.#step(); steps++) {
      if (steps === STEPS_MAX || this.#journal.isFull) {
        this.#isSpent = true
        this.runAfterCommit()
        return
      }
    }
  }

  runAfterCommit(): void {
    if (this.#awaitedBatch === this.#journal.batch) return
    this.#awaitedBatch = this.#journal.batch
    this.#journal.afterCommit(this)
  }

  committed(): void {
    this.#isSpent = false
    this.run()
  }
}
