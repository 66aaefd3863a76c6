// What must hold of the orders' deliveries after any faults.

import { expect } from 'vitest'
import { gather } from '../library.ts'
import type { Depot } from './depot.ts'
import { byId, byLane, insertedRow, type Row, upserted } from './oracle.ts'
import { hasCoupon, isNegative, isSound, type Order } from './orders.ts'
import { INSERTS, UPSERTS } from './warehouses.ts'

/** Holds a depot, which has loaded each delivery once, against the oracle. */
export class Audit {
  readonly #depot: Depot
  readonly #loaded: readonly Order[]
  readonly #arrange: (rows: Row[]) => Row[]

  /** @param order With several partitions, order is promised only for each key. */
  constructor(depot: Depot, loaded: readonly Order[], order: 'total' | 'per key') {
    this.#depot = depot
    this.#loaded = loaded
    this.#arrange = order === 'total' ? (rows) => rows : byId
  }

  async beforeReplay(): Promise<void> {
    const { sent } = this.#depot.orders
    await this.#expectInserted([])
    await this.#expectQueued([...sent, ...this.#loaded].filter((order) => !isSound(order)))
    await this.#expectUpserted(sent.filter(isSound))
    for (const table of this.#depot.warehouse.tables) {
      const { live, load } = await this.#counts(table)
      expect([live, load], table).toEqual([countsOf(sent, table), countsOf(this.#loaded, table)])
      const [report] = await gather(this.#depot.project.loads({ delivery: table }))
      expect(report?.counts).toMatchObject(load)
    }
  }

  async afterReplay(): Promise<void> {
    const { orders, warehouse } = this.#depot
    const all = [...orders.sent, ...this.#loaded]
    await this.#expectInserted(all.filter(hasCoupon))
    await this.#expectQueued(all.filter(isNegative))
    await this.#expectUpserted([...orders.sent.filter(isSound), ...orders.sent.filter(hasCoupon)])
    for (const table of warehouse.tables) await this.#counts(table)
    const { live, load } = await this.#counts(INSERTS)
    expect(live.delivered + load.delivered).toBe(all.filter((order) => !isNegative(order)).length)
  }

  async #expectInserted(replayed: readonly Order[]): Promise<void> {
    const { orders, warehouse } = this.#depot
    const rows = await warehouse.site.rows(INSERTS)
    const { live, load } = byLane(rows.filter((row) => !row.coupon))
    expect(this.#arrange(live)).toEqual(this.#arrange(orders.sent.filter(isSound).map(insertedRow)))
    expect(this.#arrange(load)).toEqual(this.#arrange(this.#loaded.filter(isSound).map(insertedRow)))
    expect(bySerial(rows.filter((row) => row.coupon))).toEqual(bySerial(replayed).map(insertedRow))
  }

  async #expectQueued(refused: readonly Order[]): Promise<void> {
    const kept = refused.filter((order) => !(this.#depot.warehouse.drops && isNegative(order)))
    expect(refused.length).toBeGreaterThan(0)
    expect(await this.#depot.queued(INSERTS)).toEqual(bySerial(kept))
  }

  /** Which refused changes are queued depends on the batches, as one that is excluded is never tried. */
  async #expectUpserted(taken: readonly Order[]): Promise<void> {
    const { site, tables } = this.#depot.warehouse
    if (!tables.includes(UPSERTS)) return
    const rows = (await site.rows(UPSERTS, 'any')).map(({ serial: _, ...row }) => row)
    expect(byId(rows)).toEqual(upserted(taken))
    const isTaken = ({ serial }: Order): boolean => taken.some((order) => order.serial === serial)
    expect((await this.#depot.queued(UPSERTS)).filter(isTaken)).toEqual([])
  }

  /** Also checks that they add up. */
  async #counts(table: string): Promise<Record<'live' | 'load', Counts>> {
    const { counts } = await this.#depot.stage(table)
    const { processed, delivered, excluded, errors } = counts
    const live = { processed, delivered, excluded, errors }
    const load = {
      processed: counts.loadProcessed,
      delivered: counts.loadDelivered,
      excluded: counts.loadExcluded,
      errors: counts.loadErrors,
    }
    for (const lane of [live, load]) expect(lane.delivered + lane.excluded + lane.errors).toBe(lane.processed)
    return { live, load }
  }
}

type Counts = Record<'processed' | 'delivered' | 'excluded' | 'errors', number>

function countsOf(orders: readonly Order[], table: string): Counts {
  const [processed, delivered] = [orders.length, orders.filter(isSound).length]
  if (table === INSERTS) return { processed, delivered, excluded: 0, errors: processed - delivered }
  const some = expect.toSatisfy((count) => count > 0)
  return { processed, delivered: some, excluded: some, errors: some }
}

function bySerial<Numbered extends { serial?: unknown }>(rows: readonly Numbered[]): Numbered[] {
  return rows.toSorted((a, b) => Number(a.serial) - Number(b.serial))
}
