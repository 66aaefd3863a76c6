// A delete without a variation applies to whatever came before it in the log, and to nothing that came after.
// Live delivery gives it the variation that the row has then, and pins its place for the loads that come later.

import type { StageSurroundings } from '../runtime/stage.ts'
import type { Table, Write } from '../storage/store.ts'
import type { Destination } from './destination.ts'
import { type Item, type Pending, placeOf, rankOf, variationText } from './item.ts'

/** Deals with the bare deletes of one turn. */
export interface Pinner {
  /** Comes before the items are written. */
  prepare(items: readonly Pending[]): Promise<void>
  /** Whether the item must wait until the turn so far is committed. */
  holdsBack?(item: Pending): boolean
  /** What to commit with these items. */
  writesFor?(items: readonly Item[]): Write[]
}

/** Holds the place of each key's last bare delete. */
export interface PinSite {
  readonly table: Table
  /** Begins the keys of the delivery's pins in this epoch. */
  readonly prefix: string
}

interface Parts {
  readonly destination: Destination
  readonly surroundings: StageSurroundings
}

export class LivePinner implements Pinner {
  readonly #parts: Parts
  readonly #site: PinSite | undefined
  readonly #deletes = new Map<string, Item>()

  /** Without a site, nothing is remembered. */
  constructor(parts: Parts, site?: PinSite) {
    this.#parts = parts
    this.#site = parts.destination.variations && site
  }

  /** Were a later change written in the same turn, a crash would make the delete take that one's variation. */
  holdsBack(item: Pending): boolean {
    const { key, isBare } = item.change
    const earlier = this.#deletes.size > 0 ? this.#deletes.get(key) : undefined
    if (earlier) return placeOf(earlier) < placeOf(item)
    if (isBare && this.#site) this.#deletes.set(key, item)
    return false
  }

  async prepare(items: readonly Pending[]): Promise<void> {
    const bare = items.filter(({ change }) => change.isBare)
    if (bare.length === 0) return
    const stored = await this.#parts.destination.variations?.(bare.map(({ change }) => change.row))
    // A worker that froze would find what its successor has written since.
    await this.#parts.surroundings.confirm()
    const highest = new Map(bare.map(({ change }, at) => [change.key, stored?.[at] ?? 'null']))
    for (const { change } of items) {
      const before = highest.get(change.key)
      if (before === undefined) continue
      if (change.isBare) change.row.values[change.variationAt] = before
      else if (rankOf(variationText(change)) > rankOf(before)) highest.set(change.key, variationText(change))
    }
  }

  writesFor(items: readonly Item[]): Write[] {
    if (!this.#site || this.#deletes.size === 0) return []
    const { table, prefix } = this.#site
    return items.flatMap((item) =>
      item.change?.isBare ? [{ table, key: prefix + item.change.key, value: String(placeOf(item)) }] : [],
    )
  }
}

/** In a load, a bare delete hits no row that has a variation. Instead, each record before it is deleted as it is written. */
export function loadPinner({ table, prefix }: PinSite): Pinner {
  return {
    async prepare(items) {
      if ((await table.keys({ after: prefix, before: `${prefix}~`, rowsMax: 1 })).length === 0) return
      const pins = await table.get(items.map(({ change }) => prefix + change.key))
      for (const [at, item] of items.entries())
        item.change.isDoomed = placeOf(item) < Number(pins[at]?.value ?? 0)
    },
  }
}
