// What the processors of the benchmark do, each with the output that it must give.

/** @import { Order, Sample } from '../orders/generator.js' */
import { createHash } from 'node:crypto'
import { isDeepStrictEqual } from 'node:util'
import { firstOrders } from '../orders/generator.js'
import { linesOf } from '../shop/workload.js'

/**
 * @typedef {{ key: object, payload: object }} Message
 * @typedef {object} Job
 * @property {object} settings Of the processor, but for its streams and its script.
 * @property {Function} [script] Runs in the sandbox as its source text.
 * @property {(orders: Order[]) => Message[]} expected
 */

function mapOrder({ key, payload: { after } }) {
  const payload = {
    id: after.id,
    customer: after.customer_id,
    status: after.status.toUpperCase(),
    cents: Math.round(after.total * 100),
    day: after.placed_at.slice(0, 10),
  }
  return [{ key, payload }]
}

async function countOrders({ payload: { after } }, caches) {
  const counts = caches('counts')
  const known = await counts.get(after.customer_id)
  const orders = (known?.value ?? 0) + 1
  await (known ? counts.update(after.customer_id, orders, known.v) : counts.set(after.customer_id, orders))
  return [{ key: { customer: after.customer_id }, payload: { orders } }]
}

/** @type {Record<string, Job>} */
export const JOBS = {
  mapping: {
    settings: {},
    script: mapOrder,
    expected: (orders) => orders.map(messageOf).flatMap(mapOrder),
  },
  steps: {
    settings: {
      where: { currency: { $ne: 'GBP' } },
      drop: ['placed_at'],
      hash: ['ship_to'],
      rename: { customer_id: 'customer' },
    },
    expected(orders) {
      const shown = new Set()
      return orders.flatMap(({ placed_at, ship_to, customer_id, ...kept }) => {
        const key = { id: kept.id }
        if (kept.currency === 'GBP')
          return shown.delete(kept.id) ? { key, payload: { op: 'd', before: key, after: null } } : []
        shown.add(kept.id)
        const hash = createHash('sha256').update(ship_to).digest('hex')
        return messageOf({ ...kept, ship_to: hash, customer: customer_id })
      })
    },
  },
  counting: {
    settings: { caches: { counts: { type: 'durable' } } },
    script: countOrders,
    expected(orders) {
      const counts = new Map()
      return orders.map(({ customer_id: customer }) => {
        counts.set(customer, (counts.get(customer) ?? 0) + 1)
        return { key: { customer }, payload: { orders: counts.get(customer) } }
      })
    },
  },
}

/**
 * As `send` writes it.
 * @param {Order} after
 */
export function messageOf(after) {
  return { key: { id: after.id }, payload: { op: 'c', before: null, after } }
}

/**
 * @param {string} file What `millrace read` printed.
 * @param {string} job
 * @param {Sample} sample
 * @returns {Promise<number>} The number of messages.
 */
export async function checkOutput(file, job, sample) {
  const messages = []
  for await (const line of linesOf(file)) messages.push(JSON.parse(line))
  compareMessages(messages, JOBS[job].expected(firstOrders(sample)))
  return messages.length
}

/**
 * @param {readonly Message[]} messages
 * @param {readonly Message[]} expected
 */
export function compareMessages(messages, expected) {
  if (messages.length !== expected.length)
    throw new Error(`There are ${messages.length} messages, and not ${expected.length}.`)
  const at = messages.findIndex((message, index) => !isDeepStrictEqual(message, expected[index]))
  if (at < 0) return
  throw new Error(
    `The message ${JSON.stringify(messages[at])} is wrong. It should be ${JSON.stringify(expected[at])}.`,
  )
}
