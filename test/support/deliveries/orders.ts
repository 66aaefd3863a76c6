import { Random } from '../../../bench/shop/random.js'

/** `DELIVERY_SEED=7 npm run test:services -- deliveries-` tries other histories and moments. */
export const SEED = Number(process.env.DELIVERY_SEED ?? 1)

/** A change to an order. A delete has no amount, and may have no version. */
export interface Order {
  readonly id: number
  /** Its place among all that are sent, which tells a repeat from the original. */
  readonly serial: number
  readonly version?: number
  readonly amount?: number
  readonly coupon?: string
}

type Change = Omit<Order, 'serial'>

export const isDelete = ({ amount }: Order): boolean => amount === undefined
/** Destinations never take these. */
export const isNegative = ({ amount = 0 }: Order): boolean => amount < 0
/** Destinations take these once they are mended. */
export const hasCoupon = ({ coupon }: Order): boolean => coupon !== undefined
export const isSound = (order: Order): boolean => !isNegative(order) && !hasCoupon(order)

/** Orders get fewer changes as they age, so what went wrong with one is not covered up by later changes. */
const ACTIVE_ORDERS = 12
const CHANGES_PER_ORDER = 6
/** How far a change may stray from its place. */
const STRAY_MAX = 60
const SPARE_IDS_FROM = 100_000

/** Changes to orders, shuffled and with repeats. */
export class Orders {
  readonly sent: Order[] = []
  readonly #random = new Random(SEED)
  readonly #versions = new Map<number, number>()
  #made = 0

  next(count: number): Order[] {
    const changes: Change[] = []
    while (changes.length < count) {
      const earlier = this.#random.oneOf(this.#random.oneOf([changes, changes, this.sent]))
      changes.push(earlier && this.#oneIn(7) ? earlier : this.#change())
    }
    const placed = changes.map((change, at) => ({ change, place: at + this.#random.between(0, STRAY_MAX) }))
    return this.#number(placed.sort((a, b) => a.place - b.place).map(({ change }) => change))
  }

  /** Deletes without a version, of orders that `next` never touches. */
  bareDeletes(count: number): Order[] {
    return this.#number(Array.from({ length: count }, (_, at) => ({ id: SPARE_IDS_FROM + at })))
  }

  /** A newer version of each order that the last so many changes touched. */
  renew(count: number): Order[] {
    const ids = new Set(this.sent.slice(-count).map(({ id }) => id))
    return this.#number([...ids].map((id) => ({ id, version: this.#raise(id), amount: id })))
  }

  #number(changes: readonly Change[]): Order[] {
    const orders = changes.map((change, at) => ({ ...change, serial: this.sent.length + at }))
    this.sent.push(...orders)
    return orders
  }

  #raise(id: number): number {
    const version = (this.#versions.get(id) ?? 0) + 1
    this.#versions.set(id, version)
    return version
  }

  #change(): Change {
    const id = Math.floor(this.#made++ / CHANGES_PER_ORDER) + this.#random.between(1, ACTIVE_ORDERS)
    // A delete without a version takes on that of a refused change only if the two share a batch, which no
    // oracle can know. So an order has either such deletes or refused changes.
    const hasBareDeletes = id % 2 === 0
    if (hasBareDeletes && this.#oneIn(8)) return { id }
    if (this.#oneIn(20)) return { id, version: this.#versions.get(id) ?? 0 }
    const version = this.#raise(id)
    if (this.#oneIn(20)) return { id, version }
    const amount = this.#random.between(1, 9999)
    if (hasBareDeletes || !this.#oneIn(12)) return { id, version, amount }
    return this.#oneIn(3) ? { id, version, amount: -amount } : { id, version, amount, coupon: `C${amount}` }
  }

  #oneIn(count: number): boolean {
    return this.#random.between(1, count) === 1
  }
}

/** @param bulk So many bytes that are not delivered. They make a short history take several steps to load. */
export function eventOf(order: Order, bulk = 0): object {
  const change = isDelete(order) ? { op: 'd', before: order, after: null } : { op: 'u', after: order }
  return { ...change, source: { bulk: 'x'.repeat(bulk) } }
}
