import { isBackfill } from '../../model/message.ts'
import type { Problem } from '../../model/problem.ts'
import { breathe } from '../../runtime/breathe.ts'
import { type QueueEntry, rejectMessage } from '../../runtime/replay-queue.ts'
import type { Effects, StageWorker, Urgency } from '../../runtime/stage.ts'
import type { Batch } from '../../storage/log.ts'
import type { Refusal } from '../../storage/storage.ts'
import type { Store, Write } from '../../storage/store.ts'
import { stepCarryover } from '../rebuild/carryover.ts'
import type { Version } from '../stored/node-row.ts'
import type { StateRow, ViewState } from '../stored/state.ts'
import type { Tables } from '../stored/tables.ts'
import { isHead, type View, type ViewNode } from '../view.ts'
import { applyChanges, putVersions } from './apply.ts'
import type { Backlog } from './backlog.ts'
import { Cache } from './cache.ts'
import { Fragments } from './fragments.ts'
import { type Input, readInput, readReplayed } from './input.ts'
import { Load } from './load.ts'
import { Records } from './records.ts'
import { type Outlet, type Refresh, Refresher } from './refresh.ts'
import { queueRefused } from './refused.ts'
import { isUnstarted, newSweep, stepSweep } from './sweep.ts'
import { BACKFILLED, FRESH_TRAIL_MAX, LANES, type Lane, LIVE, Trail } from './trail.ts'
import { openTransaction, Seams } from './transactions.ts'
import { TypeWatch } from './type-watch.ts'
import { walkUp } from './walk.ts'

export interface WorkerParts {
  readonly view: View
  readonly store: Store
  readonly tables: Tables
  readonly stateRow: StateRow
  readonly state: ViewState
  readonly backlogs: readonly [live: Backlog, backfill: Backlog]
  readonly cacheBytesMax: number
  readonly outlet?: Outlet
}

/**
 * Decides what a view does next. `take` applies changes and leaves a trail; `step` follows trails to their
 * documents, and only between transactions. Live work goes before backfill, so a document carries `backfill`
 * only if no live change is in it.
 */
export class ViewWorker implements StageWorker {
  readonly #parts: WorkerParts
  readonly #state: ViewState
  readonly #fresh: readonly [live: Trail, backfill: Trail]
  readonly #cache: Cache
  readonly #records: Records
  readonly #fragments: Fragments
  readonly #refresher: Refresher
  readonly #types: TypeWatch
  readonly #load = new Load()
  readonly #forwarding: boolean
  /** All input is taken, and a source has yet to send the rest of a transaction. */
  #awaited: Problem | undefined

  constructor(parts: WorkerParts) {
    const { view, tables, state } = parts
    this.#parts = parts
    this.#state = state
    this.#fresh = [new Trail(view, state.fresh?.[LIVE]), new Trail(view, state.fresh?.[BACKFILLED])]
    this.#cache = new Cache(parts.cacheBytesMax)
    this.#records = new Records(view, tables, this.#cache)
    this.#fragments = new Fragments(view, this.#cache)
    this.#refresher = new Refresher(
      view,
      tables.documents,
      this.#records,
      this.#fragments,
      state,
      parts.outlet,
    )
    this.#types = new TypeWatch(view, state.leanings)
    this.#forwarding = view.mode === 'operation-forwarding'
  }

  pending(): Urgency | undefined {
    if (this.#state.carryover) return 'first'
    if (this.#state.partway) return this.#awaited ? undefined : 'last'
    if (this.#state.draining || this.#fresh.some(({ size }) => size > 0)) return 'first'
    if (!this.#state.sweep && !this.#parts.backlogs.some(({ mayHaveWork }) => mayHaveWork)) return undefined
    return this.#load.prefersInput ? 'last' : 'alternate'
  }

  awaits(): Problem | undefined {
    return this.#awaited
  }

  warnings(): readonly Problem[] {
    return [...this.#types.warnings(), ...(this.#awaited ? [this.#awaited] : [])]
  }

  async take(batch: Batch, effects: Effects): Promise<number> {
    const [{ view }, state] = [this.#parts, this.#state]
    // Kafka has no order across streams.
    const seams = view.topicOf(view.output) === undefined ? new Seams(state.partway, batch) : undefined
    this.#awaited = undefined
    if (state.partway && !seams?.after(0)) {
      state.partway = undefined
      if (this.pending() === 'first') {
        this.#endTurn(effects)
        return 0
      }
    }
    // Once there are more changes than documents, visiting every document costs less than walking up.
    const isBulk = this.#load.begins(batch) && batch.backlog >= state.documents
    if (isBulk && batch.messages.some(isBackfill)) state.sweep = newSweep()
    const input = await readInput(view, batch.messages, {
      forwarding: this.#forwarding,
      adopted: state.adopted,
      endNear: this.#load.active && !this.#forwarding ? undefined : seams?.near.bind(seams),
      endsSoon: this.#forwarding && state.partway !== undefined,
    })
    state.partway = seams?.after(input.count)
    for (const { index, reason } of input.unusable) {
      effects.rejections.push(rejectMessage(batch, index, 'Data validation', reason))
    }
    await this.#apply(input, effects.writes)
    this.#deferLongTrails(effects.writes)
    this.#load.took(input.count, batch)
    if (!this.#load.active && input.count === batch.messages.length) state.adopted = []
    this.#endTurn(effects)
    return input.count
  }

  /** In place of `take`, for a definition that is being built: it applies all, whatever the transactions. */
  async absorb(input: Input, effects: Effects): Promise<void> {
    await this.#apply(input, effects.writes)
    this.#deferLongTrails(effects.writes)
    this.#endTurn(effects)
  }

  async replay(entries: readonly QueueEntry[], effects: Effects): Promise<void> {
    const mended = await (await import('../trust/mend.ts')).mend(entries, this.#parts, effects)
    if (mended) {
      this.#cache.clear()
      for (const key of mended.documents) this.#fresh[BACKFILLED].documents.add(key)
      return this.#endTurn(effects)
    }
    for (const { subject } of entries) if (subject !== undefined) this.#fresh[LIVE].documents.add(subject)
    const input = await readReplayed(this.#parts.view, entries, effects)
    await this.#apply(input, effects.writes)
    this.#endTurn(effects)
  }

  refused(refusals: readonly Refusal[], effects: Effects): Promise<void> {
    return queueRefused(refusals, this.#parts.view, this.#parts.tables.documents, effects)
  }

  async step(effects: Effects): Promise<void> {
    const { view, tables, backlogs } = this.#parts
    const state = this.#state
    const { writes } = effects
    const refresh =
      (lane: Lane): Refresh =>
      (keys) =>
        this.#refresher.refresh(keys, { backfill: lane === BACKFILLED }, effects)
    if (this.pending() === 'last') {
      this.#load.end()
      state.adopted = []
    }
    const lane = LANES.find((each) => this.#fresh[each].size > 0 || backlogs[each].mayHaveWork)
    if (state.carryover) {
      this.#cache.clear()
      state.carryover = await stepCarryover(state.carryover, this.#parts, this.#types, writes)
    } else if (state.partway) this.#reachEndOfInput(state.partway.open)
    else if (lane !== undefined && this.#fresh[lane].size > 0)
      await this.#followFresh(lane, refresh(lane), writes)
    else if (lane !== undefined) {
      // Fresh backfill waits for the live backlog, and while it is fresh it would hold up the input too.
      if (lane === LIVE) this.#defer(BACKFILLED, writes)
      await backlogs[lane].step(this.#records, refresh(lane), writes)
    } else if (state.sweep) state.sweep = await stepSweep(state.sweep, view, tables, refresh(BACKFILLED))
    this.#endTurn(effects)
  }

  #reachEndOfInput(open: readonly string[]): void {
    this.#awaited = openTransaction(this.#parts.view, open)
    if (!this.#awaited) this.#state.partway = undefined
  }

  async #apply({ versions }: Input, writes: Write[]): Promise<void> {
    for (const node of this.#parts.view.nodes) {
      const changes = versions.get(node.stream.name) ?? []
      if (changes.length === 0) continue
      this.#types.notice(node, changes)
      await this.#applyTo(node, changes, writes)
      await breathe()
    }
  }

  async #applyTo(node: ViewNode, changes: readonly Version[], writes: Write[]): Promise<void> {
    const isForwarded = this.#forwarding && isHead(node) && !this.#state.adopted.includes(node.stream.name)
    const sweepCovers = isUnstarted(this.#state.sweep) && !isForwarded
    if (sweepCovers && !node.stream.variation && changes.every(({ backfill }) => backfill)) {
      this.#cache.clear()
      return putVersions(node, this.#parts, changes, writes)
    }
    for (const { before, after, backfill, isSeen } of await applyChanges(
      node,
      this.#parts,
      changes,
      writes,
    )) {
      this.#records.update(node, before, after)
      for (const row of isSeen ? [before, after] : []) {
        this.#fragments.invalidate(node, row)
        if (!(backfill && sweepCovers)) this.#fresh[backfill ? BACKFILLED : LIVE].touch(node, row)
      }
    }
  }

  #deferLongTrails(writes: Write[]): void {
    for (const lane of LANES)
      if (this.#load.active || this.#fresh[lane].size > FRESH_TRAIL_MAX) this.#defer(lane, writes)
  }

  /** A forwarded HEAD change is emitted before the record changes again, so it stays fresh or is drained. */
  #defer(lane: Lane, writes: Write[]): void {
    const [trail, backlog] = [this.#fresh[lane], this.#parts.backlogs[lane]]
    backlog.takeWalks(trail, writes)
    if (this.#forwarding && trail.documents.size <= FRESH_TRAIL_MAX) return
    if (this.#forwarding) this.#state.draining = true
    backlog.takeDocuments(trail, writes)
  }

  async #followFresh(lane: Lane, refresh: Refresh, writes: Write[]): Promise<void> {
    const [trail, backlog] = [this.#fresh[lane], this.#parts.backlogs[lane]]
    const reached = trail.documents.size
    await walkUp(trail, this.#records)
    backlog.takeWalks(trail, writes)
    backlog.takeDocuments(trail, writes, Math.max(reached, FRESH_TRAIL_MAX))
    const keys = [...trail.documents]
    if (keys.length === 0) return
    // A slice holds one HEAD's documents.
    if (this.#parts.view.heads.length > 1) keys.sort()
    for (const key of keys.slice(0, await refresh(keys))) trail.documents.delete(key)
  }

  #endTurn(effects: Effects): void {
    this.#cache.trim()
    const [live, backfill] = this.#fresh
    if (!this.#parts.backlogs[LIVE].mayHaveWork) this.#state.draining = undefined
    this.#state.fresh = live.size + backfill.size > 0 ? [live.save(), backfill.save()] : undefined
    effects.writes.push(this.#parts.stateRow.write(this.#state))
    if (this.pending() === undefined) this.#load.settled()
  }
}
