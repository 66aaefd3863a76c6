/** @import { HttpClient } from '../tools/http-client.js' */
import { setTimeout as sleep } from 'node:timers/promises'
import { orderChanges } from './generator.js'
import { STREAM } from './project.js'

export const EVENTS_PER_SECOND = 1000

/** @typedef {{ index: number, id: number, version: number, dueMs: number, acknowledgedMs: number }} Receipt */

/**
 * Posts one change a request, in an open loop: a slow reply delays no other request. If one overtakes
 * another of its key, the variation sorts them out.
 * @param {HttpClient} client
 * @param {{ seed: number, goesOn: (posted: number) => boolean, onReceipt?: (receipt: Receipt) => void }} plan
 * @returns {Promise<number>} How many were posted, once all have been acknowledged.
 */
export async function postSteadily(client, { seed, goesOn, onReceipt }) {
  const changes = orderChanges(seed)
  const open = new Set()
  const failures = []
  const post = async (order, index, dueMs) => {
    await client.call('POST', `/v1/streams/${STREAM}`, `${JSON.stringify(order)}\n`)
    onReceipt?.({ index, id: order.id, version: order.version, dueMs, acknowledgedMs: performance.now() })
  }
  const start = performance.now()
  let posted = 0
  for (; failures.length === 0 && goesOn(posted); posted++) {
    const dueMs = start + (posted * 1000) / EVENTS_PER_SECOND
    while (performance.now() < dueMs) await sleep(1)
    const request = post(changes.next().value, posted, dueMs)
      .catch((error) => failures.push(error))
      .finally(() => open.delete(request))
    open.add(request)
  }
  await Promise.all(open)
  if (failures.length > 0) throw failures[0]
  return posted
}
