// A sweep on a shared store sends an update for every record. Each shard that has loaded wants one, and
// the last to finish loading does it for all.

import type { Effects } from '../../runtime/stage.ts'
import type { Shard } from '../../storage/log.ts'
import type { Store } from '../../storage/store.ts'
import { SLICE_DOCUMENTS_MAX } from '../engine/refresh.ts'
import { isUnstarted, stepSweep } from '../engine/sweep.ts'
import { BACKFILLED } from '../engine/trail.ts'
import { documentKey } from '../stored/document-row.ts'
import type { Sweep } from '../stored/state.ts'
import { dropOtherGenerations, type Tables } from '../stored/tables.ts'
import type { View } from '../view.ts'
import type { ShardRows, ShardState } from './shard-state.ts'
import type { Tracks } from './tracks.ts'

export interface SweepParts {
  readonly view: View
  readonly store: Store
  readonly tables: Tables
  readonly shard: Shard
  readonly tracks: Tracks
  readonly rows: ShardRows
  readonly state: ShardState
}

export async function stepSharedSweep(sweep: Sweep, parts: SweepParts, effects: Effects): Promise<void> {
  const { view, store, state } = parts
  // This is committed before the others are looked at, so two shards never leave the sweep to each other.
  if (state.loading) Object.assign(state, { loading: false, adopted: [] })
  else if (isUnstarted(sweep) && (await isAnotherLoading(parts))) state.sweep = undefined
  else {
    if (isUnstarted(sweep)) await dropOtherGenerations(store, view, state.generation)
    state.sweep = await sendSlice(sweep, parts, effects)
  }
}

async function isAnotherLoading({ rows, shard, state: { generation } }: SweepParts): Promise<boolean> {
  const states = await rows.all()
  return Array.from({ length: shard.count }, (_, index) => states.get(index)).some((other) =>
    // One that has yet to open after a rebuild will begin by loading.
    other?.generation === generation ? other.loading : generation > 1,
  )
}

/** First a pass for the lists of each node that has children, then those for the documents. */
async function sendSlice(
  { pass, after }: Sweep,
  { view, tables, tracks, state }: SweepParts,
  effects: Effects,
): Promise<Sweep | undefined> {
  const parents = view.nodes.filter(({ children }) => view.outsideReaders && children.length > 0).reverse()
  const node = parents[pass]
  if (node) {
    const keys = await tables.of(node).keys({ after, rowsMax: SLICE_DOCUMENTS_MAX })
    const targets = keys.map((key) => documentKey(node.id, key))
    tracks.send(tracks.of('link', BACKFILLED), targets, true, effects)
    return keys.length > 0 ? { pass, after: keys.at(-1) } : { pass: pass + 1 }
  }
  const rest = await stepSweep({ pass: pass - parents.length, after }, view, tables, async (targets) => {
    tracks.send(tracks.of('assemble', BACKFILLED), targets, true, effects)
    if (state.rebuild) state.rebuild.swept += targets.length
    return targets.length
  })
  return rest && { ...rest, pass: rest.pass + parents.length }
}
