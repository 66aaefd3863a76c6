import type { Effects, OpenedStage, StageSurroundings } from '../../runtime/stage.ts'
import { Cache } from '../engine/cache.ts'
import { Fragments } from '../engine/fragments.ts'
import { Records } from '../engine/records.ts'
import { newSweep } from '../engine/sweep.ts'
import { firstState } from '../rebuild/first-state.ts'
import { writeDefinitionRow } from '../rebuild/rows.ts'
import { inherit, isHeir } from '../stored/bequest.ts'
import { StateRow, shelfServed, type ViewState } from '../stored/state.ts'
import { openJournalTable, Tables } from '../stored/tables.ts'
import { streamsOf, type View, type ViewLimits } from '../view.ts'
import { Journal } from './journal.ts'
import { ShardRows, type ShardState } from './shard-state.ts'
import { ShardWorker } from './shard-worker.ts'
import { Tracks } from './tracks.ts'

/** The first shard alone writes the view's own state, and carries records over. The others wait for it. */
export async function openShard(
  view: View,
  { documentBytesMax, cacheBytesMax }: ViewLimits,
  surroundings: StageSurroundings,
  effects: Effects,
): Promise<OpenedStage | undefined> {
  const { store, logger, shard, evictOthers } = surroundings
  const stateRow = await StateRow.open(store, view)
  const shared = await stateRow.read()
  const leads = shard.index === 0
  if (leads && !shared && (await isHeir(view, store))) {
    // As a second generation, it loads and then sweeps.
    const state = nextGeneration(view, documentBytesMax, undefined, 2)
    const documents = await inherit(view, state.generation, surroundings, effects)
    if (documents !== undefined) effects.writes.push(stateRow.write({ ...state, documents }))
    return undefined
  }
  if (shared?.fingerprint !== view.fingerprint) {
    if (leads && shared) logger.info({ stage: view.name }, `${view.name} has changed, and is being rebuilt`)
    if (leads) effects.writes.push(stateRow.write(nextGeneration(view, documentBytesMax, shared)))
    return undefined
  }
  if (shared.move && !leads) return undefined
  // A worker that still goes by the old definition must not change what is being carried over.
  if (shared.move) await evictOthers()
  if (leads && shared.documentBytesMax !== documentBytesMax) {
    shared.documentBytesMax = documentBytesMax
    effects.writes.push(stateRow.write(shared))
  }
  const rows = await ShardRows.open(store, view)
  const stored = await rows.read(shard.index)
  const resumes = (shared.since ?? [])
    .filter(([, since]) => since <= (stored?.generation ?? 0))
    .map(([name]) => name)
  const state =
    stored?.generation === shared.generation
      ? stored
      : { ...firstShardState(view, shared, stored, resumes), shardCount: shard.count }
  if (leads && !stored) {
    state.documents = shared.documents
    effects.count('documents', shared.documents)
  }
  // Under another limit, other documents fit.
  if (stored && state.documentBytesMax !== documentBytesMax)
    Object.assign(state, { sweep: newSweep(), loading: true })
  state.documentBytesMax = documentBytesMax
  const tables = await Tables.open(store, view, state.generation)
  const tracks = await Tracks.open(view, tables, shard, state)
  // One worker may come to hold all shards.
  const cache = new Cache(Math.floor(cacheBytesMax / shard.count))
  const cached = { cache, records: new Records(view, tables, cache), fragments: new Fragments(view, cache) }
  const journal = await Journal.open(
    view,
    await openJournalTable(store, view, state.generation),
    shard,
    cached,
  )
  effects.writes.push(rows.write(shard.index, state))
  if (leads) effects.writes.push(writeDefinitionRow(view, tables.work))
  effects.count('documents', 0)
  const parts = { view, store, shard, tables, tracks, stateRow, shared, rows, state, cached, journal }
  return { worker: new ShardWorker(parts), resumes }
}

function nextGeneration(
  view: View,
  documentBytesMax: number,
  old: ViewState | undefined,
  generation?: number,
): ViewState {
  const state = firstState(view, documentBytesMax, old, generation)
  const carried = (old?.since ?? []).filter(([name]) =>
    state.carryover?.sources.some(({ stream }) => stream === name),
  )
  const since = new Map([...streamsOf(view).map((name) => [name, state.generation] as const), ...carried])
  const move = old && { from: shelfServed(old), done: 0 }
  return { ...state, move, adopted: [], sweep: undefined, since: [...since] }
}

function firstShardState(
  view: View,
  { generation, epoch, documentBytesMax }: ViewState,
  old: ShardState | undefined,
  resumes: readonly string[],
): Omit<ShardState, 'shardCount'> {
  const isRebuild = generation > 1
  const isAdopted = (stream: string): boolean =>
    !resumes.includes(stream) || (old?.adopted.includes(stream) ?? false)
  return {
    generation,
    epoch,
    documentBytesMax,
    documents: old?.documents ?? 0,
    fresh: undefined,
    adopted: isRebuild ? streamsOf(view).filter(isAdopted) : [],
    sweep: isRebuild ? newSweep() : undefined,
    loading: isRebuild,
    rebuild: isRebuild ? { read: 0, swept: 0 } : undefined,
    leanings: [],
    omissions: [],
  }
}
