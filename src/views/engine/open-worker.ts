import type { StageWorker } from '../../runtime/stage.ts'
import type { ViewState } from '../stored/state.ts'
import { Tables } from '../stored/tables.ts'
import { Backlog } from './backlog.ts'
import { newSweep } from './sweep.ts'
import { BACKFILLED, LIVE } from './trail.ts'
import { ViewWorker, type WorkerParts } from './worker.ts'

export async function openParts(given: Omit<WorkerParts, 'tables' | 'backlogs'>): Promise<WorkerParts> {
  const { view, store, state } = given
  const tables = await Tables.open(store, view, state.generation)
  const backlogs = [
    await Backlog.open(view, tables.work, String(LIVE)),
    await Backlog.open(view, tables.work, String(BACKFILLED)),
  ] as const
  return { ...given, tables, backlogs }
}

/** The worker of the definition that readers see. */
export async function openWorker(parts: WorkerParts): Promise<StageWorker> {
  const { handover } = parts.state
  if (!handover) return new ViewWorker(parts)
  return (await import('../rebuild/handover-worker.ts')).openHandoverWorker(parts, handover)
}

/** Under another limit, other documents fit. */
export function withLimit(state: ViewState, documentBytesMax: number): ViewState {
  if (state.documentBytesMax === documentBytesMax) return state
  return Object.assign(state, { documentBytesMax, sweep: newSweep() })
}
