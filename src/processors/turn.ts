import type { LoggedMessage, Message } from '../model/message.ts'
import type { Host } from '../sandbox/contract.ts'
import type { Cache } from './caches/cache.ts'
import { answer } from './caches/desk.ts'
import type { DurableState } from './caches/durable.ts'
import type { Caller } from './caller.ts'
import { inputOf } from './calls.ts'
import { isWithinPair } from './places.ts'
import type { Fault, Stepped } from './steps/contract.ts'
import { isFault, type Judging, passed, type Verdict, verdictOf } from './verdicts.ts'

/** A slow script commits this often, and notices a pause as soon. */
const STINT_MS = 500
/** Of output and state together. */
const TURN_CHARACTERS_MAX = 8 * 2 ** 20

export interface TurnParts extends Judging {
  readonly caller: Caller | undefined
  readonly caches: ReadonlyMap<string, Cache>
  readonly state: DurableState | undefined
  readonly stopping: AbortSignal
}

/** Gives the error with which a fault ends the turn, as an outage would. */
export type Halting = (fault: Fault, index: number, wasCalled: boolean) => Error

/** A message that waits for the script. */
interface Call {
  readonly message: Message
  readonly input: string
}

/** Takes the first of some messages through the script, in order. The state keeps the writes of those that pass. */
export class Turn {
  readonly #parts: TurnParts
  readonly #messages: readonly LoggedMessage[]
  readonly #items: readonly (Verdict | Call)[]
  readonly #halting: Halting | undefined
  readonly #full = new AbortController()
  readonly #verdicts: Verdict[] = []
  /** The state's, before each message and after the last. */
  readonly #marks: number[]
  #characters = 0

  constructor(
    parts: TurnParts,
    messages: readonly LoggedMessage[],
    stepped: readonly Stepped[],
    halting?: Halting,
  ) {
    this.#parts = parts
    this.#messages = messages
    this.#items = stepped.map(({ result }, at) => this.#itemOf(messages[at] as Message, result))
    this.#halting = halting
    this.#marks = [parts.state?.mark() ?? 0]
  }

  /** At least one verdict. An error ends the turn before its message, and is thrown only if that would leave none. */
  async run(): Promise<Verdict[]> {
    const verdicts = this.#verdicts
    const fill = (): void => this.#full.abort()
    this.#parts.stopping.addEventListener('abort', fill)
    try {
      this.#passToNextCall()
      await this.#callUpTo(this.#items.length)
      while (isWithinPair(this.#messages, verdicts.length)) await this.#callUpTo(verdicts.length + 1)
    } catch (error) {
      if (isWithinPair(this.#messages, verdicts.length)) verdicts.pop()
      this.#undoUnsettled()
      if (verdicts.length === 0) throw error
    } finally {
      this.#parts.stopping.removeEventListener('abort', fill)
    }
    return verdicts
  }

  #itemOf({ stream, headers }: Message, result: Stepped['result']): Verdict | Call {
    if (!result || 'reason' in result) return result ?? []
    const message = { stream, key: result.key, payload: result.payload, headers }
    if (!this.#parts.caller) return passed(message, this.#parts)
    const input = inputOf(message, this.#parts.processor)
    return typeof input === 'string' ? { message, input } : input
  }

  async #callUpTo(end: number): Promise<void> {
    const calls = this.#items.slice(this.#verdicts.length, end).filter((item) => 'input' in item)
    if (calls.length === 0) return
    const host: Host = {
      ask: (request) => answer(request, this.#parts.caches),
      done: (outcome, index) => {
        const verdict = verdictOf(outcome, (calls[index] as Call).message, this.#parts)
        // A tombstone may pass though the call has failed.
        if (typeof outcome !== 'string' || isFault(verdict)) this.#undoUnsettled()
        this.#settle(verdict, true)
        this.#passToNextCall()
      },
    }
    const inputs = calls.map(({ input }) => input)
    await this.#parts.caller?.run(inputs, host, { forMs: STINT_MS, signal: this.#full.signal })
  }

  #passToNextCall(): void {
    const next = (): Verdict | Call | undefined => this.#items[this.#verdicts.length]
    for (let item = next(); item && !('input' in item); item = next()) this.#settle(item, false)
  }

  #settle(verdict: Verdict, wasCalled: boolean): void {
    const { state } = this.#parts
    if (!isFault(verdict))
      for (const { key, payload } of verdict) this.#characters += key.length + (payload?.length ?? 0)
    else if (this.#halting) throw this.#halting(verdict, this.#verdicts.length, wasCalled)
    this.#verdicts.push(verdict)
    this.#marks.push(state?.mark() ?? 0)
    if (this.#characters + (state?.changedCharacters ?? 0) > TURN_CHARACTERS_MAX) this.#full.abort()
  }

  /** Takes back what has been written to the state since the last verdict. */
  #undoUnsettled(): void {
    this.#parts.state?.undo(this.#marks[this.#verdicts.length] as number)
  }
}
