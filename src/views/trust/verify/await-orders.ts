import { MillraceError } from '../../../model/problem.ts'
import { sleep } from '../../../runtime/bell.ts'
import type { Runtime } from '../../../runtime/runtime.ts'
import { isOrder } from '../order.ts'

/** Longer than the longest pause between the tries of a failing stage. */
const PATIENCE_MS = 40_000
const POLL_MS = 50

/**
 * Waits until a view has made the repairs that are ordered, or throws why it has not. A view that fails on damage
 * makes them at its next try, and may then fail on damage that is yet to be found.
 */
export function awaitOrders(view: string, runtime: Runtime, signal: AbortSignal | undefined): Promise<void> {
  return awaitView(view, runtime, signal, () => hasOrders(view, runtime))
}

/** In a cluster, the shard that failed on the damage need not be the one that has mended it, and has yet to try again. */
export function awaitRecovery(
  view: string,
  runtime: Runtime,
  signal: AbortSignal | undefined,
): Promise<void> {
  return awaitView(view, runtime, signal, async () => true)
}

async function awaitView(
  view: string,
  runtime: Runtime,
  signal: AbortSignal | undefined,
  isStillNeeded: () => Promise<boolean>,
): Promise<void> {
  const { clock } = runtime
  const untilMs = clock.monotonicMs() + PATIENCE_MS
  for (;;) {
    const obstacle = (await runtime.catchUp([view], signal)).find(({ stage }) => stage === view)
    signal?.throwIfAborted()
    if (!obstacle || !(await isStillNeeded())) return
    if (obstacle.code !== 'failing' || clock.monotonicMs() > untilMs)
      throw new MillraceError('conflict', obstacle)
    await sleep(clock, POLL_MS, signal)
  }
}

export async function hasOrders(view: string, { queue }: Runtime): Promise<boolean> {
  return (await queue.requested(view)).some(isOrder)
}
