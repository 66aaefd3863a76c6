import type { Clock } from '../../../model/clock.ts'

/** Resolves once the work has ended in any way, or the time is up. */
export function waitAtMost(clock: Clock, limitMs: number, work: Promise<unknown>): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      cancel()
      resolve()
    }
    const cancel = clock.after(limitMs, end)
    work.then(end, end)
  })
}

/** Doubles with each failure in a row. */
export function backOffMs(firstMs: number, failures: number, limitMs: number): number {
  return Math.min(limitMs, firstMs * 2 ** Math.min(failures, 30))
}
