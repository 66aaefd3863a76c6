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

/** After so many of a table's records in a row have run out of time, those that wait behind them are not tried. */
const TIMEOUTS_MAX = 5
const SKIPPED: Failure = {
  kind: 'refused',
  cause: `The script was not run, as it had run out of time for the ${TIMEOUTS_MAX} records before. Mend it, and rerun the steps.`,
}

/** One record's turn. */
export interface Call {
  readonly tableId: number
  /** Is made only when it is due, so that those who wait cost no memory. */
  input(): string
  ask(request: string): string
  done(outcome: Outcome): void
}

export interface RunnerParts {
  readonly limits: SandboxLimits
  readonly clock: Clock
  readonly logger: Logger
  /** Every call is made, however many ran out of time before it. For where no publisher waits. */
  readonly isPatient?: boolean | undefined
}

/** One table's calls that are not done yet, in order. */
interface Lane {
  readonly calls: Set<Call>
  timeouts: number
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

/**
 * Makes one script's calls. Tables take turns, and each one's calls stay in order. Those that wait together cross to the
 * sandbox's thread together.
 */
export class Runner {
  readonly #compile: () => Promise<Script>
  readonly #parts: RunnerParts
  #script: Script | undefined
  #opening: Promise<Sandbox> | undefined
  #broken: { readonly failure: Failure; readonly untilMs: number } | undefined
  /** By the table's id. None is empty, and the first was served longest ago. */
  readonly #lanes = new Map<number, Lane>()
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
    const lane = this.#lanes.get(call.tableId) ?? { calls: new Set(), timeouts: 0 }
    lane.calls.add(call)
    this.#lanes.set(call.tableId, lane)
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
    while (this.#lanes.size > 0) {
      await this.#runSome(batchOf(this.#lanes.values()))
      for (const { calls, timeouts } of [...this.#lanes.values()])
        if (timeouts >= TIMEOUTS_MAX && !this.#parts.isPatient)
          for (const call of [...calls]) this.#end(call, SKIPPED)
    }
    this.#draining = undefined
  }

  /** Does the first call, and as many more as begin within the time that one may take. */
  async #runSome(calls: readonly Call[]): Promise<void> {
    let done = 0
    const host: Host = {
      ask: async (request) => (calls[done] as Call).ask(request),
      done: (outcome) => this.#end(calls[done++] as Call, outcome),
    }
    const sandbox = await this.#sandbox()
    if ('cause' in sandbox) {
      for (const call of calls) this.#end(call, sandbox)
      return
    }
    try {
      await sandbox.run(inputsOf(calls), host, { forMs: this.#parts.limits.timeoutMs })
    } catch (error) {
      const call = calls[done]
      if (call) this.#end(call, this.#closed ? STOPPED : failureOf(error))
    }
  }

  #end(call: Call, outcome: Outcome): void {
    const lane = this.#lanes.get(call.tableId) as Lane
    lane.timeouts = typeof outcome !== 'string' && outcome.kind === 'timeout' ? lane.timeouts + 1 : 0
    lane.calls.delete(call)
    this.#lanes.delete(call.tableId)
    if (lane.calls.size > 0) this.#lanes.set(call.tableId, lane)
    call.done(outcome)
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

/** One call of each lane, then a second of each, and so on. */
function batchOf(lanes: Iterable<Lane>): Call[] {
  const batch: Call[] = []
  const turns = Array.from(lanes, ({ calls }) => calls.values())
  for (const rest of turns) {
    const call = rest.next().value
    if (!call) continue
    if (batch.push(call) === BATCH_CALLS_MAX) break
    turns.push(rest)
  }
  return batch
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
