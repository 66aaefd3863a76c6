import type { Problem } from '../../model/problem.ts'
import {
  type QueueEntry,
  type Rejection,
  rejectedMessage,
  rejectMessage,
} from '../../runtime/replay-queue.ts'
import type { Effects } from '../../runtime/stage.ts'
import type { Batch } from '../../storage/log.ts'
import type { Write } from '../../storage/store.ts'
import { readInput } from '../engine/input.ts'
import { openTransaction, Seams } from '../engine/transactions.ts'
import { ViewWorker, type WorkerParts } from '../engine/worker.ts'
import type { Building, ViewState } from '../stored/state.ts'
import { streamsOf } from '../view.ts'
import { Drafter } from './drafter.ts'
import { rulesOf } from './first-state.ts'
import { type HistoryParts, HistoryReader, type Picked } from './history.ts'

/** Changes that reach many documents need several slices each. With only one a batch, it might never catch up. */
const SLICES_PER_BATCH = 8

/**
 * A definition that is being built. It copies the old one's records, reads what it cannot copy, and drafts every
 * document. All the while it is shown the input that the old one takes, so the two stand at the same position.
 * A change to a record that is yet to be copied does no harm, as the copy replaces it with one at least as new.
 */
export class Successor {
  readonly #parts: WorkerParts
  readonly #building: Building
  readonly #worker: ViewWorker
  readonly #history: HistoryReader
  readonly #streams: string[]
  /** The streams whose unusable messages the old definition queues. */
  readonly #judgedAlike: readonly string[]
  #slicesLeft = 0

  constructor(parts: WorkerParts, building: Building, old: ViewState, surroundings: HistoryParts) {
    const { view, tables, state } = parts
    this.#parts = parts
    this.#building = building
    // Nothing is emitted, so no change needs a message of its own.
    const muted = { ...view, mode: 'read-delete' } as const
    this.#worker = new ViewWorker({
      ...parts,
      view: muted,
      outlet: { emitter: new Drafter(view, tables.documents, state) },
    })
    this.#history = new HistoryReader(view, building.history, surroundings)
    this.#streams = streamsOf(view)
    this.#judgedAlike = view.nodes
      .filter(({ stream }) =>
        old.holdings.some((held) => held.stream === stream.name && held.rules === rulesOf(stream)),
      )
      .map(({ stream }) => stream.name)
      .filter((stream) => !building.history.streams.includes(stream))
    // The source that it waited for may have left the project.
    building.isHeld = this.awaits() !== undefined
  }

  /** It has drafted every document, and all changes so far. */
  get isBuilt(): boolean {
    return this.#history.hasEnded && this.#worker.pending() === undefined
  }

  /** Keeping the drafts current goes before more input. */
  get isPressing(): boolean {
    const { state, backlogs } = this.#parts
    if (state.carryover || !this.#history.hasEnded) return false
    const hasBacklog = backlogs.some(({ mayHaveWork }) => mayHaveWork)
    return this.#worker.pending() === 'first' || (hasBacklog && this.#slicesLeft > 0)
  }

  /** Whether the drafts show one moment, and no half of a transaction. */
  async isWhole(): Promise<boolean> {
    return !this.#building.isCut && !this.awaits() && this.#history.isOvertaken()
  }

  awaits(): Problem | undefined {
    return this.isBuilt ? openTransaction(this.#parts.view, this.#building.open) : undefined
  }

  warnings(): readonly Problem[] {
    return this.#worker.warnings()
  }

  /** Does a slice of the building. */
  async step(effects: Effects): Promise<void> {
    this.#slicesLeft--
    if (this.#parts.state.carryover || this.#history.hasEnded) await this.#worker.step(effects)
    else {
      const read = await this.#history.next(effects.rejections)
      if (read) this.#noteSeam(read.batch, read.batch.messages.length)
      if (read) await this.#absorbPicked(read.batch, read.picked, effects)
    }
    effects.writes.push(this.#save())
  }

  /** Applies what the stage has just taken of a batch. */
  async follow(batch: Batch, count: number, effects: Effects): Promise<void> {
    if (count === 0) return
    const isHistory = this.#history.covers()
    const picked = batch.messages
      .slice(0, count)
      .flatMap((message, index) =>
        this.#streams.includes(message.stream) && !isHistory(message) ? [[message, index] as const] : [],
      )
    this.#building.isCut = this.#noteSeam(batch, count)
    await this.#absorbPicked(batch, picked, effects)
    this.#slicesLeft = SLICES_PER_BATCH
    effects.writes.push(this.#save())
  }

  reads(entry: QueueEntry): boolean {
    return entry.subject === undefined && this.#streams.includes(rejectedMessage(entry).stream)
  }

  /** Takes entries that it `reads`. */
  async replay(entries: readonly QueueEntry[], effects: Effects): Promise<void> {
    const picked = entries.map((entry, index) => [rejectedMessage(entry), index] as const)
    await this.#absorb(picked, (index, reason) => ({ ...(entries[index] as QueueEntry), reason }), effects)
    effects.writes.push(this.#save())
  }

  /** Says whether the next message may be of the same transaction. */
  #noteSeam(batch: Batch, count: number): boolean {
    const { view } = this.#parts
    if (view.topicOf(view.output) !== undefined) return false
    const partway = new Seams({ last: undefined, open: this.#building.open }, batch).after(count)
    this.#building.open = partway?.open ?? []
    return partway !== undefined && (count < batch.messages.length || batch.backlog > 0)
  }

  #absorbPicked(batch: Batch, picked: Picked, effects: Effects): Promise<void> {
    return this.#absorb(
      picked,
      (index, reason) => rejectMessage(batch, index, 'Data validation', reason),
      effects,
    )
  }

  async #absorb(
    picked: Picked,
    reject: (index: number, reason: string) => Rejection,
    effects: Effects,
  ): Promise<void> {
    const messages = picked.map(([message]) => message)
    const input = await readInput(this.#parts.view, messages, { forwarding: false, adopted: this.#streams })
    for (const { index, reason } of input.unusable) {
      const [{ stream }, place] = picked[index] as Picked[number]
      if (!this.#judgedAlike.includes(stream)) effects.rejections.push(reject(place, reason))
    }
    await this.#worker.absorb(input, effects)
  }

  #save(): Write {
    const { state, stateRow } = this.#parts
    this.#building.isHeld = this.awaits() !== undefined
    return stateRow.write(state)
  }
}
