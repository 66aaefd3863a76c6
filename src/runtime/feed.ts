import type { Clock } from '../model/clock.ts'
import type { Batch, Position, Reader, ReadLimits } from '../storage/log.ts'
import type { Gathering } from './stage.ts'

const AT_ONCE: Gathering = { windowMs: 0, messagesMax: 1 }

/** A reader, and the batch that it gave and the worker has yet to take all of. */
export class Feed {
  readonly #reader: Reader
  readonly #limits: ReadLimits
  readonly #clock: Clock
  readonly #gathering: Gathering
  readonly #gathered: Batch[] = []
  #held: Batch | undefined
  #taken = 0
  /** Where the messages that are held begin. */
  #start: Position
  /** While messages are being gathered, when that ends, and what may still be added. */
  #dueMs = 0
  #room = { messages: 0, bytes: 0 }

  constructor(reader: Reader, limits: ReadLimits, clock: Clock, gathering = AT_ONCE) {
    this.#reader = reader
    this.#limits = limits
    this.#clock = clock
    this.#gathering = gathering
    this.#start = reader.position
  }

  /** After all that has been taken. */
  get position(): Position {
    return this.#start
  }

  get missed(): readonly string[] {
    return this.#reader.missed
  }

  /** Whether it has messages that are yet to be taken. */
  get holds(): boolean {
    return this.#held !== undefined || this.#gathered.length > 0
  }

  /** The messages to take next, or else how many milliseconds there will be none for, unless the reader wakes. */
  async offer(): Promise<Batch | number> {
    if (!this.#held) {
      const restMs = await this.#gather()
      if (restMs > 0) return restMs
      this.#held = joined(this.#gathered.splice(0))
      this.#taken = 0
    }
    return restOf(this.#held, this.#taken)
  }

  took(count: number): void {
    const held = this.#held as Batch
    this.#taken += count
    if (this.#taken === held.messages.length) this.#held = undefined
    this.#start = this.#held ? held.positionAfter(this.#taken) : this.#reader.position
  }

  close(): Promise<void> {
    return this.#reader.close()
  }

  /** Reads what has arrived, and says how much longer to wait for more. */
  async #gather(): Promise<number> {
    const batch = await this.#reader.next(this.#limits)
    const nowMs = this.#clock.monotonicMs()
    if (this.#gathered.length === 0) {
      if (!batch) {
        this.#start = this.#reader.position
        return Number.POSITIVE_INFINITY
      }
      this.#dueMs = nowMs + this.#gathering.windowMs
      this.#room = { messages: this.#gathering.messagesMax, bytes: this.#limits.bytesMax }
    }
    if (batch) this.#gathered.push(batch)
    if (batch && this.#dueMs > nowMs && this.#fills(batch)) return 0
    return this.#dueMs - nowMs
  }

  #fills({ messages, backlog }: Batch): boolean {
    this.#room.messages -= messages.length
    for (const { payload } of messages) this.#room.bytes -= payload?.length ?? 0
    return backlog > 0 || this.#room.messages <= 0 || this.#room.bytes <= 0
  }
}

function joined(batches: readonly Batch[]): Batch {
  const last = batches.at(-1) as Batch
  if (batches.length === 1) return last
  return {
    messages: batches.flatMap(({ messages }) => messages),
    backlog: last.backlog,
    positionAfter(count) {
      let left = count
      for (const batch of batches) {
        if (left <= batch.messages.length) return batch.positionAfter(left)
        left -= batch.messages.length
      }
      throw new RangeError(`The batch has no message ${count}`)
    },
  }
}

function restOf(batch: Batch, taken: number): Batch {
  if (taken === 0) return batch
  return {
    messages: batch.messages.slice(taken),
    backlog: batch.backlog,
    positionAfter: (count) => batch.positionAfter(taken + count),
  }
}
