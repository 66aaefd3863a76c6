import { type Effects, Halted, type OpenedStage, type StageSurroundings } from '../../runtime/stage.ts'
import { START } from '../../storage/log.ts'
import { openParts, openWorker, withLimit } from '../engine/open-worker.ts'
import { queueRefused } from '../engine/refused.ts'
import type { Building, StateRow, ViewState } from '../stored/state.ts'
import { dropGenerationsBut } from '../stored/tables.ts'
import { streamsOf, type View, type ViewLimits } from '../view.ts'
import { firstState } from './first-state.ts'
import { RebuildWorker } from './rebuild-worker.ts'
import {
  canGoOn,
  discardSuccessor,
  openSuccessorRow,
  readEarlier,
  unfinishedHandover,
  writeDefinitionRow,
} from './rows.ts'
import { stalledWorker } from './stalled-worker.ts'
import { Successor } from './successor.ts'

/** Opens a view on the embedded store whose definition is not the one that its state, `old`, was made by. */
export async function openRebuild(
  view: View,
  { documentBytesMax, cacheBytesMax }: ViewLimits,
  { stateRow, old }: { readonly stateRow: StateRow; readonly old: ViewState },
  surroundings: StageSurroundings,
  effects: Effects,
): Promise<OpenedStage> {
  const { store, log, logger } = surroundings
  const earlier = await readEarlier(store, view, old.shelf)
  const goesOn = canGoOn(earlier, old, view)
  if (!goesOn && old.handover) throw new Halted(unfinishedHandover(view.name))
  const successorRow = await openSuccessorRow(store, old.shelf)
  const stored = await successorRow.read()
  const resumed = stored?.fingerprint === view.fingerprint ? stored : undefined
  if (!resumed) {
    logger.info({ stage: view.name }, `${view.name} has changed, and is being rebuilt`)
    await discardSuccessor(old, surroundings)
    await dropGenerationsBut(store, view.name, old)
  }
  const state = withLimit(
    resumed ?? (await successorState(view, documentBytesMax, old, surroundings)),
    documentBytesMax,
  )
  const building = state.building as Building
  const shared = { store, cacheBytesMax: Math.floor(cacheBytesMax / 2) }
  const parts = await openParts({ ...shared, view, stateRow: successorRow, state })
  const successor = new Successor(parts, building, old, surroundings)
  const takeOver = ({ writes }: Effects): void => {
    logger.info({ stage: view.name }, `The new definition of ${view.name} takes over`)
    const handover = { from: old.shelf, pass: 0, done: 0, total: state.documents }
    const stalled = goesOn ? {} : { resumeAt: building.history.position, partway: old.partway }
    writes.push(
      stateRow.write({ ...state, ...stalled, documents: old.documents, handover, building: undefined }),
    )
  }
  const oldStreams = old.holdings.flatMap(({ stream, topic }) =>
    topic === view.topicOf(stream) ? stream : [],
  )
  const reads = [...new Set([...oldStreams, ...streamsOf(view)])]
  const resumes = resumed ? reads : oldStreams
  // The successor reads the past of these by itself.
  const from = log.merge([
    await log.end(reads.filter((stream) => !resumes.includes(stream))),
    old.resumeAt ?? START,
  ])
  Object.assign(withLimit(old, documentBytesMax), { resumeAt: undefined })
  effects.writes.push(
    stateRow.write(old),
    successorRow.write(state),
    writeDefinitionRow(view, parts.tables.work),
  )
  const worker = goesOn
    ? new RebuildWorker({
        old: await openWorker(await openParts({ ...shared, view: earlier, stateRow, state: old })),
        oldState: old,
        oldStreams,
        successor,
        takeOver,
      })
    : stalledWorker({ successor, takeOver }, async (refusals, turn) =>
        queueRefused(refusals, earlier ?? view, await store.table(old.shelf.table), turn),
      )
  return { worker, reads, resumes, from }
}

async function successorState(
  view: View,
  documentBytesMax: number,
  old: ViewState,
  { log }: StageSurroundings,
): Promise<ViewState> {
  const state = firstState(view, documentBytesMax, old)
  const streams = state.adopted
  const history = { streams, position: await log.skipDropped(START, streams), done: 0 }
  const building = { history, open: old.partway?.open ?? [], isCut: false, isHeld: false }
  return { ...state, adopted: [], documents: 0, building }
}
