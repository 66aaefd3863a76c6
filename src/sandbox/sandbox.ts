import { stringifyJson } from '../model/json.ts'
import type { Logger } from '../model/logger.ts'
import type { Failure, Host, Sandbox, SandboxOptions, Stint } from './contract.ts'
import { Places } from './places.ts'
import type { Fault, Recipe } from './protocol.ts'
import { ScriptError } from './script-error.ts'
import { type Listener, Thread } from './thread.ts'

/** Starts a thread and runs the script's top level there. Throws a `ScriptError` if that gives no function to call. */
export async function openSandbox<SetUp>(options: SandboxOptions<SetUp>): Promise<Sandbox> {
  const { script, harness, setUp, limits, logger } = options
  const { code: source, isPlain } = script
  const recipe = { code: source, isPlain, harness: String(harness), setUp: stringifyJson(setUp), limits }
  const sandbox = new ThreadSandbox(recipe, new Places(script.sourceMap), logger)
  const failure = await sandbox.load()
  if (!failure) return sandbox
  await sandbox.close()
  const { kind, place = script.name, cause } = failure
  const [code, fix] =
    kind === 'refused'
      ? ['script-export', 'Write "export default function (message) { … }".']
      : [
          'script-load',
          'This happened while the script was loaded. Mend the code outside its default export.',
        ]
  throw new ScriptError(script.files, { code, place, cause, fix })
}

class ThreadSandbox implements Sandbox {
  readonly #recipe: Recipe
  readonly #places: Places
  readonly #logger: Logger
  #thread: Thread | undefined
  #running = false
  #closed = false

  constructor(recipe: Recipe, places: Places, logger: Logger) {
    this.#recipe = recipe
    this.#places = places
    this.#logger = logger
  }

  async load(): Promise<Failure | undefined> {
    let fault: Fault | undefined
    const listener: Listener = {
      ask: () => Promise.reject(new Error('A harness asked before its first call')),
      done(outcome) {
        fault = outcome as Fault
      },
    }
    const casualty = await this.#liveThread().obey({ inputs: [], forMs: 0 }, listener)
    fault ??= casualty?.fault
    return fault && this.#failureOf(fault)
  }

  async run(inputs: readonly string[], host: Host, { forMs, signal }: Stint): Promise<void> {
    if (this.#running) throw new Error('Runs of a sandbox overlap')
    const endMs = performance.now() + forMs
    let next = 0
    const listener: Listener = {
      ask: (request) => host.ask(request),
      done: (outcome) => host.done(typeof outcome === 'string' ? outcome : this.#failureOf(outcome), next++),
    }
    /** Gives true if it lost a thread on the way. */
    const callUpTo = async (end: number, stint: Stint): Promise<boolean> => {
      const first = next
      const order = { inputs: inputs.slice(first, end), forMs: stint.forMs }
      const casualty = await this.#liveThread().obey(order, listener, stint.signal)
      if (!casualty) return false
      // The outcomes that went down with the thread are made again, whatever the time, as they come first.
      const lost = first + casualty.index
      while (next < lost) await callUpTo(lost, { forMs: Number.POSITIVE_INFINITY })
      if (next === lost) listener.done(casualty.fault)
      return true
    }
    this.#running = true
    try {
      while (next < inputs.length) {
        const cutShort = await callUpTo(inputs.length, { forMs: endMs - performance.now(), signal })
        if (!cutShort || signal?.aborted || performance.now() >= endMs) break
      }
    } finally {
      this.#running = false
    }
  }

  async close(): Promise<void> {
    this.#closed = true
    await this.#thread?.end()
  }

  #liveThread(): Thread {
    if (this.#closed) throw new Error('The sandbox is closed')
    if (!this.#thread?.alive) this.#thread = new Thread(this.#recipe, this.#logger)
    return this.#thread
  }

  #failureOf({ kind, cause, stack }: Fault): Failure {
    const place = this.#places.of(stack)
    return place === undefined ? { kind, cause } : { kind, cause, place }
  }
}
