import { setTimeout } from 'node:timers/promises'

export function customer(id, name, tier = 'gold') {
  return { id, email: `${name}@example.com`, tier }
}

export function order(id, customerId, total, more = {}) {
  return { id, customerId, total, version: 1, ...more }
}

/** Of customer 1: three that count, of which one is on hold, and one that is deleted at version 5. */
export const ORDERS = [
  order(11, 1, 0.1),
  order(12, 1, 0.2),
  order(13, 1, 100),
  { op: 'd', before: { id: 13, version: 5 }, after: null },
  order(10, 1, 0.3, { onHold: true }),
]

export async function until(holds) {
  for (const startMs = Date.now(); !(await holds()); await setTimeout(100))
    if (Date.now() - startMs > 120_000) throw new Error(`This never came to hold: ${holds}`)
}
