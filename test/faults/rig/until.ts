import { setTimeout as sleep } from 'node:timers/promises'

/** Outlasts the longest of Millrace's own time limits and pauses, one after another, on a busy machine. */
export const PATIENCE_MS = 300_000
const POLL_MS = 50

/** Says whether the condition came true in time. */
export async function until(condition: () => unknown, patienceMs = PATIENCE_MS): Promise<boolean> {
  const deadlineMs = performance.now() + patienceMs
  for (let pauseMs = POLL_MS; !(await condition()); pauseMs = Math.min(10 * POLL_MS, 1.05 * pauseMs)) {
    if (performance.now() > deadlineMs) return false
    await sleep(pauseMs)
  }
  return true
}
