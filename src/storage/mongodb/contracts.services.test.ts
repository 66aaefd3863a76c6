import { createHash } from 'node:crypto'
import type { Exposure, Store } from '../store.ts'
import { bareStoreContract } from '../testing/store-contract.ts'
import { newMongoSite } from './testing/site.ts'

function exposureOf(table: string): Exposure {
  const name = `__sink_contract_${createHash('sha1').update(table).digest('hex')}`
  return { name, valueIndexes: [[['a'], ['b']]], links: ['child'] }
}

// One run has the commands of older servers, so that the suite covers both ways of writing.
bareStoreContract('mongodb', () => newMongoSite().open({ bulkWrite: false }))

bareStoreContract('exposed mongodb', async () => {
  const half = await newMongoSite().open()
  const store: Store = {
    table: (spec) => half.store.table({ ...spec, exposure: exposureOf(spec.name) }),
    tables: () => half.store.tables(),
    drop: (name) => half.store.drop(name),
  }
  return { store, write: (change) => half.write(change) }
})
