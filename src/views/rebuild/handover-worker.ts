import { forwarding } from '../../runtime/forwarding.ts'
import type { Effects, StageWorker } from '../../runtime/stage.ts'
import { ViewWorker, type WorkerParts } from '../engine/worker.ts'
import type { Handover } from '../stored/state.ts'
import { dropOtherGenerations } from '../stored/tables.ts'
import { Announcer } from './announcer.ts'

/** A view's worker after a takeover. It announces the differences in errands, and then drops the old tables. */
export async function openHandoverWorker(parts: WorkerParts, handover: Handover): Promise<StageWorker> {
  const { view, store, tables, state, stateRow } = parts
  const announcer = new Announcer(
    view,
    state,
    handover,
    tables.documents,
    await store.table(handover.from.table),
  )
  const worker = new ViewWorker({
    ...parts,
    outlet: { precede: (keys, effects) => announcer.precede(keys, effects) },
  })
  let isErrandsTurn = true
  async function advance(effects: Effects): Promise<void> {
    isErrandsTurn = false
    if (announcer.hasEnded) {
      await dropOtherGenerations(store, view, state.generation)
      state.handover = undefined
    } else await announcer.step(effects)
    effects.writes.push(stateRow.write(state))
  }
  return {
    ...forwarding(worker),
    pending: () => (announcer.isUrgent ? 'first' : worker.pending()),
    step(effects) {
      isErrandsTurn = true
      return announcer.isUrgent ? advance(effects) : worker.step(effects)
    },
    take(batch, effects) {
      isErrandsTurn = true
      return worker.take(batch, effects)
    },
    // While no input comes, the runtime would run errands alone, and none of the pending work.
    errand: async () => (state.handover && (isErrandsTurn || !worker.pending()) ? advance : undefined),
  }
}
