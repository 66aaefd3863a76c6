import { setTimeout as sleep } from 'node:timers/promises'
import { isKafkaError } from './errors.ts'

const PAUSE_MS_MAX = 250
/** Outlasts a change of leader, and still tells soon of a broker that is down. */
export const PATIENCE_MS = 3000

/** Repeats work while it fails in a way that may pass, and throws the last failure once the time is up. */
export async function retrying<T>(limitMs: number, work: (attempt: number) => Promise<T>): Promise<T> {
  const deadlineMs = performance.now() + limitMs
  for (let attempt = 0; ; attempt++) {
    try {
      return await work(attempt)
    } catch (error) {
      if (!isKafkaError(error) || !error.retriable || performance.now() >= deadlineMs) throw error
      await sleep(pauseMs(attempt))
    }
  }
}

/** Starts small, because a transaction often has to wait a few milliseconds for the one before it. */
export function pauseMs(attempt: number): number {
  return Math.min(PAUSE_MS_MAX, Math.ceil(1.5 ** attempt))
}
