import type { Clock } from '../model/clock.ts'
import type { Logger } from '../model/logger.ts'

const WARNING_INTERVAL_MS = 10_000

export type Warn = (details: Record<string, unknown>, text: string) => void

/** For warnings that clients cause: each text is logged only now and then. */
export function sparingly(logger: Logger, clock: Clock): Warn {
  const warnedMs = new Map<string, number>()
  return (details, text) => {
    const nowMs = clock.monotonicMs()
    if (nowMs - (warnedMs.get(text) ?? -Infinity) < WARNING_INTERVAL_MS) return
    warnedMs.set(text, nowMs)
    logger.warn(details, text)
  }
}
