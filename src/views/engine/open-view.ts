import type { Effects, OpenedStage, StageSurroundings } from '../../runtime/stage.ts'
import { firstState } from '../rebuild/first-state.ts'
import { discardSuccessor, writeDefinitionRow } from '../rebuild/rows.ts'
import { inherit, isHeir } from '../stored/bequest.ts'
import { StateRow } from '../stored/state.ts'
import { dropGenerationsBut } from '../stored/tables.ts'
import { streamsOf, type View, type ViewLimits } from '../view.ts'
import { openParts, openWorker, withLimit } from './open-worker.ts'
import { newSweep } from './sweep.ts'

/** Opens a view on the embedded store. */
export async function openView(
  view: View,
  limits: ViewLimits,
  surroundings: StageSurroundings,
  effects: Effects,
): Promise<OpenedStage | undefined> {
  const { store } = surroundings
  const { documentBytesMax, cacheBytesMax } = limits
  const stateRow = await StateRow.open(store, view)
  const stored = await stateRow.read()
  effects.count('documents', 0)
  if (stored && stored.fingerprint !== view.fingerprint) {
    const { openRebuild } = await import('../rebuild/open-rebuild.ts')
    return openRebuild(view, limits, { stateRow, old: stored }, surroundings, effects)
  }
  const state = withLimit(stored ?? firstState(view, documentBytesMax, undefined), documentBytesMax)
  if (!stored && (await isHeir(view, store))) {
    const documents = await inherit(view, state.generation, surroundings, effects)
    if (documents === undefined) return undefined
    Object.assign(state, { documents, adopted: streamsOf(view), sweep: newSweep() })
    effects.count('documents', documents)
  }
  // The definition may have been changed back.
  if (stored) await discardSuccessor(stored, surroundings)
  await dropGenerationsBut(store, view.name, state)
  const from = state.resumeAt
  state.resumeAt = undefined
  const parts = await openParts({ view, store, stateRow, state, cacheBytesMax })
  effects.writes.push(stateRow.write(state), writeDefinitionRow(view, parts.tables.work))
  return { worker: await openWorker(parts), resumes: stored ? streamsOf(view) : [], from }
}
