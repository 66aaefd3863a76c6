import { MillraceError } from '../../model/problem.ts'
import type { CacheSurroundings } from './cache.ts'

/** A call that is cut off has its message tried again, with its outside writes. So a stop lets a quick one end. */
const GRACE_MS = 2000

export interface Deadline {
  readonly afterMs: number
  failure(): Error
}

/** Fails at the deadline, or soon after the stage is told to stop, and then aborts the signal of the work. */
export async function within<Result>(
  { afterMs, failure }: Deadline,
  { clock, stopping }: Pick<CacheSurroundings, 'clock' | 'stopping'>,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const own = new AbortController()
  const cancels: (() => void)[] = []
  try {
    return await new Promise<Result>((resolve, reject) => {
      const failAfter = (delayMs: number, error: () => Error): void => {
        const fail = (): void => {
          reject(error())
          own.abort()
        }
        cancels.push(clock.after(delayMs, fail))
      }
      const stop = (): void => failAfter(GRACE_MS, stopped)
      failAfter(afterMs, failure)
      if (stopping.aborted) stop()
      stopping.addEventListener('abort', stop)
      cancels.push(() => stopping.removeEventListener('abort', stop))
      work(own.signal).then(resolve, reject)
    })
  } finally {
    for (const cancel of cancels) cancel()
  }
}

function stopped(): MillraceError {
  return new MillraceError('unavailable', {
    code: 'stopping',
    cause: 'the processor was stopped while it waited for a cache.',
    fix: 'The message is tried again when it next runs.',
  })
}
