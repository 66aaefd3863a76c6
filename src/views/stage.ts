import type { Stage } from '../runtime/stage.ts'
import { START } from '../storage/log.ts'
import { exchangeOf } from './cluster/updates.ts'
import { awaitableStreams } from './engine/transactions.ts'
import { hasRebuildWork, rebuildOf } from './rebuild/progress.ts'
import { StateRow } from './stored/state.ts'
import { isOrder } from './trust/order.ts'
import { streamsOf, type View, type ViewLimits } from './view.ts'

export function viewStage(view: View, limits: ViewLimits): Stage {
  const common: Omit<Stage, 'open'> = {
    name: view.name,
    kind: 'view',
    reads: streamsOf(view),
    writes: [view.output],
    // That a view waits for the rest of a transaction holds only while a source writes the stream.
    fingerprint: [view.fingerprint, limits.documentBytesMax, ...awaitableStreams(view)].join('/'),
    rebuild: (store) => rebuildOf(view, store),
    isRemedy: isOrder,
  }
  if (view.sinkId !== undefined) {
    const open: Stage['open'] = async (surroundings, effects) =>
      (await import('./cluster/open-shard.ts')).openShard(view, limits, surroundings, effects)
    return { ...common, exchange: exchangeOf(view), open }
  }
  return {
    ...common,
    errands: async (store) => ((await hasRebuildWork(view, store)) ? [START] : []),
    async formerReads(store) {
      const state = await (await StateRow.open(store, view)).read()
      return state?.holdings.map(({ stream }) => stream) ?? []
    },
    open: async (surroundings, effects) =>
      (await import('./engine/open-view.ts')).openView(view, limits, surroundings, effects),
  }
}
