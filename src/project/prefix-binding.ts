import { MillraceError } from '../model/problem.ts'
import { LEDGER_TABLE } from '../runtime/ledger.ts'
import type { StoreHalf } from '../storage/halves.ts'
import type { Settings } from './settings.ts'

const KEY = 'topicPrefix'

/**
 * Refuses a store that has worked for another prefix: two projects that share it would mix their records.
 * Gives the function that binds it to this one.
 */
export async function checkPrefix(
  half: StoreHalf,
  prefix: string,
  { store }: Settings,
): Promise<() => Promise<void>> {
  const table = await half.store.table(LEDGER_TABLE)
  const [row] = await table.get([KEY])
  if (!row) return () => half.write({ writes: [{ table, key: KEY, value: prefix }] })
  if (row.value === prefix) return async () => {}
  const apart =
    store.type === 'embedded' ? 'data folder with --data' : '"database" or "namespace" under "store"'
  throw new MillraceError('project', {
    code: 'other-topics',
    place: 'log.topicPrefix',
    cause: `the store holds the state of a project with the prefix "${row.value}", and this one has "${prefix}".`,
    fix: `Correct the prefix, or give this project its own ${apart}.`,
  })
}
