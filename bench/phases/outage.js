/** @import { HttpClient } from '../tools/http-client.js' */
import { setTimeout as sleep } from 'node:timers/promises'
import { costFigures, figure } from '../figures.js'
import { allProcessed, deliveryStatus } from '../orders/project.js'
import { checkAndDropTable, createTable } from '../orders/table.js'
import { EVENTS_PER_SECOND, postSteadily } from '../orders/traffic.js'
import { residentBytes } from '../tools/memory.js'
import { percentile, timed, waitFor } from '../tools/timing.js'

const OUTAGE_S = 300
const OUTAGE_S_MIN = 10
/** The length of the warm-up, and of what counts as early and as late. */
const SHARE_OF_OUTAGE = 1 / 5
const FLAT_PERCENT = 10
/** A delivery that is less than a second behind has caught up. */
const CAUGHT_UP_LAG = EVENTS_PER_SECOND

/** @type {import('../main.js').Phase} */
export const outage = {
  summary: `PostgreSQL is stopped and started again, while ${EVENTS_PER_SECOND} single changes a second arrive`,
  async measure({ postgres, newDelivery, scale, seed }) {
    const servers = await postgres()
    const url = servers.env.POSTGRES_URL
    await createTable(url)
    const project = newDelivery('outage', url)
    const seconds = Math.max(OUTAGE_S_MIN, Math.round(OUTAGE_S * scale))
    const { result, usage } = await project.serving('outage', async (client, pid) => {
      let isOver = false
      const [count, figures] = await Promise.all([
        postSteadily(client, { seed, goesOn: () => !isOver }),
        interrupt(servers, client, pid, seconds).finally(() => {
          isOver = true
        }),
      ])
      await allProcessed(client, count)
      return { count, figures }
    })
    return [
      ...result.figures,
      ...costFigures([usage], project.diskBytes()),
      figure('checked', await checkAndDropTable(url, { count: result.count, seed }), 'rows'),
    ]
  },
}

/**
 * @param {import('../../scripts/services/index.js').Servers} servers
 * @param {HttpClient} client
 * @param {number} pid Of `millrace run`.
 * @param {number} seconds
 */
async function interrupt(servers, client, pid, seconds) {
  const partSeconds = Math.round(seconds * SHARE_OF_OUTAGE)
  await sleep(partSeconds * 1000)
  await allProcessed(client, 1)
  await servers.down('postgres')
  const samples = await sampleEachSecond(client, pid, seconds)
  const last = samples.at(-1)
  if (!showsConnectivity(last))
    throw new Error(`The status does not show Connectivity: ${JSON.stringify(last)}`)
  await servers.up('postgres')
  const until = (what, test) => timed(() => waitFor(what, async () => test(await deliveryStatus(client))))
  const backOffMs = await until('the next attempt', ({ counts }) => counts.processed > last.counts.processed)
  const workMs = await until('the delivery to catch up', ({ lag }) => lag < CAUGHT_UP_LAG)
  const [early, late] = [samples.slice(0, partSeconds), samples.slice(-partSeconds)].map(medianMegabytes)
  return [
    figure('growth of memory', (late / early - 1) * 100, '%', { under: FLAT_PERCENT }),
    figure('memory early', early, 'MB'),
    figure('memory late', late, 'MB'),
    figure('outage', seconds, 's'),
    figure('shown as Connectivity', (samples.filter(showsConnectivity).length / seconds) * 100, '% of it'),
    figure('backlog', last.lag, 'changes'),
    figure('first rows after', backOffMs / 1000, 's'),
    figure('caught up after', (backOffMs + workMs) / 1000, 's'),
  ]
}

/**
 * @param {HttpClient} client
 * @param {number} pid
 * @param {number} seconds
 */
async function sampleEachSecond(client, pid, seconds) {
  const samples = []
  const start = performance.now()
  for (let second = 1; second <= seconds; second++) {
    await sleep(Math.max(0, start + second * 1000 - performance.now()))
    samples.push({ ...(await deliveryStatus(client)), bytes: residentBytes(pid) })
  }
  return samples
}

/** @param {{ failure?: string }} sample */
function showsConnectivity({ failure = '' }) {
  return failure.includes('Connectivity')
}

/** @param {readonly { bytes: number }[]} samples */
function medianMegabytes(samples) {
  return percentile(
    samples.map(({ bytes }) => bytes / 1e6),
    50,
  )
}
