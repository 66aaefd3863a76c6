import { MillraceError, messageOf } from '../../../model/problem.ts'
import { committedBatches, type StoredBatch } from '../records/committed.ts'
import { type Decoded, decodeBatch } from '../records/decode.ts'
import type { Route } from '../routes.ts'
import type { Fetched } from '../wire/fetch.ts'

/** Messages that follow each other in one partition. */
export interface Run extends Decoded {
  readonly cursor: Cursor
  /** The cursor's offset after them. */
  readonly after: number
}

/** Where one stream is being read in one partition, and what has been fetched ahead of that. */
export class Cursor {
  readonly route: Route
  readonly topicId: string
  readonly partition: number
  /** All before it has been taken, or is no message. */
  offset: number
  fetchOffset: number
  highWatermark = 0
  /** As fetched, so mostly compressed. Only one batch at a time is decoded. */
  bufferedBytes = 0
  #stableOffset = 0
  #batches: StoredBatch[] = []
  /** What is left of the first batch. */
  #decoded: Decoded | undefined

  constructor(route: Route, topicId: string, partition: number, offset: number) {
    this.route = route
    this.topicId = topicId
    this.partition = partition
    this.offset = offset
    this.fetchOffset = offset
  }

  get backlog(): number {
    return Math.max(0, this.#stableOffset - this.offset)
  }

  /** The time of the next batch, if one is waiting. */
  get waitingSinceMs(): number | undefined {
    return this.#batches[0]?.timeMs
  }

  /** Until the first answer, so that `backlog` counts a partition whose broker is slow. */
  expect(end: number): void {
    this.#stableOffset = end
  }

  /** Takes the answer to a fetch from `fetchOffset`. */
  accept(fetched: Fetched): void {
    const { batches, nextOffset } = committedBatches(fetched)
    for (const batch of batches) {
      this.#batches.push(batch)
      this.bufferedBytes += batch.bytes.length
    }
    this.fetchOffset = Math.max(this.fetchOffset, nextOffset)
    this.highWatermark = fetched.highWatermark
    this.#stableOffset = fetched.stableOffset
    this.#skipGap()
  }

  /** Goes on from the partition's first offset, when `fetchOffset` is no longer in it. */
  restartAt(start: number): void {
    if (start < this.fetchOffset) {
      this.#batches = []
      this.#decoded = undefined
      this.bufferedBytes = 0
    }
    this.fetchOffset = start
    this.#skipGap()
  }

  /** From the first waiting batch, up to these limits. It gives none only if all of that batch lay behind. */
  take(messagesMax: number, bytesMax: number): Run & { readonly bytes: number } {
    const batch = this.#batches[0] as StoredBatch
    const { messages, offsets } = this.#decoded ?? this.#decode(batch)
    let count = 0
    let bytes = 0
    for (const { key, payload } of messages) {
      bytes += key.length + (payload?.length ?? 0)
      if (++count >= messagesMax || bytes >= bytesMax) break
    }
    const taken = { messages: messages.splice(0, count), offsets: offsets.splice(0, count) }
    this.#decoded = messages.length > 0 ? { messages, offsets } : undefined
    if (this.#decoded) this.offset = offsets[0] as number
    else {
      this.#batches.shift()
      this.bufferedBytes -= batch.bytes.length
      this.#skipGap()
    }
    return { ...taken, cursor: this, after: this.offset, bytes }
  }

  #skipGap(): void {
    const [next] = this.#batches
    this.offset = next ? Math.max(this.offset, next.baseOffset) : this.fetchOffset
  }

  #decode({ bytes, baseOffset }: StoredBatch): Decoded {
    try {
      return decodeBatch(bytes, this.route.stream, this.offset, this.partition)
    } catch (error) {
      throw new MillraceError('failed', {
        code: 'kafka-unreadable',
        place: `topic "${this.route.topic}", partition ${this.partition}, offset ${baseOffset}`,
        cause: `these records cannot be read: ${messageOf(error)}`,
        fix: 'If this lasts, remove them with kafka-delete-records, and send them again.',
      })
    }
  }
}
