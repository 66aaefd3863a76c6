// The baseline: `pg` alone reads the orders, parses them as it does by default, and does nothing with them.

/** @import { Client } from 'pg' */
import pg from 'pg'
import { connected } from '../orders/table.js'
import { timed } from '../tools/timing.js'

/** The default of Millrace's `chunkSize`. */
const PAGE_ROWS = 10_000

/** Each gives the number of rows. @type {Record<string, (database: Client) => Promise<number>>} */
const FORMS = {
  // With a listener the driver keeps no rows, which is quicker than collecting them all.
  query: (database) =>
    new Promise((resolve, reject) => {
      let count = 0
      database
        .query(new pg.Query('SELECT * FROM orders'))
        .on('row', () => count++)
        .on('end', () => resolve(count))
        .on('error', reject)
    }),
  async pages(database) {
    const text = `SELECT * FROM orders WHERE id > $1 ORDER BY id LIMIT ${PAGE_ROWS}`
    for (let count = 0, after = 0; ; ) {
      const { rows } = await database.query({ name: 'page', text, values: [after] })
      count += rows.length
      if (rows.length < PAGE_ROWS) return count
      after = rows.at(-1).id
    }
  },
}

/**
 * @param {string} url
 * @param {number} count
 * @param {'query' | 'pages'} form
 * @returns {Promise<number>} Milliseconds, with those for connecting.
 */
export function readOrders(url, count, form) {
  return timed(async () => {
    const read = await connected(url, FORMS[form])
    if (read !== count) throw new Error(`The bare client read ${read} rows, and not ${count}.`)
  })
}
