import { excerptOf, type Unreadable } from '../formats/unreadable.ts'
import type { Message } from '../model/message.ts'
import { MillraceError, type Problem } from '../model/problem.ts'
import { breathe } from '../runtime/breathe.ts'
import type { Rejection } from '../runtime/replay-queue.ts'
import { Batcher, type Surroundings } from './batcher.ts'
import { KeyNotDeclared, Refusal } from './refusal.ts'

export interface Rejected {
  readonly file?: string
  readonly line: number
  readonly reason: string
}

export interface SendResult {
  /** Counts records: an update that became a delete and a create is one. */
  readonly accepted: number
  /** The first thousand. All of them are in the replay queue. */
  readonly rejected: Rejected[]
  readonly rejectedCount: number
  readonly warnings: Problem[]
}

/** How the records of one upload become messages. */
export interface Route<Item> {
  readonly stream: string
  readonly file: string | undefined
  /** Throws a `Refusal`. */
  readonly admit: (record: Item) => readonly Message[]
  /** What the replay queue keeps of a refused record, so that it can be tried again. */
  readonly keep: (record: Item) => Pick<Rejection, 'message' | 'context'>
}

type Verdict =
  { readonly messages: readonly Message[] } | { readonly rejection: Rejection; readonly refusal?: Refusal }

const REJECTED_MAX = 1000

/** The messages that a record becomes, or else its entry for the replay queue. */
export function admit<Item extends { line: number }>(record: Item | Unreadable, route: Route<Item>): Verdict {
  const { file } = route
  const { line } = record
  if ('fault' in record) {
    return { rejection: { group: 'Discard only', reason: record.fault, message: record.text, file, line } }
  }
  try {
    return { messages: route.admit(record) }
  } catch (refusal) {
    if (!(refusal instanceof Refusal)) throw refusal
    const { group, message: reason } = refusal
    const { message, context } = route.keep(record)
    const kept = group === 'Discard only' ? excerptOf(message) : message
    return { rejection: { group, reason, context, message: kept, file, line }, refusal }
  }
}

/** One call of `send`: takes records, and keeps the tally. */
export class Sending {
  accepted = 0
  rejectedCount = 0
  readonly warnings: Problem[] = []
  readonly #rejected: Rejected[] = []
  readonly #batcher: Batcher
  readonly #signal: AbortSignal | undefined
  #keyNotDeclared: KeyNotDeclared | undefined

  constructor(surroundings: Surroundings, signal: AbortSignal | undefined) {
    this.#batcher = new Batcher(surroundings, ({ file, line }, reason) => {
      this.accepted--
      this.#tally(file, line, reason)
    })
    this.#signal = signal
  }

  async take<Item extends { line: number }>(
    records: readonly (Item | Unreadable)[],
    route: Route<Item>,
  ): Promise<void> {
    this.#signal?.throwIfAborted()
    for (const record of records) {
      this.#admit(record, route)
      if (this.#batcher.isFull) await this.commit()
    }
    await breathe()
  }

  /** Gives way to the rest of the process during long work. Throws if the caller has given up. */
  breathe(): Promise<void> {
    this.#signal?.throwIfAborted()
    return breathe()
  }

  async commit(): Promise<void> {
    this.#checkKey()
    await this.#batcher.commit()
  }

  async finish(beforeFlush?: () => Promise<void>): Promise<SendResult> {
    this.#checkKey()
    await this.#batcher.finish(beforeFlush)
    const { accepted, rejectedCount, warnings } = this
    return { accepted, rejected: this.#rejected, rejectedCount, warnings }
  }

  /** Keeps what was taken before a failure, and gives the error to throw, which then says so. */
  async fail(error: unknown): Promise<unknown> {
    if (this.#missingKey() || this.accepted + this.rejectedCount === 0) return error
    await this.#batcher.finish()
    if (!(error instanceof MillraceError)) return error
    const cause = `the records before this failure were taken: ${this.accepted} accepted, ${this.rejectedCount} rejected.`
    return new MillraceError(error.kind, ...error.problems, { code: 'partly-sent', cause })
  }

  /** If nothing can go in without a key, that is one failure, not a rejection for every row. */
  #missingKey(): Problem | undefined {
    return this.accepted === 0 ? this.#keyNotDeclared?.problem : undefined
  }

  #checkKey(): void {
    const problem = this.#missingKey()
    if (problem) throw new MillraceError('usage', problem)
  }

  #admit<Item extends { line: number }>(record: Item | Unreadable, route: Route<Item>): void {
    const origin = { file: route.file, line: record.line }
    const verdict = admit(record, route)
    if ('messages' in verdict) {
      for (const message of verdict.messages) this.#batcher.add(message, origin)
      this.accepted++
      return
    }
    if (verdict.refusal instanceof KeyNotDeclared) this.#keyNotDeclared = verdict.refusal
    this.#batcher.reject(route.stream, verdict.rejection)
    this.#tally(origin.file, origin.line, verdict.rejection.reason)
  }

  #tally(file: string | undefined, line: number, reason: string): void {
    if (this.rejectedCount++ < REJECTED_MAX)
      this.#rejected.push({ ...(file === undefined ? {} : { file }), line, reason })
  }
}
