import type { Problem } from '../../model/problem.ts'
import { type QueueEntry, rejectedMessage } from '../../runtime/replay-queue.ts'
import type { Effects, Errand, StageWorker, Urgency } from '../../runtime/stage.ts'
import type { Batch } from '../../storage/log.ts'
import type { Refusal } from '../../storage/storage.ts'
import type { ViewState } from '../stored/state.ts'
import type { Successor } from './successor.ts'

/** How many turns the old definition gets to emit what it owes. After that, this counts as backfill. */
const PATIENCE_TURNS = 64

export interface RebuildParts {
  /** Works by the old definition. */
  readonly old: StageWorker
  readonly oldState: ViewState
  readonly oldStreams: readonly string[]
  readonly successor: Successor
  /** Adds the write that makes the successor the view. */
  takeOver(effects: Effects): void
}

/** Keeps a view going by its old definition, builds the new one in errands, and ends with the takeover. */
export class RebuildWorker implements StageWorker {
  readonly #parts: RebuildParts
  #isErrandsTurn = true
  #patience = PATIENCE_TURNS
  #hasEnded = false

  constructor(parts: RebuildParts) {
    this.#parts = parts
  }

  pending(): Urgency | undefined {
    const { old, successor } = this.#parts
    return successor.isPressing ? 'first' : old.pending()
  }

  awaits(): Problem | undefined {
    const { old, successor } = this.#parts
    return old.awaits?.() ?? (this.pending() ? undefined : successor.awaits())
  }

  warnings(): readonly Problem[] {
    const { old, successor } = this.#parts
    return [
      ...new Map([...old.warnings(), ...successor.warnings()].map((each) => [each.cause, each])).values(),
    ]
  }

  async take(batch: Batch, effects: Effects): Promise<number> {
    const { old, oldStreams, successor } = this.#parts
    const places = batch.messages.flatMap(({ stream }, index) => (oldStreams.includes(stream) ? [index] : []))
    const own: Batch = {
      messages: batch.messages.filter(({ stream }) => oldStreams.includes(stream)),
      backlog: batch.backlog,
      positionAfter: (count) => batch.positionAfter((places[count - 1] ?? -1) + 1),
    }
    const count = places[places.length > 0 ? await old.take(own, effects) : 0] ?? batch.messages.length
    await successor.follow(batch, count, effects)
    this.#isErrandsTurn = true
    return count
  }

  step(effects: Effects): Promise<void> {
    const { old, successor } = this.#parts
    if (successor.isPressing && old.pending() !== 'first') return successor.step(effects)
    this.#isErrandsTurn = true
    return old.step(effects)
  }

  async replay(entries: readonly QueueEntry[], effects: Effects): Promise<void> {
    const { old, oldStreams, successor } = this.#parts
    const isOld = (entry: QueueEntry): boolean =>
      !successor.reads(entry) || oldStreams.includes(rejectedMessage(entry).stream)
    await old.replay(entries.filter(isOld), effects)
    await successor.replay(
      entries.filter((entry) => successor.reads(entry) && !effects.postponed.includes(entry.id)),
      effects,
    )
  }

  refused(refusals: readonly Refusal[], effects: Effects): Promise<void> {
    return this.#parts.old.refused(refusals, effects)
  }

  async errand(): Promise<Errand | undefined> {
    // While no input comes, the runtime would run errands alone, and none of the pending work.
    const errand = this.#isErrandsTurn || !this.pending() ? await this.#nextErrand() : undefined
    if (!errand) return undefined
    return (effects) => {
      this.#isErrandsTurn = false
      return errand(effects)
    }
  }

  async isOutdated(): Promise<boolean> {
    return this.#hasEnded
  }

  /** With this, the runtime opens a new worker in place of an outdated one. */
  readonly finish = async (): Promise<void> => {}

  async #nextErrand(): Promise<Errand | undefined> {
    const { old, oldState, successor, takeOver } = this.#parts
    // The stream must have been told all of one definition before it can be told how the next differs.
    if (oldState.handover) return old.errand?.()
    if (!successor.isBuilt) return (effects) => successor.step(effects)
    if (!(await successor.isWhole()) || (old.pending() && this.#patience-- > 0)) return undefined
    return async (effects) => {
      takeOver(effects)
      this.#hasEnded = true
    }
  }
}
