/** @import { Purchase } from '../sources/purchases.js' */
/** @import { HttpClient } from '../tools/http-client.js' */
import { costFigures, figure } from '../figures.js'
import { CUSTOMERS } from '../orders/generator.js'
import { inNewDatabase, messagesIn, snapshotsDone } from '../sources/project.js'
import { purchaseSteadily, TRANSACTIONS_PER_SECOND } from '../sources/purchases.js'
import { newOrders } from '../sources/tables.js'
import { follow } from '../tools/follower.js'
import { isolated } from '../tools/isolated.js'
import { percentile, waitFor } from '../tools/timing.js'

const ORDERS = 200_000
const WARM_UP = 5 * TRANSACTIONS_PER_SECOND
const SECONDS = 20
const SECONDS_MIN = 2

const VIEW = 'customer_orders'
const VIEWS = {
  [VIEW]: { from: 'customers', mode: 'read-delete', join: { orders: { on: { customer_id: 'id' } } } },
}
const VIEW_SQL = `
  SELECT c.*, coalesce(json_agg(o ORDER BY o.id) FILTER (WHERE o.id IS NOT NULL), '[]') AS orders
  FROM customers c LEFT JOIN orders o ON o.customer_id = c.id GROUP BY c.id`

/** @type {import('../main.js').Phase} */
export const commit = {
  summary: `${TRANSACTIONS_PER_SECOND} transactions a second, from sending COMMIT until a follower has the document`,
  async measure({ postgres, newSource, scale, seed }) {
    const size = { orders: Math.ceil(ORDERS * scale), customers: Math.ceil(CUSTOMERS * scale), seed }
    const count = WARM_UP + Math.max(SECONDS_MIN, Math.round(SECONDS * scale)) * TRANSACTIONS_PER_SECOND
    const orders = newOrders(size.orders + 1, { ...size, seed: seed + 1 })
    return inNewDatabase(await postgres(), async (url) => {
      await isolated(import.meta.resolve('../sources/tables.js'), 'fillTables', url, size)
      const project = newSource('commit', url, VIEWS)
      const { result, usage } = await project.serving('commit', (client) =>
        observe(client, (onCommit) => purchaseSteadily(url, { orders, count, onCommit })),
      )
      await project.detach()
      const measured = result.filter(({ index }) => index >= WARM_UP)
      const sinceSent = measured.map(({ seenMs, sentMs }) => seenMs - sentMs)
      const sinceDue = measured.map(({ seenMs, dueMs }) => seenMs - dueMs)
      return [
        figure('p50', percentile(sinceSent, 50), 'ms'),
        figure('p99', percentile(sinceSent, 99), 'ms', { under: 100 }),
        figure('max', percentile(sinceSent, 100), 'ms'),
        figure('p99 from when it was due', percentile(sinceDue, 99), 'ms'),
        figure('seen', measured.length, 'transactions'),
        ...costFigures([usage], project.diskBytes()),
        figure('checked', await project.checkView(VIEW, VIEW_SQL), 'documents'),
      ]
    })
  },
}

/**
 * Starts the traffic once the follower has had the snapshot. A purchase is seen with the first document that
 * shows both its order and its point.
 * @param {HttpClient} client
 * @param {(onCommit: (purchase: Purchase) => void) => Promise<void>} traffic
 * @returns {Promise<(Purchase & { seenMs: number })[]>}
 */
async function observe(client, traffic) {
  /** @type {Set<Purchase>} */
  const unseen = new Set()
  const seen = []
  await snapshotsDone(client)
  const follower = await follow(client.url, VIEW, ({ payload: { after: customer } }) => {
    const seenMs = performance.now()
    for (const purchase of unseen) {
      if (!shows(customer, purchase)) continue
      unseen.delete(purchase)
      seen.push({ ...purchase, seenMs })
    }
  })
  const untilFollowed = (what, hasArrived) =>
    waitFor(what, async () => {
      if (follower.error) throw follower.error
      return hasArrived(await messagesIn(client, VIEW))
    })
  await untilFollowed("the snapshot's documents", (messages) => follower.received >= messages)
  await traffic((purchase) => unseen.add(purchase))
  await untilFollowed('the last documents', () => unseen.size === 0)
  follower.close()
  return seen
}

/**
 * @param {{ id: number, points: number, orders: { id: number }[] }} customer
 * @param {Purchase} purchase
 */
function shows(customer, { order, points }) {
  return (
    customer.id === order.customer_id &&
    customer.points >= points &&
    customer.orders.some(({ id }) => id === order.id)
  )
}
