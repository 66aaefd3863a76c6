import type { Clock } from '../../model/clock.ts'
import { MillraceError } from '../../model/problem.ts'
import type { Order, Result, Setup } from './protocol.ts'
import { QueryProcess } from './query-process.ts'

export const RUNNING_MAX = 4
export const WAITING_MAX = 100
export const IDLE_MS = 30_000

/** Hands orders to a few processes, which start when they are needed and end when they are not. */
export class Pool {
  readonly #setup: Setup
  readonly #timeoutMs: number
  readonly #clock: Clock
  readonly #processes = new Set<QueryProcess>()
  /** Each with what cancels its end. The last was used last. */
  readonly #idle = new Map<QueryProcess, () => void>()
  readonly #waiting: (() => void)[] = []
  #running = 0
  #isClosed = false

  constructor(setup: Setup, timeoutMs: number, clock: Clock) {
    this.#setup = setup
    this.#timeoutMs = timeoutMs
    this.#clock = clock
  }

  async run(order: Order, signal?: AbortSignal): Promise<Result> {
    if (this.#running < RUNNING_MAX) this.#running++
    else if (this.#waiting.length >= WAITING_MAX) throw busy()
    else await new Promise<void>((resolve) => this.#waiting.push(resolve))
    try {
      signal?.throwIfAborted()
      if (this.#isClosed) throw closed()
      return await this.#runOn(this.#take(), order, signal)
    } finally {
      const next = this.#waiting.shift()
      if (next) next()
      else this.#running--
    }
  }

  /** Queries that run or wait are rejected. */
  async close(): Promise<void> {
    this.#isClosed = true
    for (const process of this.#processes) process.end(closed())
    await Promise.all([...this.#processes].map(({ gone }) => gone))
  }

  async #runOn(process: QueryProcess, order: Order, signal?: AbortSignal): Promise<Result> {
    const abort = (): void => process.end(signal?.reason)
    signal?.addEventListener('abort', abort)
    const cancel = this.#clock.after(this.#timeoutMs, () => process.end(timedOut(this.#timeoutMs)))
    try {
      return await process.obey(order)
    } finally {
      cancel()
      signal?.removeEventListener('abort', abort)
      if (process.isAlive)
        this.#idle.set(
          process,
          this.#clock.after(IDLE_MS, () => process.end()),
        )
    }
  }

  #take(): QueryProcess {
    const rested = [...this.#idle.keys()].findLast(({ isAlive }) => isAlive)
    if (rested) {
      this.#wake(rested)
      return rested
    }
    const process = new QueryProcess(this.#setup)
    this.#processes.add(process)
    void process.gone.then(() => {
      this.#wake(process)
      this.#processes.delete(process)
    })
    return process
  }

  #wake(process: QueryProcess): void {
    this.#idle.get(process)?.()
    this.#idle.delete(process)
  }
}

function timedOut(timeoutMs: number): MillraceError {
  return new MillraceError('too-large', {
    code: 'sql-time',
    cause: `the query was stopped after ${timeoutMs / 1000} s.`,
    fix: 'Narrow it by id, create_ts or another field with an index, or raise limits.sqlTime.',
  })
}

function busy(): MillraceError {
  const cause = `${RUNNING_MAX} queries are running, and ${WAITING_MAX} are waiting.`
  return new MillraceError('unavailable', { code: 'sql-busy', cause, fix: 'Try again soon.' })
}

function closed(): MillraceError {
  return new MillraceError('unavailable', {
    code: 'closed',
    cause: 'the tables are closed.',
    fix: 'Try again.',
  })
}
