import type { Remains } from '../../runtime/remains.ts'
import type { Store } from '../../storage/store.ts'
import { bequeath } from './bequest.ts'
import { STATE_TABLE } from './state.ts'

export async function findRemains(name: string, store: Store, all: readonly string[]): Promise<Remains> {
  const tables = all.filter((table) => table.startsWith(`view/${name}/`))
  return {
    notes: async () => [await bequeath(name, store)],
    rows: [
      { table: STATE_TABLE.name, key: name },
      { table: STATE_TABLE.name, prefix: `${name}/` },
    ],
    tables,
    holds: tables.length > 0 ? ['its records and documents'] : [],
  }
}
