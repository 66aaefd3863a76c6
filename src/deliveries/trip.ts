import { setImmediate } from 'node:timers/promises'
import type { Bookmark } from './bookmark.ts'
import type { Delivery } from './delivery.ts'
import { type Advance, type Destination, Refused } from './destination.ts'
import { fold, UNFOLDED } from './fold.ts'
import { type Fault, type Item, isPending, type Pending } from './item.ts'
import type { Repeater } from './repeater.ts'
import type { RowMaker } from './rows.ts'

/** The ways in which live delivery, a load and a replay differ. */
export interface Route {
  /** Begins the ids of its rows. */
  readonly idPrefix: string
  /** Comes before items are upserted. */
  prepare(items: readonly Pending[]): Promise<void>
  readonly bookmark: Bookmark | undefined
  readonly repeater: Repeater | undefined
  /** Whether what is written before a failure can be committed by itself. */
  readonly mayStop: boolean
}

export interface Means {
  readonly delivery: Delivery
  readonly destination: Destination
  readonly rowMaker: RowMaker
  readonly known: readonly string[]
  /** Of the next batch. Halved when one is refused and doubled when one is written, which closes in on a bad row. */
  size: number
}

/** Takes one turn's items to the destination, a batch at a time, and gives each its outcome. */
export class Trip {
  /** Why it ended early, if not by choice. */
  failure: unknown
  readonly #means: Means
  readonly #route: Route
  readonly #items: readonly Item[]
  /** The items before this are done with. */
  #done = 0
  /** How many of those are rejected. */
  #faults = 0
  /** The items before this have their row, or their outcome. */
  #made = 0
  #hasSent = false

  constructor(means: Means, route: Route, items: readonly Item[]) {
    this.#means = means
    this.#route = route
    this.#items = items
  }

  /** Says how many of the items it has dealt with: at least one, and never half of a message. */
  async run(): Promise<number> {
    const { mayStop, repeater } = this.#route
    try {
      for (let end = this.#nextEnd(); end > this.#done; end = this.#nextEnd()) {
        if (!(await this.#attempt(end))) continue
        // Whatever a crash leaves uncommitted is sent again, so let that be one request.
        if (mayStop && repeater && this.#whole() > 0) break
      }
    } catch (error) {
      if (!mayStop || this.#whole() === 0 || this.#means.destination.settle) throw error
      this.failure = error
    }
    return this.#whole()
  }

  #whole(): number {
    return this.#done - (this.#items[this.#done]?.part ?? 0)
  }

  /** Where the next batch ends. */
  #nextEnd(): number {
    const { bookmark, repeater } = this.#route
    let [end, rows, bytes, size, faults] = [this.#done, 0, 0, this.#means.size, this.#faults]
    for (; end < this.#items.length; end++) {
      this.#makeUpTo(end + 1)
      const item = this.#items[end] as Item
      if (item.fault && bookmark) {
        if (++faults > bookmark.room) break
        bookmark.passOver(item)
      }
      if (!isPending(item)) continue
      if (rows === 0 && !this.#hasSent) size = repeater?.lengthFrom(item) ?? size
      bytes += item.message.payload?.length ?? 0
      if (rows === size || (rows > 0 && bytes > this.#means.destination.bytesMax)) break
      rows++
    }
    return end
  }

  /** Whether the items up to `end` are now done with. If not, the next batch is smaller, or lacks a bad row. */
  async #attempt(end: number): Promise<boolean> {
    const { batchSize } = this.#means.delivery.settings
    const items = this.#items.slice(this.#done, end).filter(isPending)
    try {
      if (items.length > 0) await Promise.all([this.#send(items), this.#makeAhead(end + this.#means.size)])
    } catch (error) {
      if (!(error instanceof Refused)) throw error
      this.#means.size = Math.ceil(items.length / 2)
      if (items.length === 1) reject(items[0] as Item, { group: error.group, reason: error.message })
      return false
    }
    if (items.length > 0) this.#means.size = Math.min(batchSize, 2 * this.#means.size)
    for (; this.#done < end; this.#done++) if (this.#items[this.#done]?.fault) this.#faults++
    return true
  }

  async #send(items: readonly Pending[]): Promise<void> {
    const { delivery, destination, rowMaker, known } = this.#means
    const { prepare, bookmark, repeater } = this.#route
    const isUpsert = delivery.target.method === 'upsert'
    if (isUpsert) await prepare(items)
    const { dropped, doomed } = isUpsert ? fold(items, delivery.target) : UNFOLDED
    const sent = dropped.size === 0 ? items : items.filter((item) => !dropped.has(item))
    const rows = [...sent.map(({ change }) => change.row), ...doomed.map((item) => rowMaker.deletionOf(item))]
    const excluded = [...dropped].map(({ change }) => change.row)
    const write = (advance?: Advance): Promise<void> => destination.write({ rows, excluded, known, advance })
    this.#hasSent = true
    await repeater?.announce(items)
    await (bookmark ? bookmark.advance(items, write) : write())
    for (const item of items)
      settle(item, item.change.isUnwanted ? 'filtered' : dropped.has(item) ? 'excluded' : 'delivered')
  }

  /** Makes the next batch's rows while the destination works on this one's. */
  async #makeAhead(end: number): Promise<void> {
    await setImmediate()
    const fresh = this.#items.slice(this.#made, end)
    this.#makeUpTo(this.#made + fresh.length)
    const rows = fresh.filter(isPending).map(({ change }) => change.row)
    this.#means.destination.rehearse?.(rows.filter(({ action }) => action === 'put'))
  }

  #makeUpTo(end: number): void {
    const { idPrefix, bookmark } = this.#route
    for (; this.#made < end; this.#made++) {
      const item = this.#items[this.#made] as Item
      const { partition = 0, offset } = item.message
      const made = this.#means.rowMaker.make(
        item,
        `${idPrefix}-${partition}-${offset}${item.part ? '.1' : ''}`,
      )
      if (!made) item.outcome = 'filtered'
      else if (bookmark?.covers(item)) item.outcome = 'delivered'
      else if ('row' in made) item.change = made
      else reject(item, made)
    }
  }
}

/** Rows that lived to the end of a turn would keep the garbage collector busy. */
function settle(item: Item, outcome: Item['outcome']): void {
  item.outcome = outcome
  item.change = undefined
}

function reject(item: Item, fault: Fault): void {
  item.fault = fault
  item.outcome = 'errors'
}
