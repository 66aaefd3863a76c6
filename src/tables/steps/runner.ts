import type { Clock } from '../../model/clock.ts'
import type { Logger } from '../../model/logger.ts'
import { MillraceError, messageOf } from '../../model/problem.ts'
import type { Failure, Host, Outcome, Sandbox, SandboxLimits, Script } from '../../sandbox/contract.ts'
import { recordHarness } from './harness.ts'

/** Publishers wait for a script, so it has less time than a processor's. */
export const SCRIPT_LIMITS: SandboxLimits = {
  timeoutMs: 2000,
  memoryBytes: 128 * 2 ** 20,
  outputBytes: 8 * 2 ** 20,
}

const BATCH_CALLS_MAX = 1000
const BATCH_LENGTH_MAX = 2 ** 20
/** For how long a script that did not load fails its calls without another attempt. */
const RELOAD_MS = 1000
const STOPPED: Failure = { kind: 'refused', cause: 'Millrace stopped before the script had run.' }

/** One record's turn. */
export interface Call {
  /** Is made only when it is due, so that those who wait cost no memory. */
  input(): string
  ask(request: string): string
  done(outcome: Outcome): void
}

export interface RunnerParts {
  readonly limits: SandboxLimits
  readonly clock: Clock
  readonly logger: Logger
}

/** Throws a `ScriptError`. */
export async function openRecordSandbox(
  script: Script,
  limits: SandboxLimits,
  logger: Logger,
): Promise<Sandbox> {
  const { openSandbox } = await import('../../sandbox/sandbox.ts')
  return openSandbox({ script, harness: recordHarness, setUp: null, limits, logger })
}

/** Makes one script's calls in order. Those that wait together cross to the sandbox's thread together. */
export class Runner {
  readonly #compile: () => Promise<Script>
  readonly #parts: RunnerParts
  #script: Script | undefined
  #opening: Promise<Sandbox> | undefined
  #broken: { readonly failure: Failure; readonly untilMs: number } | undefined
  #queue: Call[] = []
  #draining: Promise<void> | undefined
  #closed = false

  constructor(compile: () => Promise<Script>, parts: RunnerParts) {
    this.#compile = compile
    this.#parts = parts
  }

  get hasThread(): boolean {
    return this.#opening !== undefined
  }

  get isIdle(): boolean {
    return this.#draining === undefined
  }

  /** Throws a `ScriptError`. */
  load(): Promise<Sandbox> {
    this.#opening ??= this.#open()
    return this.#opening
  }

  /** Each call is done once, whatever happens. */
  call(call: Call): void {
    this.#queue.push(call)
    this.#draining ??= this.#drain()
  }

  /** Ends the thread once the calls are done. A later call starts another. */
  async rest(): Promise<void> {
    while (this.#draining) await this.#draining
    await this.#endThread()
  }

  /** Fails the calls that are left. */
  async close(): Promise<void> {
    this.#closed = true
    await this.#endThread()
    await this.#draining
  }

  async #open(): Promise<Sandbox> {
    try {
      const script = this.#script ?? (await this.#compile())
      const sandbox = await openRecordSandbox(script, this.#parts.limits, this.#parts.logger)
      this.#script = script
      return sandbox
    } catch (error) {
      this.#opening = undefined
      throw error
    }
  }

  async #endThread(): Promise<void> {
    const opening = this.#opening
    this.#opening = undefined
    await (await opening?.catch(() => undefined))?.close()
  }

  async #drain(): Promise<void> {
    // Lets the calls of this turn gather.
    await undefined
    while (this.#queue.length > 0) {
      const calls = this.#queue
      this.#queue = []
      for (let next = 0; next < calls.length; )
        next += await this.#runSome(calls.slice(next, next + BATCH_CALLS_MAX))
    }
    this.#draining = undefined
  }

  /** Gives how many of the first calls it has done. */
  async #runSome(calls: readonly Call[]): Promise<number> {
    let done = 0
    const host: Host = {
      ask: async (request) => (calls[done] as Call).ask(request),
      done: (outcome) => (calls[done++] as Call).done(outcome),
    }
    const sandbox = await this.#sandbox()
    if ('cause' in sandbox) {
      for (const call of calls) call.done(sandbox)
      return calls.length
    }
    try {
      await sandbox.run(inputsOf(calls), host, { forMs: Number.POSITIVE_INFINITY })
    } catch (error) {
      calls[done++]?.done(this.#closed ? STOPPED : failureOf(error))
    }
    return done
  }

  async #sandbox(): Promise<Sandbox | Failure> {
    const { clock } = this.#parts
    if (this.#closed) return STOPPED
    if (this.#broken && clock.monotonicMs() < this.#broken.untilMs) return this.#broken.failure
    try {
      return await this.load()
    } catch (error) {
      this.#broken = { failure: failureOf(error), untilMs: clock.monotonicMs() + RELOAD_MS }
      return this.#broken.failure
    }
  }
}

function inputsOf(calls: readonly Call[]): string[] {
  const inputs: string[] = []
  let length = 0
  for (const call of calls) {
    const input = call.input()
    inputs.push(input)
    length += input.length
    if (length > BATCH_LENGTH_MAX) break
  }
  return inputs
}

function failureOf(error: unknown): Failure {
  const problem = error instanceof MillraceError ? error.problems[0] : undefined
  if (problem) return { kind: 'refused', cause: problem.cause, place: problem.place }
  return { kind: 'refused', cause: `The script could not be run: ${messageOf(error)}.` }
}
