// What tables must hold, worked out one change at a time and with none of the product's code.

import { isDelete, type Order } from './orders.ts'

export type Row = Record<string, unknown>

export function insertedRow(order: Order): Row {
  return { ...order, _deleted: isDelete(order) }
}

/** The rows by id, without their serials. */
export function upserted(orders: readonly Order[]): Row[] {
  const rows = new Map<number, Omit<Order, 'serial'> & { _deleted: boolean }>()
  for (const order of orders) {
    const { serial: _, ...change } = order
    const row = rows.get(order.id)
    const lead = (order.version ?? row?.version ?? 0) - (row?.version ?? -1)
    if (isDelete(order) && lead >= 0) rows.set(order.id, { ...row, ...change, _deleted: true })
    else if (lead > 0) rows.set(order.id, { ...change, _deleted: false })
  }
  return byId([...rows.values()])
}

/** Each order's rows stay in their order. */
export function byId<Keyed extends { id?: unknown }>(rows: readonly Keyed[]): Keyed[] {
  return rows.toSorted((a, b) => Number(a.id) - Number(b.id))
}

/** A load follows live delivery, so a change's first row is the live one, and any other is the load's. */
export function byLane(rows: readonly Row[]): { live: Row[]; load: Row[] } {
  const lanes = { live: [] as Row[], load: [] as Row[] }
  const seen = new Set<unknown>()
  for (const row of rows) {
    lanes[seen.has(row.serial) ? 'load' : 'live'].push(row)
    seen.add(row.serial)
  }
  return lanes
}
