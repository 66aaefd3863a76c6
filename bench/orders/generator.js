import { writeFileSync } from 'node:fs'
import { Random } from '../shop/random.js'

/**
 * @typedef {{ id: number, version: number } & Record<string, string | number | boolean>} Order
 * @typedef {{ count: number, seed: number }} Sample The first `count` changes that the seed gives.
 */

/** Millrace's default. No key comes twice among so many changes in a row, so there is nothing to fold. */
export const BATCH_ROWS = 1000
export const CUSTOMERS = 50_000

const SHARE_OF_UPDATES = 0.5
const SHARE_DELETED = 0.02
const FIRST_ORDER_MS = Date.UTC(2026, 0, 1)
const LATER_STATUSES = ['paid', 'packed', 'shipped', 'delivered', 'returned']
const CURRENCIES = ['EUR', 'GBP', 'USD']
const STREETS = ['Mill Lane', 'Station Road', 'Königstraße', 'Rue de la République', 'Harbour View']
const CITIES = ['Leeds', 'München', 'Lyon', 'Rotterdam', 'San Francisco']

/**
 * New orders, and newer versions of earlier ones, without end.
 * @param {number} seed
 * @returns {Generator<Order>}
 */
export function* orderChanges(seed) {
  const random = new Random(seed)
  /** By id, less one. */
  const [versions, changedAt] = [[], []]
  for (let index = 0; ; index++) {
    const earlier = random.between(0, versions.length - 1)
    const isUpdate = random.fraction() < SHARE_OF_UPDATES && index - changedAt[earlier] >= BATCH_ROWS
    const at = isUpdate ? earlier : versions.length
    versions[at] = (versions[at] ?? 0) + 1
    changedAt[at] = index
    yield {
      id: at + 1,
      customer_id: random.between(1, CUSTOMERS, 2),
      status: isUpdate ? random.oneOf(LATER_STATUSES) : 'placed',
      total: random.between(100, 200_000, 3) / 100,
      currency: random.oneOf(CURRENCIES),
      ship_to: `${random.between(1, 300)} ${random.oneOf(STREETS)}, ${random.oneOf(CITIES)}`,
      placed_at: new Date(FIRST_ORDER_MS + at * 1237).toISOString(),
      version: versions[at],
      deleted: isUpdate && random.fraction() < SHARE_DELETED,
    }
  }
}

/** @param {Sample} sample */
export function firstOrders({ count, seed }) {
  const changes = orderChanges(seed)
  return Array.from({ length: count }, () => changes.next().value)
}

/**
 * @param {string} file
 * @param {Sample} sample
 */
export function writeOrders(file, sample) {
  writeFileSync(
    file,
    firstOrders(sample)
      .map((order) => `${JSON.stringify(order)}\n`)
      .join(''),
  )
}
