// `run` works on a thread of its own only to get a heap that suits it: once Node has started, the size of
// the main thread's young generation is fixed, and too small for a batch to die in.

import { once } from 'node:events'
import { setFlagsFromString } from 'node:v8'
import { Worker } from 'node:worker_threads'
import type { RunOptions } from './run.ts'
import type { Terminal } from './terminal.ts'

const SEMI_SPACE_MIB = { min: 32, max: 64 }

const HEAP_FLAGS = [
  // Rows are made in one place, and some are cached. V8 would conclude that all of them live long.
  '--no-allocation-site-pretenuring',
  // Keeps the process's memory close to the size of the cache.
  '--heap-growing-percent=50',
]

/** Gives the exit status. The thread's output passes through this one, and any message tells it to stop. */
export async function runOnThread(options: RunOptions, terminal: Terminal): Promise<number> {
  for (const flag of HEAP_FLAGS) setFlagsFromString(flag)
  setSemiSpace(SEMI_SPACE_MIB)
  const thread = new Worker(new URL('./run-main.js', import.meta.url), { workerData: options })
  // The threads that it starts in turn have no need of that size.
  thread.once('online', () => setSemiSpace({ min: 0, max: 0 }))
  const stop = (): void => thread.postMessage('stop')
  if (terminal.signal.aborted) stop()
  terminal.signal.addEventListener('abort', stop)
  const [status] = await once(thread, 'exit')
  return status
}

/** For the threads that start from now on. 0 is V8's own choice. */
function setSemiSpace({ min, max }: typeof SEMI_SPACE_MIB): void {
  setFlagsFromString(`--min-semi-space-size=${min}`)
  setFlagsFromString(`--max-semi-space-size=${max}`)
}
