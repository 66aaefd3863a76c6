import { join } from 'node:path'
import { figure } from '../figures.js'
import { BATCH_ROWS } from '../orders/generator.js'
import { allProcessed, DELIVERY, deliveryIn, STREAM } from '../orders/project.js'
import { checkAndDropTable, createTable } from '../orders/table.js'
import { isolated } from '../tools/isolated.js'
import { percentile, timed } from '../tools/timing.js'

const BATCHES = 400
const ROUNDS = 5
const PERCENT_OF_BARE = 70

/** @type {import('../main.js').Phase} */
export const upserts = {
  summary: `orders into PostgreSQL, by Millrace and by a bare client in turn; medians of ${ROUNDS} rounds`,
  async measure({ postgres, newDelivery, scratch, scale, seed }) {
    const url = (await postgres()).env.POSTGRES_URL
    const sample = { count: Math.ceil(BATCHES * scale) * BATCH_ROWS, seed }
    const file = join(scratch, 'orders.ndjson')
    await isolated(import.meta.resolve('../orders/generator.js'), 'writeOrders', file, sample)
    const bare = (form) =>
      isolated(import.meta.resolve('../orders/bare-client.js'), 'upsertOrders', url, sample, form)
    const writers = {
      values: () => bare('VALUES'),
      unnest: () => bare('unnest'),
      millrace: (round) => deliver(newDelivery(`upserts-${round}`, url), file, sample.count),
    }
    const rates = { values: [], unnest: [], millrace: [] }
    let rows
    for (let round = 1; round <= ROUNDS; round++) {
      for (const [name, write] of Object.entries(writers)) {
        await createTable(url)
        rates[name].push((sample.count / (await write(round))) * 1000)
        rows = await checkAndDropTable(url, sample)
      }
    }
    const [values, unnest, millrace] = Object.values(rates).map((each) => percentile(each, 50))
    return [
      figure('share of the faster', (millrace / Math.max(values, unnest)) * 100, '%', {
        atLeast: PERCENT_OF_BARE,
      }),
      figure('Millrace', millrace, 'rows/s'),
      figure('bare client, VALUES', values, 'rows/s'),
      figure('bare client, unnest', unnest, 'rows/s'),
      figure('input', sample.count, 'changes'),
      figure('checked', rows, 'rows'),
    ]
  },
}

/**
 * The delivery is paused until a fresh `run` listens, so that the start of the process is not timed.
 * @param {import('../orders/project.js').DeliveryProject} project
 * @param {string} file
 * @param {number} count
 * @returns {Promise<number>} Milliseconds.
 */
async function deliver(project, file, count) {
  await project.command(['pause', DELIVERY])
  await project.command(['send', STREAM, file])
  const { result: ms } = await project.serving('upserts', (client) =>
    timed(async () => {
      await client.call('POST', `/v1/stages/${DELIVERY}/resume`)
      await allProcessed(client, count)
    }),
  )
  const { delivered } = deliveryIn(await project.status()).counts
  if (delivered !== count) throw new Error(`Millrace wrote ${delivered} rows, and the bare client ${count}.`)
  return ms
}
