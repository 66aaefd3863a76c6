import type { RebuildProgress } from '../../runtime/rebuild.ts'
import type { Store } from '../../storage/store.ts'
import { ShardRows } from '../cluster/shard-state.ts'
import { type Building, type Carryover, StateRow, type ViewState } from '../stored/state.ts'
import type { View } from '../view.ts'
import { openSuccessorRow } from './rows.ts'

/** How far a view's rebuild has come, in any process. Undefined if none is under way. */
export async function rebuildOf(view: View, store: Store): Promise<RebuildProgress | undefined> {
  const state = await (await StateRow.open(store, view)).read()
  if (!state) return undefined
  if (view.sinkId !== undefined) return inPlace(state, view, store)
  const next = await (await openSuccessorRow(store, state.shelf)).read()
  if (next) return beside(next, state)
  const { done = 0, total = 0 } = state.handover ?? {}
  return state.handover && { phase: 'emitting', done: Math.min(done, total), total, readers: 'new' }
}

/** On the embedded store: whether a rebuild has work left that needs no more input. */
export async function hasRebuildWork(view: View, store: Store): Promise<boolean> {
  const state = await (await StateRow.open(store, view)).read()
  if (!state || state.handover) return state !== undefined
  const next = await (await openSuccessorRow(store, state.shelf)).read()
  return next?.building?.isHeld === false
}

function beside({ carryover, building, documents }: ViewState, old: ViewState): RebuildProgress {
  if (carryover) return copying(carryover)
  const { streams, horizon, done, left } = (building as Building).history
  if (streams.length > 0 && horizon === undefined)
    return { phase: 'reading', done, total: left === undefined ? undefined : done + left, readers: 'old' }
  return { phase: 'assembling', done: documents, total: Math.max(documents, old.documents), readers: 'old' }
}

async function inPlace(state: ViewState, view: View, store: Store): Promise<RebuildProgress | undefined> {
  if (state.carryover) return copying(state.carryover)
  if (state.generation === 1) return undefined
  const rows = await ShardRows.open(store, view)
  const shards = [...(await rows.all()).values()]
  const total = shards.reduce((sum, { documents }) => sum + documents, 0)
  if (state.move) return { phase: 'copying', done: state.move.done, total, readers: 'old' }
  const own = shards.flatMap(({ generation, rebuild }) => (generation === state.generation && rebuild) || [])
  if (own.length === 0 && shards.every(({ generation }) => generation === state.generation)) return undefined
  const sum = (name: 'read' | 'swept'): number => own.reduce((count, shard) => count + shard[name], 0)
  if (await rows.isAdopting(state.generation)) return { phase: 'reading', done: sum('read'), readers: 'old' }
  return { phase: 'assembling', done: Math.min(sum('swept'), total), total, readers: 'mixed' }
}

function copying({ done, total }: Carryover): RebuildProgress {
  return { phase: 'copying', done: total === undefined ? 0 : done, total, readers: 'old' }
}
