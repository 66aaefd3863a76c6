import { readFileSync } from 'node:fs'
import { Cell, CONDEMNED, IDLE } from './protocol.ts'

/** How long a call may go on computing once it has been told to stop. */
const GRACE_MS = 100
/** The unit of the times in /proc. */
const MS_PER_JIFFY = 10

/**
 * The clock of a thread's calls, kept by its host. It counts only time in which the thread computes, so that a frozen
 * or crowded machine fails no call, and it errs on the side of the script.
 */
export class Watchdog {
  /** Without it, the processor time of the whole process stands in for that of the thread. */
  statFile: string | undefined
  readonly #cells: Int32Array
  readonly #timeoutMs: number
  #serial = IDLE
  #from: { wallMs: number; processorMs: number } | undefined
  #waitingSinceMs: number | undefined
  #waitedMs = 0

  constructor(cells: Int32Array, timeoutMs: number) {
    this.#cells = cells
    this.#timeoutMs = timeoutMs
  }

  get everyMs(): number {
    return Math.min(50, Math.max(5, this.#timeoutMs / 10))
  }

  /** The thread waits for an answer. */
  pause(): void {
    this.#waitingSinceMs = performance.now()
  }

  resume(): void {
    this.#waitedMs += performance.now() - (this.#waitingSinceMs as number)
    this.#waitingSinceMs = undefined
  }

  /** Tells an overdue call to stop. Gives true if it has not, and the thread, which now says no more, must be ended. */
  check(): boolean {
    const call = Atomics.load(this.#cells, Cell.call)
    if (call === IDLE || Math.abs(call) !== this.#serial) {
      this.#serial = Math.abs(call)
      this.#from = undefined
      return false
    }
    const wallMs = (this.#waitingSinceMs ?? performance.now()) - this.#waitedMs
    const now = { wallMs, processorMs: this.#processorMs() }
    this.#from ??= now
    const usedMs = Math.min(now.wallMs - this.#from.wallMs, now.processorMs - this.#from.processorMs)
    if (this.#waitingSinceMs !== undefined || usedMs < (call > 0 ? this.#timeoutMs : GRACE_MS)) return false
    this.#from = now
    const swapped =
      Atomics.compareExchange(this.#cells, Cell.call, call, call > 0 ? -call : CONDEMNED) === call
    return swapped && call < 0
  }

  #processorMs(): number {
    if (this.statFile !== undefined) {
      try {
        const stat = readFileSync(this.statFile, 'latin1')
        const [user, system] = stat.slice(stat.lastIndexOf(')')).split(' ').slice(12)
        return (Number(user) + Number(system)) * MS_PER_JIFFY
      } catch {
        // The two clocks do not compare, so the count starts again.
        this.statFile = undefined
        this.#from = undefined
      }
    }
    const { user, system } = process.cpuUsage()
    return (user + system) / 1000
  }
}
