import type { FindRemains, Remains } from '../../runtime/remains.ts'
import type { Store } from '../../storage/store.ts'

/** The kind of the journeys' stages. */
export const SERVICE = 'service'

/** The kinds of stage that keep more than the runtime does for them. */
const FINDERS: Record<string, () => Promise<{ findRemains: FindRemains }>> = {
  source: () => import('../../sources/remains.ts'),
  view: () => import('../../views/stored/remains.ts'),
  processor: () => import('../../processors/remains.ts'),
  delivery: () => import('../../deliveries/remains.ts'),
  publisher: () => import('../../tables/mqtt/publish/remains.ts'),
  [SERVICE]: () => import('../../journeys/remains.ts'),
}

/** A stage that never ran is of no known kind, and may still have been asked for a load or a snapshot. */
export async function remainsOf(name: string, kinds: readonly string[], store: Store): Promise<Remains[]> {
  const tables = await store.tables()
  const remains: Remains[] = []
  for (const kind of kinds.length > 0 ? kinds : ['source', 'delivery']) {
    const finder = await FINDERS[kind]?.()
    if (finder) remains.push(await finder.findRemains(name, store, tables))
  }
  return remains
}
