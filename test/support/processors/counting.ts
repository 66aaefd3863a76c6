import type { Random } from '../../../bench/shop/random.js'

export interface Sale {
  readonly id: number
  /** Counts up from 0 through all sales. */
  readonly at: number
  readonly shop: string
  /** The script throws for it, after it has written to the cache. */
  readonly spoilt?: true
}

export interface Counted extends Sale {
  /** How many sales of this shop there have been, with this one. */
  readonly nth: number
}

const SHOPS = 7

/** Counts by a field that is not the key. */
export const COUNTING = `
export default async ({ key, payload: { after } }, caches) => {
  const counts = caches('counts')
  const known = await counts.get(after.shop)
  const nth = (known?.value ?? 0) + 1
  await (known ? counts.update(after.shop, nth, known.v) : counts.set(after.shop, nth))
  if (after.spoilt) throw new Error('spoilt')
  return [{ key, payload: { op: 'c', before: null, after: { ...after, nth } } }]
}`

export const COUNTER = { script: './count.js', caches: { counts: { type: 'durable' } } }

/** Makes sales from a seed, and remembers them. */
export class Sales {
  readonly all: Sale[] = []
  readonly #random: Random
  readonly #idOf: (at: number) => number

  /** @param keyCount Without it, no key comes twice. */
  constructor(random: Random, keyCount?: number) {
    this.#random = random
    this.#idOf = (at) => (keyCount === undefined ? at : random.between(1, keyCount))
  }

  next(count: number): Sale[] {
    const random = this.#random
    const sales = Array.from({ length: count }, (_, index): Sale => {
      const at = this.all.length + index
      const shop = `shop ${random.between(1, SHOPS, 2)}`
      return { id: this.#idOf(at), at, shop, ...(random.between(1, 50) === 1 && { spoilt: true }) }
    })
    this.all.push(...sales)
    return sales
  }

  get sound(): Sale[] {
    return this.all.filter(({ spoilt }) => !spoilt)
  }

  get spoilt(): Sale[] {
    return this.all.filter(({ spoilt }) => spoilt)
  }
}

/** What the script must give for sales that it takes in this order. */
export function counted(sales: readonly Sale[]): Counted[] {
  const counts = new Map<string, number>()
  return sales.map((sale) => {
    const nth = (counts.get(sale.shop) ?? 0) + 1
    counts.set(sale.shop, nth)
    return { ...sale, nth }
  })
}
