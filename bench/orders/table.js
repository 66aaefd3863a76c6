/** @import { Sample } from './generator.js' */
import { isDeepStrictEqual } from 'node:util'
import pg from 'pg'
import { isolated } from '../tools/isolated.js'
import { firstOrders } from './generator.js'

export const COLUMN_TYPES = {
  id: 'bigint',
  customer_id: 'bigint',
  status: 'text',
  total: 'numeric(12, 2)',
  currency: 'text',
  ship_to: 'text',
  placed_at: 'timestamptz',
  version: 'bigint',
  deleted: 'boolean',
}

/**
 * @template T
 * @param {string} url
 * @param {(database: pg.Client) => Promise<T>} work
 */
export async function connected(url, work) {
  const database = new pg.Client(url)
  await database.connect()
  try {
    return await work(database)
  } finally {
    await database.end()
  }
}

/**
 * Makes the table `orders`. The checkpoint keeps earlier writes from being charged to the next measurement.
 * @param {string} url
 */
export function createTable(url) {
  const columns = Object.entries(COLUMN_TYPES).map((column) => column.join(' '))
  return connected(url, async (database) => {
    await database.query(`CREATE TABLE orders (${columns}, PRIMARY KEY (id))`)
    await database.query('CHECKPOINT')
  })
}

/**
 * Throws unless the table holds just the newest version of each order. Returns the number of rows.
 * @param {string} url
 * @param {Sample} sample
 * @returns {Promise<number>}
 */
export async function checkAndDropTable(url, sample) {
  const rows = await isolated(import.meta.url, 'checkTable', url, sample)
  await connected(url, (database) => database.query('DROP TABLE orders'))
  return rows
}

/**
 * @param {string} url
 * @param {Sample} sample
 */
export async function checkTable(url, sample) {
  const found = await connected(url, (database) =>
    database.query('SELECT to_json(orders) AS row FROM orders'),
  )
  const rows = found.rows.map(({ row }) => ({ ...row, placed_at: new Date(row.placed_at).toISOString() }))
  compareRows(rows, firstOrders(sample))
  return rows.length
}

/**
 * Throws unless the rows are just the last of the changes for each key.
 * @param {Iterable<object>} rows
 * @param {readonly object[]} changes
 * @param {string} key
 */
export function compareRows(rows, changes, key = 'id') {
  const expected = new Map(changes.map((change) => [change[key], change]))
  for (const row of rows) {
    const wanted = expected.get(row[key])
    if (!wanted) throw new Error(`The row with ${key} ${row[key]} is one too many.`)
    if (!isDeepStrictEqual(row, wanted))
      throw new Error(`The row ${JSON.stringify(row)} is wrong. It should be ${JSON.stringify(wanted)}.`)
    expected.delete(row[key])
  }
  const [missing] = expected.keys()
  if (missing !== undefined) throw new Error(`The row with ${key} ${missing} is missing.`)
}
