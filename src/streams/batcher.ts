import type { Clock } from '../model/clock.ts'
import type { Message } from '../model/message.ts'
import { MillraceError, messageOf } from '../model/problem.ts'
import { counted } from '../runtime/operation-parts.ts'
import type { Rejection, ReplayQueue, TurnedAway } from '../runtime/replay-queue.ts'
import { type Position, START } from '../storage/log.ts'
import { MessagesRefused, type Storage } from '../storage/storage.ts'
import type { Write } from '../storage/store.ts'

export interface Surroundings {
  readonly storage: Storage
  readonly queue: ReplayQueue
  readonly clock: Clock
}

/** Where a record came from. */
export interface Origin {
  readonly file: string | undefined
  readonly line: number
}

interface Batch<From> {
  readonly messages: Message[]
  /** One for each message. */
  readonly origins: From[]
  readonly rejections: TurnedAway[]
  length: number
}

export const BATCH_RECORDS = 4096
export const BATCH_LENGTH = 2 * 2 ** 20

/** Commits messages together with the rejections among them, while the next batch is read. */
export class Batcher<From extends Origin = Origin> {
  #stored = 0
  readonly #surroundings: Surroundings
  readonly #onRefused: (origin: From, reason: string) => void
  #batch = emptyBatch<From>()
  /** The last commit. If one fails, so do all after it. */
  #committed: Promise<void> = Promise.resolve()

  /** `onRefused` is told of each record that a broker would not take, once it is in the replay queue. */
  constructor(surroundings: Surroundings, onRefused: (origin: From, reason: string) => void) {
    this.#onRefused = onRefused
    this.#surroundings = surroundings
  }

  get isFull(): boolean {
    const { messages, rejections, length } = this.#batch
    return messages.length + rejections.length >= BATCH_RECORDS || length >= BATCH_LENGTH
  }

  add(message: Message, origin: From): void {
    this.#batch.origins.push(origin)
    this.#batch.messages.push(message)
    this.#batch.length += message.key.length + (message.payload?.length ?? 0)
  }

  reject(stream: string, rejection: Rejection): void {
    this.#batch.rejections.push({ stream, rejection, at: this.#batch.messages.length })
    this.#batch.length += rejection.message.length
  }

  /** Hands the batch over. Resolves once the one before it is committed, so that at most two are held. */
  commit(): Promise<void> {
    const [batch, previous] = [this.#batch, this.#committed]
    this.#batch = emptyBatch()
    this.#committed = previous.then(() => this.#write(batch))
    // The next call reports a failure; until then it must not count as unhandled.
    this.#committed.catch(() => {})
    return previous
  }

  /** Resolves once everything would survive a power cut. */
  async finish(beforeFlush?: () => Promise<void>): Promise<void> {
    await this.commit()
    await this.#committed
    await beforeFlush?.()
    await this.#surroundings.storage.flush()
  }

  async #write(batch: Batch<From>): Promise<void> {
    const { messages, rejections } = batch
    const { storage, queue } = this.#surroundings
    const writes = rejections.length > 0 ? await queue.addTurnedAway(rejections, messages, storage.log) : []
    if (messages.length + writes.length === 0) return
    try {
      await storage.commit({ writes, messages })
    } catch (error) {
      if (!(error instanceof MessagesRefused)) throw this.#notStored(error)
      await this.#queueRefused(error, batch, writes)
    }
    this.#stored += messages.length
  }

  async #queueRefused(
    { refusals }: MessagesRefused,
    { messages, origins }: Batch<From>,
    writes: Write[],
  ): Promise<void> {
    const { storage, queue } = this.#surroundings
    const ends = await this.#endsOf(refusals.map(({ message }) => message.stream))
    const reasons = new Map<From, string>()
    for (const refusal of refusals) {
      const index = messages.indexOf(refusal.message)
      const origin = origins[index] as From
      const { stream, key } = refusal.message
      const position = ends.get(stream) as Position
      // A later change to its key in the same batch is before `position`, so the start has to stand in for it.
      const isOvertaken =
        messages.findLastIndex((other) => other.key === key && other.stream === stream) > index
      writes.push(
        queue.addRefused(refusal, {
          file: origin.file,
          line: origin.line,
          standing: { stream, position: isOvertaken ? START : position, skip: 0 },
        }),
      )
      reasons.set(origin, refusal.reason)
    }
    await storage.commit({ writes, messages: [] })
    for (const [origin, reason] of reasons) this.#onRefused(origin, reason)
  }

  #notStored(error: unknown): MillraceError {
    const stored = `Only the first ${counted(this.#stored, 'message')}`
    const again = 'Only on a keyless stream does sending all again repeat records.'
    if (error instanceof MillraceError) {
      const partly = {
        code: 'not-stored',
        cause: `${stored} are sure to have gone in.`,
        fix: `Send the rest. ${again}`,
      }
      return this.#stored === 0 ? error : new MillraceError(error.kind, ...error.problems, partly)
    }
    return new MillraceError('failed', {
      code: 'not-stored',
      cause: `the data cannot be written: ${messageOf(error)}. ${stored} went in.`,
      fix: `Make room for the data, and send the rest. ${again}`,
    })
  }

  async #endsOf(streams: Iterable<string>): Promise<Map<string, Position>> {
    const ends = new Map<string, Position>()
    for (const stream of new Set(streams))
      ends.set(stream, await this.#surroundings.storage.log.end([stream]))
    return ends
  }
}

function emptyBatch<From>(): Batch<From> {
  return { messages: [], origins: [], rejections: [], length: 0 }
}
