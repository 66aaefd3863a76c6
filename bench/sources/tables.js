/** @import { Order } from '../orders/generator.js' */
import { BATCH_ROWS, CUSTOMERS, orderChanges } from '../orders/generator.js'
import { connected, createTable } from '../orders/table.js'

/** @typedef {{ orders: number, customers?: number, seed: number }} Size */

/**
 * Orders without end, each with an id of its own.
 * @param {number} firstId
 * @param {Omit<Size, 'orders'>} size
 * @returns {Generator<Order>}
 */
export function* newOrders(firstId, { customers = CUSTOMERS, seed }) {
  let id = firstId
  for (const order of orderChanges(seed))
    yield { ...order, id: id++, customer_id: Math.ceil((order.customer_id * customers) / CUSTOMERS) }
}

/**
 * Makes the table `orders`, and `customers` if their number is given.
 * @param {string} url
 * @param {Size} size
 */
export async function fillTables(url, size) {
  await createTable(url)
  await connected(url, async (database) => {
    const orders = newOrders(1, size)
    for (let left = size.orders; left > 0; left -= BATCH_ROWS) {
      const batch = Array.from({ length: Math.min(left, BATCH_ROWS) }, () => orders.next().value)
      const sql = 'INSERT INTO orders SELECT * FROM json_populate_recordset(NULL::orders, $1)'
      await database.query(sql, [JSON.stringify(batch)])
    }
    if (size.customers) {
      await database.query(`
        CREATE TABLE customers (id bigint PRIMARY KEY, name text, email text, points int);
        INSERT INTO customers SELECT n, 'Customer ' || n, 'customer' || n || '@example.com', 0
        FROM generate_series(1, ${size.customers}) n`)
    }
  })
  await settle(url)
}

/**
 * Leaves the server no work from the loading, which would be charged to whoever reads first.
 * @param {string} url
 */
export function settle(url) {
  return connected(url, async (database) => {
    await database.query('VACUUM (FREEZE, ANALYZE)')
    await database.query('CHECKPOINT')
  })
}
