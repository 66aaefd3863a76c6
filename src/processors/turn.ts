import type { LoggedMessage, Message } from '../model/message.ts'
import type { Host, Outcome } from '../sandbox/contract.ts'
import { Refusal } from '../streams/refusal.ts'
import type { Cache } from './caches/cache.ts'
import { answer } from './caches/desk.ts'
import type { DurableState } from './caches/durable.ts'
import type { Caller } from './caller.ts'
import { faultOf, inputOf, stumblesOnTombstone } from './calls.ts'
import { type Outlet, passedHeaders } from './outlet.ts'
import type { Processor } from './processor.ts'
import { messagesIn } from './results.ts'
import type { Fault, Stepped } from './steps/contract.ts'

/** A slow script commits this often, and notices a pause as soon. */
const STINT_MS = 500
/** Of output and state together. */
const TURN_CHARACTERS_MAX = 8 * 2 ** 20

/** What has become of one message. */
export type Verdict = readonly Message[] | Fault

export interface TurnParts {
  readonly processor: Processor
  readonly caller: Caller | undefined
  readonly caches: ReadonlyMap<string, Cache>
  readonly state: DurableState | undefined
  /** By stream. None where the streams have no rules. */
  readonly outlets: ReadonlyMap<string, Outlet>
  readonly stopping: AbortSignal
}

/** A message that waits for the script. */
interface Call {
  readonly message: Message
  readonly input: string
}

/** Thrown to end the calls at a message that fails. */
class Stop extends Error {}

export function isFault(verdict: Verdict): verdict is Fault {
  return 'reason' in verdict
}

/** Takes the first of some messages through the script, in order. The state keeps the writes of those that pass. */
export class Turn {
  readonly #parts: TurnParts
  readonly #messages: readonly LoggedMessage[]
  readonly #items: readonly (Verdict | Call)[]
  readonly #stops: boolean
  readonly #full = new AbortController()
  readonly #verdicts: Verdict[] = []
  /** The state's, before each message and after the last. */
  readonly #marks: number[]
  #characters = 0

  /** @param stops Whether the first fault is the last verdict. */
  constructor(
    parts: TurnParts,
    messages: readonly LoggedMessage[],
    stepped: readonly Stepped[],
    stops: boolean,
  ) {
    this.#parts = parts
    this.#messages = messages
    this.#items = stepped.map(({ result }, at) => this.#itemOf(messages[at] as Message, result))
    this.#stops = stops
    this.#marks = [parts.state?.mark ?? 0]
  }

  /** At least one verdict. An outage ends the turn, and is thrown only if it would leave none. */
  async run(): Promise<Verdict[]> {
    const verdicts = this.#verdicts
    const fill = (): void => this.#full.abort()
    this.#parts.stopping.addEventListener('abort', fill)
    try {
      this.#passToNextCall()
      await this.#call(this.#items.length)
      while (this.#isWithinPair(verdicts.length)) await this.#call(verdicts.length + 1)
    } catch (error) {
      if (!(error instanceof Stop)) {
        if (this.#isWithinPair(verdicts.length)) verdicts.pop()
        this.undo(verdicts.length)
        if (verdicts.length === 0) throw error
      }
    } finally {
      this.#parts.stopping.removeEventListener('abort', fill)
    }
    return verdicts
  }

  /** Takes back what the messages from this one on have written to the state. */
  undo(index: number): void {
    this.#parts.state?.undo(this.#marks[index] as number)
  }

  /** Where the message of the log begins that this one is made from. */
  startOf(index: number): number {
    return this.#isWithinPair(index) ? index - 1 : index
  }

  /** An update that changes its key may arrive as two messages, which have one place in the log. */
  #isWithinPair(index: number): boolean {
    const [first, second] = [this.#messages[index - 1], this.#messages[index]]
    return (
      second?.offset !== undefined && first?.offset === second.offset && first.partition === second.partition
    )
  }

  #itemOf({ headers }: Message, result: Stepped['result']): Verdict | Call {
    if (!result || 'reason' in result) return result ?? []
    const { processor, caller } = this.#parts
    const { key, payload } = result
    const stream = processor.outputs[0].name
    if (!caller) return this.#admitted([{ stream, key, payload, headers: passedHeaders(headers) }])
    const message = { stream, key, payload, headers }
    const input = inputOf(message, processor)
    return typeof input === 'string' ? { message, input } : input
  }

  async #call(end: number): Promise<void> {
    const calls = this.#items.slice(this.#verdicts.length, end).filter((item) => 'input' in item)
    if (calls.length === 0) return
    const host: Host = {
      ask: (request) => answer(request, this.#parts.caches),
      done: (outcome, index) => {
        this.#settle(this.#verdictOf(outcome, (calls[index] as Call).message))
        this.#passToNextCall()
      },
    }
    const inputs = calls.map(({ input }) => input)
    await this.#parts.caller?.run(inputs, host, { forMs: STINT_MS, signal: this.#full.signal })
  }

  #passToNextCall(): void {
    const next = (): Verdict | Call | undefined => this.#items[this.#verdicts.length]
    for (let item = next(); item && !('input' in item); item = next()) this.#settle(item)
  }

  #settle(verdict: Verdict): void {
    const { state } = this.#parts
    if (isFault(verdict)) this.undo(this.#verdicts.length)
    else for (const { key, payload } of verdict) this.#characters += key.length + (payload?.length ?? 0)
    this.#verdicts.push(verdict)
    this.#marks.push(state?.mark ?? 0)
    if (this.#stops && isFault(verdict)) throw new Stop()
    if (this.#characters + (state?.changedCharacters ?? 0) > TURN_CHARACTERS_MAX) this.#full.abort()
  }

  #verdictOf(outcome: Outcome, message: Message): Verdict {
    const { processor } = this.#parts
    if (typeof outcome !== 'string') {
      if (processor.settings.mia || !stumblesOnTombstone(outcome, message))
        return faultOf(outcome, message, processor)
      this.undo(this.#verdicts.length)
      const headers = passedHeaders(message.headers)
      return this.#admitted(processor.outputs.map(({ name }) => ({ ...message, stream: name, headers })))
    }
    try {
      return this.#admitted(messagesIn(outcome, message, processor))
    } catch (error) {
      if (!(error instanceof Refusal)) throw error
      return { group: error.group, reason: `${processor.script?.current?.name} ${error.message}` }
    }
  }

  #admitted(messages: readonly Message[]): Verdict {
    const admitted: Message[] = []
    for (const message of messages) {
      try {
        admitted.push(...(this.#parts.outlets.get(message.stream)?.admit(message) ?? [message]))
      } catch (error) {
        if (!(error instanceof Refusal)) throw error
        return { group: error.group, reason: `The result does not fit "${message.stream}": ${error.message}` }
      }
    }
    return admitted
  }
}
