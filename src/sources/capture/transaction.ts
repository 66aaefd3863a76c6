import { type Message, transactionHeaders } from '../../model/message.ts'
import type { Effects } from '../../runtime/stage.ts'
import { type Occasion, occasionOf } from './outlet.ts'
import type { OpenTransaction } from './state.ts'

/** A transaction of the database, from its first entry until its end is marked. */
export class Transaction {
  readonly id: string
  readonly occasion: Occasion
  readonly #timeMs: number
  readonly #handled: Map<string, number>
  readonly #seen = new Map<string, number>()
  #held: readonly Message[]
  /** Where its messages begin among those of the step. */
  #from = 0

  constructor(
    {
      id,
      timeMs,
      handled = [],
      held = [],
    }: Pick<OpenTransaction, 'id' | 'timeMs'> & Partial<OpenTransaction>,
    nowMs: number,
  ) {
    this.id = id
    this.occasion = occasionOf(transactionHeaders(id, false), timeMs, nowMs, id)
    this.#timeMs = timeMs
    this.#handled = new Map(handled)
    this.#held = held
  }

  /** Counts an entry, and says whether it is yet to be dealt with, as some are not after a restart. */
  isNew(stream: string): boolean {
    const seen = (this.#seen.get(stream) ?? 0) + 1
    this.#seen.set(stream, seen)
    if (seen <= (this.#handled.get(stream) ?? 0)) return false
    this.#handled.set(stream, seen)
    return true
  }

  /** Comes before its first message in a step. */
  resume({ messages }: Effects): void {
    this.#from = messages.length
    messages.push(...this.#held)
    this.#held = []
  }

  /** Ends a step within it. */
  suspend({ messages, turnedAway }: Effects): OpenTransaction {
    const lasts = this.#lasts(messages).sort((a, b) => b - a)
    this.#held = lasts.flatMap((at) => messages.splice(at, 1)).reverse()
    for (const [index, record] of turnedAway.entries())
      turnedAway[index] = { ...record, at: record.at - lasts.filter((at) => at < record.at).length }
    return { id: this.id, timeMs: this.#timeMs, handled: [...this.#handled], held: this.#held }
  }

  end({ messages }: Effects): void {
    const headers = transactionHeaders(this.id, true)
    for (const at of this.#lasts(messages)) messages[at] = { ...(messages[at] as Message), headers }
  }

  /** Where the last of its messages for each stream is. */
  #lasts(messages: readonly Message[]): number[] {
    const lasts = new Map<string, number>()
    for (let at = this.#from; at < messages.length; at++) lasts.set((messages[at] as Message).stream, at)
    return [...lasts.values()]
  }
}
