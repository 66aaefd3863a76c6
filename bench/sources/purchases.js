/** @import { Order } from '../orders/generator.js' */
import { setTimeout as sleep } from 'node:timers/promises'
import pg from 'pg'

export const TRANSACTIONS_PER_SECOND = 500

const CONNECTIONS = 16

const PURCHASE = `
  WITH placed AS (INSERT INTO orders SELECT * FROM json_populate_record(NULL::orders, $1) RETURNING customer_id)
  UPDATE customers SET points = points + 1 FROM placed WHERE id = customer_id RETURNING points`

/** @typedef {{ index: number, order: Order, points: number, dueMs: number, sentMs: number }} Purchase */

/**
 * Each transaction inserts an order and gives its customer a point. It is an open loop: a slow one delays no
 * other, unless they share a customer or every connection is taken.
 * @param {string} url
 * @param {{ orders: Iterator<Order>, count: number, onCommit: (purchase: Purchase) => void }} plan
 *   `onCommit` is called just before COMMIT is sent.
 */
export async function purchaseSteadily(url, { orders, count, onCommit }) {
  const pool = new pg.Pool({ connectionString: url, max: CONNECTIONS, idleTimeoutMillis: 0 })
  const failures = []
  pool.on('error', (error) => failures.push(error))
  const purchase = async (order, index, dueMs) => {
    const database = await pool.connect()
    try {
      await database.query('BEGIN')
      const { rows } = await database.query({ name: 'purchase', text: PURCHASE, values: [order] })
      onCommit({ index, order, points: rows[0].points, dueMs, sentMs: performance.now() })
      await database.query('COMMIT')
    } finally {
      database.release()
    }
  }
  const purchases = []
  const start = performance.now()
  for (let index = 0; index < count && failures.length === 0; index++) {
    const dueMs = start + (index * 1000) / TRANSACTIONS_PER_SECOND
    while (performance.now() < dueMs) await sleep(1)
    purchases.push(purchase(orders.next().value, index, dueMs).catch((error) => failures.push(error)))
  }
  await Promise.all(purchases)
  await pool.end()
  if (failures.length > 0) throw failures[0]
}
