import { isBackfill } from '../../model/message.ts'
import type { Problem } from '../../model/problem.ts'
import { breathe } from '../../runtime/breathe.ts'
import { type QueueEntry, rejectMessage } from '../../runtime/replay-queue.ts'
import type { Effects, StageWorker, Urgency } from '../../runtime/stage.ts'
import type { Batch } from '../../storage/log.ts'
import type { Refusal } from '../../storage/storage.ts'
import type { Write } from '../../storage/store.ts'
import { applyChanges, putVersions } from '../engine/apply.ts'
import { type Input, readInput, readReplayed } from '../engine/input.ts'
import { Load } from '../engine/load.ts'
import type { Records } from '../engine/records.ts'
import { type Refresh, Refresher, SHARED_CHUNK_DOCUMENTS_MAX } from '../engine/refresh.ts'
import { queueRefused } from '../engine/refused.ts'
import { newSweep } from '../engine/sweep.ts'
import { BACKFILLED, LIVE } from '../engine/trail.ts'
import { TypeWatch } from '../engine/type-watch.ts'
import { stepCarryover } from '../rebuild/carryover.ts'
import { documentKey } from '../stored/document-row.ts'
import type { Version } from '../stored/node-row.ts'
import { type StateRow, shelfServed, type ViewState } from '../stored/state.ts'
import { isHead, type ViewNode } from '../view.ts'
import { gather, groupsOf } from './gather.ts'
import type { Cached, Journal } from './journal.ts'
import { type LinkTrail, movesLinks } from './link-trail.ts'
import { Linker } from './linker.ts'
import { stepMove } from './move-documents.ts'
import { type SweepParts, stepSharedSweep } from './shared-sweep.ts'
import type { Track } from './tracks.ts'
import { linksFirst, type Update } from './updates.ts'

export interface ShardParts extends SweepParts {
  readonly stateRow: StateRow
  /** The view's own state. */
  readonly shared: ViewState
  readonly cached: Cached
  readonly journal: Journal
}

/**
 * One shard of a view on a shared store. It applies the changes of its partitions, and only after that commit
 * walks up from them, so that it sees every record that another shard's walk has missed. What it reaches
 * goes out as updates. It assembles the documents of the updates that come to it.
 */
export class ShardWorker implements StageWorker {
  readonly #parts: ShardParts
  readonly #records: Records
  readonly #refresher: Refresher
  readonly #linker: Linker
  readonly #types: TypeWatch
  readonly #load = new Load()
  readonly #linksFirst: boolean
  #mayBeAdopting = true

  constructor(parts: ShardParts) {
    const { view, tables, state, cached } = parts
    this.#parts = parts
    this.#records = cached.records
    this.#refresher = new Refresher(view, tables.documents, this.#records, cached.fragments, state)
    this.#linker = new Linker(view, tables, this.#records, state)
    this.#types = new TypeWatch(view, state.leanings)
    this.#linksFirst = linksFirst(view)
  }

  pending(): Urgency | undefined {
    const { shared, state, tracks } = this.#parts
    if (shared.move || tracks.hasFresh) return 'first'
    if (!state.sweep && !tracks.hasBacklog) return undefined
    return this.#load.prefersInput ? 'last' : 'alternate'
  }

  building(): boolean {
    return this.#parts.state.sweep !== undefined
  }

  warnings(): readonly Problem[] {
    return [...this.#types.warnings(), ...this.#linker.warnings()]
  }

  async take(batch: Batch, effects: Effects): Promise<number> {
    const isUpdates = batch.messages[0]?.stream === this.#parts.tracks.updates.stream
    const count = await (isUpdates ? this.#takeUpdates(batch, effects) : this.#takeChanges(batch, effects))
    this.#endTurn(effects)
    return count
  }

  async replay(entries: readonly QueueEntry[], effects: Effects): Promise<void> {
    const { view, tracks, journal } = this.#parts
    const mended = await (await import('../trust/mend.ts')).mend(entries, this.#parts, effects)
    if (mended) {
      journal.noteUnknown()
      for (const key of mended.documents) tracks.of('assemble', BACKFILLED).fresh.documents.add(key)
      for (const [node, row] of view.outsideReaders ? mended.records : [])
        (tracks.of('link', BACKFILLED).fresh as LinkTrail).change(node, row)
      return this.#endTurn(effects)
    }
    for (const { subject } of entries)
      if (subject !== undefined) tracks.of('assemble', LIVE).fresh.documents.add(subject)
    const input = await readReplayed(view, entries, effects)
    await this.#apply(input, effects.writes)
    this.#endTurn(effects)
  }

  async refused(refusals: readonly Refusal[], effects: Effects): Promise<void> {
    const { view, store, shared } = this.#parts
    return queueRefused(refusals, view, await store.table(shelfServed(shared).table), effects)
  }

  async step(effects: Effects): Promise<void> {
    const { shared, stateRow, state, tracks, journal } = this.#parts
    if (this.pending() === 'last') this.#load.end()
    await journal.catchUp()
    if (shared.move) {
      if (shared.carryover)
        shared.carryover = await stepCarryover(shared.carryover, this.#parts, this.#types, effects.writes)
      else
        await stepMove(
          shared.move,
          this.#parts,
          this.#handler(tracks.of('assemble', BACKFILLED), effects),
          effects,
        )
      effects.writes.push(stateRow.write(shared))
    } else if (tracks.hasFresh) await tracks.sendFresh(this.#records, this.#load.active, effects)
    else {
      const track = tracks.nextBacklog()
      if (!track) await stepSharedSweep(state.sweep ?? newSweep(), this.#parts, effects)
      else if (!(await tracks.stepWalks(track, this.#records, effects)))
        await track.backlog.stepDocuments(this.#handler(track, effects), effects.writes)
    }
    this.#endTurn(effects)
  }

  async #takeChanges(batch: Batch, effects: Effects): Promise<number> {
    const { view, state } = this.#parts
    // Once there are more changes than documents, visiting every document costs less than walking up.
    const isBulk = this.#load.begins(batch) && batch.backlog >= state.documents
    if (isBulk && batch.messages.some(isBackfill)) Object.assign(state, { sweep: newSweep(), loading: true })
    const input = await readInput(view, batch.messages, { forwarding: false, adopted: state.adopted })
    for (const { index, reason } of input.unusable)
      effects.rejections.push(rejectMessage(batch, index, 'Data validation', reason))
    await this.#apply(input, effects.writes)
    this.#load.took(input.count, batch)
    if (state.rebuild) state.rebuild.read += input.count
    return input.count
  }

  async #takeUpdates(batch: Batch, effects: Effects): Promise<number> {
    const { tracks, journal, rows, state } = this.#parts
    // Documents would show half a history. The sweep that follows it does the work of these updates.
    this.#mayBeAdopting &&= await rows.isAdopting(state.generation)
    if (this.#mayBeAdopting) return batch.messages.length
    await journal.catchUp()
    const { count, updates } = gather(batch.messages, tracks.updates, SHARED_CHUNK_DOCUMENTS_MAX)
    const isCrowded = this.#load.active || batch.backlog > 0 || updates.length > SHARED_CHUNK_DOCUMENTS_MAX
    const defer = ({ purpose, lane, target }: Update): void =>
      tracks.of(purpose, lane).backlog.addDocument(target, effects.writes)
    for (const update of updates) if (update.bulk && isCrowded) defer(update)
    for (const group of groupsOf(updates.filter(({ bulk }) => !(bulk && isCrowded)))) {
      const { purpose, lane } = group[0] as Update
      const done = await this.#handler(tracks.of(purpose, lane), effects)(group.map(({ target }) => target))
      group.slice(done).forEach(defer)
    }
    return count
  }

  /** What deals with this shard's own records on a track. */
  #handler({ purpose, lane }: Track, effects: Effects): Refresh {
    const manner = { backfill: lane === BACKFILLED, forced: purpose === 'announce' }
    if (purpose !== 'link') return (targets) => this.#refresher.refresh(targets, manner, effects)
    return (targets) =>
      this.#linker.link(targets, effects, (node, target, row, changed) => {
        if (!this.#linksFirst) return
        const { fresh } = this.#parts.tracks.of(changed ? 'announce' : 'assemble', lane)
        if (isHead(node)) fresh.documents.add(target)
        else fresh.touch(node, row)
      })
  }

  async #apply({ versions }: Input, writes: Write[]): Promise<void> {
    const applying = this.#parts.view.nodes.map(async (node) => {
      const changes = versions.get(node.stream.name) ?? []
      if (changes.length === 0) return
      this.#types.notice(node, changes)
      await this.#applyTo(node, changes, writes)
      await breathe()
    })
    await Promise.all(applying)
  }

  async #applyTo(node: ViewNode, changes: readonly Version[], writes: Write[]): Promise<void> {
    const { view, state, tracks, journal } = this.#parts
    // The sweep finds a document without a record only if it is stored, and another shard may be about to store it.
    for (const { key, text } of state.loading && isHead(node) ? changes : [])
      if (text === null) tracks.of('assemble', BACKFILLED).fresh.documents.add(documentKey(node.id, key))
    if (state.loading && !node.stream.variation && changes.every(({ backfill }) => backfill)) {
      journal.noteUnknown()
      return putVersions(node, this.#parts, changes, writes)
    }
    for (const applied of await applyChanges(node, this.#parts, changes, writes)) {
      if (!applied.isSeen) continue
      journal.note(node, applied)
      if (applied.backfill && state.loading) continue
      const lane = applied.backfill ? BACKFILLED : LIVE
      const relinks = view.outsideReaders && movesLinks(node, applied)
      for (const row of [applied.before, applied.after]) {
        if (relinks) (tracks.of('link', lane).fresh as LinkTrail).change(node, row)
        if (!(relinks && this.#linksFirst)) tracks.of('assemble', lane).fresh.touch(node, row)
      }
    }
  }

  #endTurn(effects: Effects): void {
    const { rows, shard, state, tracks, journal, cached } = this.#parts
    journal.write(effects.writes)
    cached.cache.trim()
    state.fresh = tracks.save()
    if (this.pending() === undefined) state.rebuild = undefined
    effects.writes.push(rows.write(shard.index, state))
    if (this.pending() === undefined) this.#load.settled()
  }
}
