// Compares what Millrace prints with PostgreSQL's own JSON of the same rows.

import { compareRows, connected } from '../orders/table.js'
import { linesOf } from '../shop/workload.js'

const TIMESTAMP = /"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d+))?(?:\+00:00)?"/g

/**
 * @param {string} file What `millrace read` printed of a table from which nothing was deleted.
 * @param {string} url
 * @param {string} table
 * @param {{ key: string, messages: number }} expected
 */
export async function checkStream(file, url, table, { key, messages }) {
  const records = new Map()
  let count = 0
  for await (const line of linesOf(file)) {
    const message = JSON.parse(line)
    records.set(message.key[key], message.payload.after)
    count++
  }
  compareRows(records.values(), await rowsOf(url, `SELECT * FROM ${table}`), key)
  if (count !== messages) throw new Error(`The stream ${table} has ${count} messages, and not ${messages}.`)
  return records.size
}

/**
 * @param {string} file What `millrace dump` printed.
 * @param {string} url
 * @param {string} sql
 */
export async function checkView(file, url, sql) {
  const documents = []
  for await (const line of linesOf(file)) documents.push(JSON.parse(line))
  compareRows(documents, await rowsOf(url, sql))
  return documents.length
}

/**
 * With timestamps as Millrace spells them.
 * @param {string} url
 * @param {string} sql
 */
function rowsOf(url, sql) {
  const respell = (_, seconds, fraction = '') => `"${seconds}.${fraction.padEnd(6, '0')}Z"`
  return connected(url, async (database) => {
    await database.query("SET TIME ZONE 'UTC'")
    const { rows } = await database.query(`SELECT to_json(found)::text AS json FROM (${sql}) found`)
    return rows.map(({ json }) => JSON.parse(json.replace(TIMESTAMP, respell)))
  })
}
