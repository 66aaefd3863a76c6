import type { Clock } from '../model/clock.ts'
import type { Batch, Position, Reader, ReadLimits } from '../storage/log.ts'

/** A reader, and the batch that it gave and the worker has yet to take all of. */
export class Feed {
  readonly #reader: Reader
  readonly #limits: ReadLimits
  readonly #clock: Clock
  readonly #windowMs: number
  #held: Batch | undefined
  #taken = 0
  /** Where the messages that are held begin. */
  #start: Position
  /** While more messages are being gathered, when that ends. */
  #dueMs: number | undefined

  constructor(reader: Reader, limits: ReadLimits, clock: Clock, windowMs = 0) {
    this.#reader = reader
    this.#limits = limits
    this.#clock = clock
    this.#windowMs = windowMs
    this.#start = reader.position
  }

  /** After all that has been taken. */
  get position(): Position {
    return this.#start
  }

  get missed(): readonly string[] {
    return this.#reader.missed
  }

  /** The messages to take next, or else how many milliseconds there will be none for, unless the reader wakes. */
  async offer(): Promise<Batch | number> {
    if (!this.#held) {
      const batch = await this.#reader.next(this.#limits)
      if (!batch) {
        this.#start = this.#reader.position
        return Number.POSITIVE_INFINITY
      }
      this.#held = batch
      this.#taken = 0
      if (this.#windowMs > 0 && batch.backlog === 0) this.#dueMs = this.#clock.monotonicMs() + this.#windowMs
    }
    if (this.#dueMs !== undefined) {
      const leftMs = this.#dueMs - this.#clock.monotonicMs()
      if (leftMs > 0) return leftMs
      this.#dueMs = undefined
      const more = await this.#reader.next(this.#limits)
      if (more) this.#held = joined(this.#held, more)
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
}

function joined(first: Batch, second: Batch): Batch {
  const { length } = first.messages
  return {
    messages: first.messages.concat(second.messages),
    backlog: second.backlog,
    positionAfter: (count) =>
      count <= length ? first.positionAfter(count) : second.positionAfter(count - length),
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
