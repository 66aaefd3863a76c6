import type { Clock } from '../../model/clock.ts'
import type { MillraceError } from '../../model/problem.ts'

const FIRST_PAUSE_MS = 1000
const PAUSE_MS_MAX = 5 * 60_000

/**
 * Spaces out the requests to an API that fails. It outlives the workers, which the runtime opens anew every few
 * seconds, but not the process: a restart may have brought better credentials.
 */
export class BackOff {
  /** Of the last request, if that failed. */
  #failure: MillraceError | undefined
  #pauseMs = 0
  #dueMs = 0

  note(failure: MillraceError, clock: Clock): void {
    this.#failure = failure
    this.#pauseMs = Math.min(PAUSE_MS_MAX, this.#pauseMs * 2 || FIRST_PAUSE_MS)
    this.#dueMs = clock.monotonicMs() + this.#pauseMs
  }

  /** Throws the failure again until it is time, so that the source is shown as failing meanwhile. */
  check(clock: Clock): void {
    if (this.#failure && clock.monotonicMs() < this.#dueMs) throw this.#failure
  }

  /** Lets the next request go at once. Pauses keep growing, as a read that began again may fail at the same page. */
  lift(): void {
    this.#failure = undefined
  }

  reset(): void {
    this.lift()
    this.#pauseMs = 0
  }
}
