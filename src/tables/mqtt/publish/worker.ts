import type { LoggedMessage } from '../../../model/message.ts'
import type { Problem } from '../../../model/problem.ts'
import { type QueueEntry, rejectedMessage, rejectMessage } from '../../../runtime/replay-queue.ts'
import type { Effects, StageSurroundings, StageWorker } from '../../../runtime/stage.ts'
import type { Batch } from '../../../storage/log.ts'
import { Advance, type Mark, placeOf, readMark } from './mark.ts'
import { Turn, type TurnParts } from './turn.ts'

/** A turn is one transaction, which holds up the broker's. */
const TURN_MESSAGES_MAX = 1000

export interface WorkerParts extends TurnParts {
  readonly surroundings: StageSurroundings
  /** Tells this life of the store from another. An embedded log has no `origin` to do that. */
  readonly life: string
}

/** Turns a stream's messages into records, which the broker then hands to subscribers. */
export class PublisherWorker implements StageWorker {
  readonly #parts: WorkerParts

  constructor(parts: WorkerParts) {
    this.#parts = parts
  }

  async take(batch: Batch, effects: Effects): Promise<number> {
    const { stream, surroundings, life } = this.#parts
    const { origin, offsets } = surroundings.log.locate(stream.name, batch.positionAfter(0))
    const mark = this.#mark(JSON.stringify([stream.name, origin || life]))
    const [advance, turn] = [new Advance(mark, offsets), new Turn(this.#parts, mark)]
    let at = 0
    for (; at < batch.messages.length; at++) {
      const place = placeOf(batch.messages, at)
      if (at >= TURN_MESSAGES_MAX && place[2] === 0) break
      const reason = advance.pass(place) ? turn.add(batch.messages[at] as LoggedMessage) : undefined
      if (reason === undefined) continue
      advance.reject(place)
      effects.rejections.push(rejectMessage(batch, at, 'Data validation', reason))
    }
    await this.#store(turn, advance.mark, effects)
    return at
  }

  async replay(entries: readonly QueueEntry[], effects: Effects): Promise<void> {
    const mark = this.#mark()
    const queued = await this.#parts.surroundings.queue.get(mark.replayed.map(([id]) => id))
    const replayed = mark.replayed.filter((_, at) => queued[at])
    const done = new Set(replayed.map(String))
    const turn = new Turn(this.#parts, mark)
    for (const [at, entry] of entries.entries()) {
      const name = [entry.id, Number(entries[at - 1]?.id === entry.id)] as const
      if (done.has(String(name))) continue
      const reason = turn.add(rejectedMessage(entry))
      if (reason === undefined) replayed.push(name)
      else effects.rejections.push({ ...entry, reason })
    }
    await this.#store(turn, { ...mark, replayed }, effects)
  }

  pending(): undefined {
    return undefined
  }

  /** It leaves no work pending. */
  async step(): Promise<void> {}

  /** It writes to no stream. */
  async refused(): Promise<void> {}

  warnings(): readonly Problem[] {
    return []
  }

  #mark(seal?: string): Mark {
    return readMark(this.#parts.engine.file.database, this.#parts.publisher.name, seal)
  }

  async #store(turn: Turn, mark: Mark, effects: Effects): Promise<void> {
    const { surroundings, publisher } = this.#parts
    const counted = (await surroundings.ledger.progress(publisher.name)).counts.sent ?? 0
    const sent = Math.max(mark.sent, counted) + turn.size
    // A power cut must not take back a message that has been published, nor a rejection that the mark has forgotten.
    await surroundings.secure()
    await turn.store({ ...mark, sent })
    effects.count('sent', sent - counted)
  }
}
