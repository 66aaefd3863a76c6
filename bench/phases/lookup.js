import { join } from 'node:path'
import { figure } from '../figures.js'
import { isolated } from '../tools/isolated.js'
import { BATCH_EVENTS } from './live.js'

/** @type {import('../main.js').Phase} */
export const lookup = {
  summary: 'the live changes without Millrace: bulk writes to MongoDB, and one `$lookup` a batch',
  async measure({ workload, scratch, servers }) {
    const file = join(scratch, 'lookup.ndjson')
    const plan = { url: (await servers()).env.MONGODB_URL, workload, batchEvents: BATCH_EVENTS, file }
    const { events, ms } = await isolated(import.meta.resolve('../shop/lookup-join.js'), 'joinByLookup', plan)
    const parts = [workload.snapshot, workload.changes]
    return [
      figure('rate', (events / ms) * 1000, 'events/s'),
      figure(
        'checked',
        await isolated(import.meta.resolve('../shop/oracle.js'), 'checkDocuments', file, parts),
        'documents',
      ),
    ]
  },
}
