import { isKafkaError, NO_ANSWER } from './errors.ts'
import type { Line } from './line.ts'

const LINES_MAX = 8

/** Lends each request a connection to one broker, so that none waits behind another until all are busy. */
export class LinePool {
  readonly #open: () => Line
  readonly #idle: Line[] = []
  readonly #waiting: ((failure: unknown) => void)[] = []
  #busy = 0

  constructor(open: () => Line) {
    this.#open = open
  }

  async use<T>(work: (line: Line) => Promise<T>): Promise<T> {
    if (this.#busy < LINES_MAX) this.#busy++
    else
      await new Promise<void>((go, fail) => this.#waiting.push((failure) => (failure ? fail(failure) : go())))
    let line: Line | undefined
    try {
      do line = this.#idle.pop()
      while (line?.closed)
      line ??= this.#open()
      return await work(line)
    } catch (error) {
      // Or a queue for a silent broker would wait out one timeout after another.
      if (isKafkaError(error, NO_ANSWER)) for (const fail of this.#waiting.splice(0)) fail(error)
      throw error
    } finally {
      if (line && !line.closed) this.#idle.push(line)
      const next = this.#waiting.shift()
      if (next) next(undefined)
      else this.#busy--
    }
  }
}
