// A delete without a variation applies to whatever came before it. Sent again later, by a load or after a crash,
// it would also hit what came after. So it is pinned: given the highest variation that came before it.

import type { Table, Write } from '../storage/store.ts'
import type { Destination } from './destination.ts'
import { type Item, type Pending, placeOf, rankOf, variationText } from './item.ts'

/** Gives the bare deletes among some items their variation. One of these serves one turn. */
export interface Pinner {
  pin(items: readonly Pending[]): Promise<void>
  /** Whether the item must wait until the pins so far are committed. */
  holdsBack(item: Pending): boolean
  /** What to commit with these items. */
  writesFor(items: readonly Item[]): Write[]
}

/** A key's last bare delete. */
interface Pin {
  readonly place: number
  readonly variation: string
}

export interface PinSite {
  readonly table: Table
  /** Begins the keys of the delivery's pins in this epoch. */
  readonly prefix: string
}

/** For messages that are met for the first time: it asks the destination what the row has now. */
export class LivePinner implements Pinner {
  readonly #destination: Destination
  readonly #site: PinSite | undefined
  readonly #deletes = new Map<string, Item>()

  /** Without a site, nothing is remembered. */
  constructor(destination: Destination, site?: PinSite) {
    this.#destination = destination
    this.#site = destination.variations && site
  }

  /** Were a later change written before the pin is committed, a crash would let the delete pin itself to that. */
  holdsBack(item: Pending): boolean {
    const { key, isBare } = item.change
    const earlier = this.#deletes.size > 0 ? this.#deletes.get(key) : undefined
    if (earlier) return placeOf(earlier) < placeOf(item)
    if (isBare && this.#site) this.#deletes.set(key, item)
    return false
  }

  async pin(items: readonly Pending[]): Promise<void> {
    const bare = items.filter(({ change }) => change.isBare)
    if (bare.length === 0) return
    const unknown = bare.filter(({ pin }) => pin === undefined)
    const stored =
      unknown.length > 0 ? await this.#destination.variations?.(unknown.map(({ change }) => change.row)) : []
    const highest = new Map(unknown.map(({ change }, at) => [change.key, stored?.[at] ?? 'null']))
    for (const item of items) {
      const { key, isBare } = item.change
      const before = highest.get(key)
      if (isBare) setPin(item, item.pin ?? (before as string))
      else if (before !== undefined) highest.set(key, higher(before, variationText(item.change)))
    }
  }

  writesFor(items: readonly Item[]): Write[] {
    const site = this.#site
    if (!site || this.#deletes.size === 0) return []
    return items.flatMap((item) =>
      item.change && item.pin !== undefined
        ? [writeOf(site, item.change.key, { place: placeOf(item), variation: item.pin })]
        : [],
    )
  }
}

/**
 * For a load, which follows live delivery. The table may have lacked rows then, so a pin rises to the history
 * before it. A key's earlier bare deletes get none, as its last one decides.
 */
export class LoadPinner implements Pinner {
  readonly #site: PinSite
  readonly #raised = new Map<string, Pin>()

  constructor(site: PinSite) {
    this.#site = site
  }

  holdsBack(): boolean {
    return false
  }

  async pin(items: readonly Pending[]): Promise<void> {
    const { table, prefix } = this.#site
    const hasPins = (await table.keys({ after: prefix, before: `${prefix}~`, rowsMax: 1 })).length > 0
    const rows = hasPins ? await table.get(items.map(({ change }) => prefix + change.key)) : []
    for (const [at, item] of items.entries()) {
      const { key, isBare } = item.change
      const pin: Pin | undefined = this.#raised.get(key) ?? (rows[at] && JSON.parse(rows[at].value))
      if (isBare) setPin(item, pin?.place === placeOf(item) ? pin.variation : 'null')
      else if (pin && placeOf(item) < pin.place) {
        const variation = higher(pin.variation, variationText(item.change))
        if (variation !== pin.variation) this.#raised.set(key, { ...pin, variation })
      }
    }
  }

  writesFor(): Write[] {
    return [...this.#raised].map(([key, pin]) => writeOf(this.#site, key, pin))
  }
}

function setPin(item: Pending, variation: string): void {
  item.pin = variation
  item.change.row.values[item.change.variationAt] = variation
  item.change.isBare = false
}

function higher(a: string, b: string): string {
  return rankOf(b) > rankOf(a) ? b : a
}

function writeOf({ table, prefix }: PinSite, key: string, pin: Pin): Write {
  return { table, key: prefix + key, value: JSON.stringify(pin) }
}
