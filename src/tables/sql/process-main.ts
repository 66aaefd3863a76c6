// A process that runs queries. The driver cannot interrupt one, so they run on a second thread, while the first
// watches the memory and the parent.

import { constants, setPriority } from 'node:os'
import { isMainThread, type MessagePort, parentPort, Worker, workerData } from 'node:worker_threads'
import { formatBytes } from '../../model/bytes.ts'
import { messageOf } from '../../model/problem.ts'
import type { Order, Outcome, Report, Setup } from './protocol.ts'

const MEMORY_CHECK_MS = 10

if (isMainThread) supervise(JSON.parse(process.argv[2] as string))
else await serve(parentPort as MessagePort, workerData)

async function serve(port: MessagePort, setup: Setup): Promise<void> {
  const querier = new (await import('./querier.ts')).Querier(setup)
  port.on('message', (order: Order) => port.postMessage(querier.answer(order)))
}

function supervise(setup: Setup): void {
  // `exit` would wait for the thread.
  const die = (): boolean => process.kill(process.pid, 'SIGKILL')
  process.on('disconnect', die)
  if (!process.connected) die()
  // Signals to the whole group are for the parent, which may let a query finish.
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => {})
  giveWay()

  const idleBytes = process.memoryUsage.rss()
  const usedShare = (): number => (process.memoryUsage.rss() - idleBytes) / setup.memoryBytesMax
  let watch: NodeJS.Timeout | undefined
  const report = (outcome: Outcome, isSpent: boolean): void => {
    clearInterval(watch)
    // After a failure it ends itself, as a busy parent would leave it time to take more memory.
    const isLast = isSpent && 'problem' in outcome
    process.send?.({ outcome, isSpent } satisfies Report, (error: Error | null) => (error || isLast) && die())
  }
  const thread = new Worker(new URL(import.meta.url), { workerData: setup })
  thread.on('message', (outcome: Outcome) => report(outcome, usedShare() > 0.5))
  thread.on('error', (error) => report(breakdown(error), true))
  process.on('message', (order) => {
    watch = setInterval(() => usedShare() > 1 && report(outOfMemory(setup), true), MEMORY_CHECK_MS)
    thread.postMessage(order)
  })
}

/** Ingestion comes first when the cores are busy. A thread takes over the priority of the one that starts it. */
function giveWay(): void {
  try {
    setPriority(constants.priority.PRIORITY_BELOW_NORMAL)
  } catch {
    // The priority is lower already.
  }
}

function outOfMemory({ memoryBytesMax }: Setup): Outcome {
  const cause = `the query needed more than ${formatBytes(memoryBytesMax)} of memory.`
  const fix = 'Sort and group fewer or smaller rows, or raise limits.sqlMemory.'
  return { kind: 'too-large', problem: { code: 'sql-memory', cause, fix } }
}

function breakdown(error: unknown): Outcome {
  return { kind: 'failed', problem: { code: 'sql-failed', cause: `the query failed: ${messageOf(error)}.` } }
}
