/** @import { Client } from 'pg' */
/** @import { Receipt } from '../orders/traffic.js' */
import { setTimeout as sleep } from 'node:timers/promises'
import { costFigures, figure } from '../figures.js'
import { checkAndDropTable, connected, createTable } from '../orders/table.js'
import { EVENTS_PER_SECOND, postSteadily } from '../orders/traffic.js'
import { percentile } from '../tools/timing.js'

const WARM_UP_EVENTS = 5 * EVENTS_PER_SECOND
const EVENTS = WARM_UP_EVENTS + 20 * EVENTS_PER_SECOND
const LOOK_EVERY_MS = 5
const PATIENCE_MS = 60_000

/** @type {import('../main.js').Phase} */
export const delay = {
  summary: `${EVENTS_PER_SECOND} single changes a second, from the acknowledgement until PostgreSQL shows the row`,
  async measure({ postgres, newDelivery, seed }) {
    const url = (await postgres()).env.POSTGRES_URL
    await createTable(url)
    const project = newDelivery('delay', url)
    const unseen = new Set()
    const traffic = { seed, goesOn: (posted) => posted < EVENTS, onReceipt: (receipt) => unseen.add(receipt) }
    const { result, usage } = await project.serving('delay', (client) =>
      connected(url, (database) => Promise.all([observe(database, unseen), postSteadily(client, traffic)])),
    )
    const measured = result[0].filter(({ index }) => index >= WARM_UP_EVENTS)
    const sinceAcknowledged = measured.map(({ seenMs, acknowledgedMs }) => seenMs - acknowledgedMs)
    const sinceDue = measured.map(({ seenMs, dueMs }) => seenMs - dueMs)
    return [
      figure('p50', percentile(sinceAcknowledged, 50), 'ms'),
      figure('p99', percentile(sinceAcknowledged, 99), 'ms', { under: 250 }),
      figure('max', percentile(sinceAcknowledged, 100), 'ms'),
      figure('p99 from when it was due', percentile(sinceDue, 99), 'ms'),
      ...costFigures([usage], project.diskBytes()),
      figure('checked', await checkAndDropTable(url, { count: EVENTS, seed }), 'rows'),
    ]
  },
}

/**
 * Looks up only the oldest unseen change, and the others once that is there. So it costs little, and can
 * see a row late but never early.
 * @param {Client} database
 * @param {Set<Receipt>} unseen In the order of their acknowledgements.
 * @returns {Promise<(Receipt & { seenMs: number })[]>}
 */
async function observe(database, unseen) {
  const seen = []
  const lookFor = async (receipts) => {
    const versions = await versionsOf(
      database,
      receipts.map(({ id }) => id),
    )
    const seenMs = performance.now()
    for (const receipt of receipts.filter(({ id, version }) => versions.get(id) >= version)) {
      unseen.delete(receipt)
      seen.push({ ...receipt, seenMs })
    }
  }
  while (seen.length < EVENTS) {
    await sleep(LOOK_EVERY_MS)
    const [oldest] = unseen
    if (!oldest) continue
    await lookFor([oldest])
    if (!unseen.has(oldest)) await lookFor([...unseen])
    else if (performance.now() - oldest.acknowledgedMs > PATIENCE_MS)
      throw new Error(`Version ${oldest.version} of order ${oldest.id} has not reached the table.`)
  }
  return seen
}

/**
 * Not prepared, as a plan made for the empty table would go on scanning all of it.
 * @param {Client} database
 * @param {number[]} ids
 */
async function versionsOf(database, ids) {
  const { rows } = await database.query('SELECT id::int, version::int FROM orders WHERE id = ANY($1)', [ids])
  return new Map(rows.map(({ id, version }) => [id, version]))
}
