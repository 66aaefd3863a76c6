// The baseline: what a careful program that holds the rows in memory would do with `pg` alone.

/** @import { Order, Sample } from './generator.js' */
import { timed } from '../tools/timing.js'
import { BATCH_ROWS, firstOrders } from './generator.js'
import { COLUMN_TYPES, connected } from './table.js'

const COLUMNS = Object.keys(COLUMN_TYPES)
const ASSIGNMENTS = COLUMNS.filter((name) => name !== 'id').map((name) => `${name} = excluded.${name}`)

/** @type {Record<string, { rowsSql: (count: number) => string, values: (batch: Order[]) => unknown[] }>} */
const FORMS = {
  VALUES: {
    rowsSql(count) {
      const rowSql = (_, row) => `(${COLUMNS.map((_, at) => `$${row * COLUMNS.length + at + 1}`)})`
      return `VALUES ${Array.from({ length: count }, rowSql)}`
    },
    values(batch) {
      // Several times as fast as `flatMap`.
      const values = []
      for (const order of batch) for (const name of COLUMNS) values.push(order[name])
      return values
    },
  },
  unnest: {
    rowsSql: () =>
      `SELECT * FROM unnest(${COLUMNS.map((name, at) => `$${at + 1}::${COLUMN_TYPES[name]}[]`)})`,
    values: (batch) => COLUMNS.map((name) => batch.map((order) => order[name])),
  },
}

/**
 * One prepared statement, committed by itself, for each batch.
 * @param {string} url
 * @param {Sample} sample Of whole batches.
 * @param {'VALUES' | 'unnest'} form
 * @returns {Promise<number>} Milliseconds, without those for making the rows and connecting.
 */
export function upsertOrders(url, sample, form) {
  const orders = firstOrders(sample)
  const { rowsSql, values } = FORMS[form]
  const text = `INSERT INTO orders AS t (${COLUMNS}) ${rowsSql(BATCH_ROWS)}
    ON CONFLICT (id) DO UPDATE SET ${ASSIGNMENTS} WHERE t.version IS NULL OR t.version < excluded.version`
  return connected(url, (database) =>
    timed(async () => {
      for (let at = 0; at < orders.length; at += BATCH_ROWS)
        await database.query({ name: 'upsert', text, values: values(orders.slice(at, at + BATCH_ROWS)) })
    }),
  )
}
