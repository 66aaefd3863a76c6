// Two rows of a generation's work table, which go when the generation does: its definition, and the state of
// the one that is being built to follow it.

import type { Problem } from '../../model/problem.ts'
import type { StageSurroundings } from '../../runtime/stage.ts'
import type { Store, Table, Write } from '../../storage/store.ts'
import { type Shelf, StateRow, type ViewState } from '../stored/state.ts'
import type { View } from '../view.ts'

const DEFINITION_KEY = 'definition'
const SUCCESSOR_KEY = 'successor'

export function writeDefinitionRow(view: View, work: Table): Write {
  return { table: work, key: DEFINITION_KEY, value: view.origin.text() }
}

/**
 * The definition that filled a shelf, planned under the project as it now is. Its fingerprint differs from the
 * shelf's if a topic or a variable has changed since. Undefined if it can no longer be planned.
 */
export async function readEarlier(store: Store, view: View, shelf: Shelf): Promise<View | undefined> {
  if (shelf.fingerprint === view.fingerprint) return view
  const [row] = await (await store.table(shelf.work)).get([DEFINITION_KEY])
  return row && view.origin.plan(row.value)
}

/** Whether the definition that made `state` can take input and emit while `view` is built. */
export function canGoOn(earlier: View | undefined, state: ViewState, view: View): earlier is View {
  return earlier?.fingerprint === state.fingerprint && view.origin.mayWrite(earlier.output)
}

/** For a definition that has taken over, and cannot go on. */
export function unfinishedHandover(name: string): Required<Pick<Problem, 'code' | 'cause' | 'fix'>> {
  return {
    code: 'unfinished-rebuild',
    cause: `"${name}" has yet to emit what its last rebuild changed, and cannot do so under today's topics, variables or streams.`,
    fix: 'Run `millrace run --until-idle` with the previous definition, and then make this change.',
  }
}

/** Comes before the successor's tables are dropped, so that no crash leaves a state without its tables. */
export async function discardSuccessor(
  { shelf }: ViewState,
  { store, secure }: StageSurroundings,
): Promise<void> {
  const table = await store.table(shelf.work)
  const [meta] = await table.getMeta([SUCCESSOR_KEY])
  if (meta !== undefined) await secure([{ table, key: SUCCESSOR_KEY, value: null }])
}

export async function openSuccessorRow(store: Store, shelf: Shelf): Promise<StateRow> {
  return new StateRow(await store.table(shelf.work), SUCCESSOR_KEY)
}
