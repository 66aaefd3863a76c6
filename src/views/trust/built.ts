import { MillraceError } from '../../model/problem.ts'
import type { Store } from '../../storage/store.ts'
import { rebuildOf } from '../rebuild/progress.ts'
import { StateRow } from '../stored/state.ts'
import { Tables } from '../stored/tables.ts'
import type { View } from '../view.ts'

/** The tables of this definition. Throws a `conflict` until they are complete, and no rebuild is under way. */
export async function openBuilt(view: View, store: Store): Promise<Tables> {
  const tables = await openStored(view, store)
  if (await rebuildOf(view, store)) throw rebuilding(view)
  return tables
}

/** The tables of the definition that readers see. Only a rebuild in place leaves those incomplete. */
export function openServed(served: View, store: Store): Promise<Tables> {
  return served.sinkId === undefined ? openStored(served, store) : openBuilt(served, store)
}

async function openStored(view: View, store: Store): Promise<Tables> {
  const state = await (await StateRow.open(store, view)).read()
  if (state?.fingerprint === view.fingerprint) return Tables.open(store, view, state.generation)
  if (state) throw rebuilding(view)
  const cause = `the view "${view.name}" has not run yet.`
  throw new MillraceError('conflict', { code: 'not-built', cause, fix: 'Run `millrace run --until-idle`.' })
}

function rebuilding({ name }: View): MillraceError {
  return new MillraceError('conflict', {
    code: 'rebuilding',
    cause: `the view "${name}" has changed, and its rebuild has not ended.`,
    fix: 'Try again once `millrace status` shows that it is done. `millrace run --until-idle` waits for that.',
  })
}
