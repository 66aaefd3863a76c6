import type { Shard } from '../../storage/log.ts'
import type { Row, Table, Terms, Write } from '../../storage/store.ts'
import type { Applied } from '../engine/apply.ts'
import type { Cache } from '../engine/cache.ts'
import type { Fragments } from '../engine/fragments.ts'
import type { Records } from '../engine/records.ts'
import type { View, ViewNode } from '../view.ts'

/** A changed record: its node's number, its key, and its terms before and after, or once if they are the same. */
type Change = readonly [node: number, key: string, ...terms: (readonly Terms[])[]]

/** One commit's changes. Null stands for any number of them. */
type Page = Change[] | null

/** A shard that has fallen further behind another empties its cache. */
const PAGES_KEPT = 64
const PAGE_CHARACTERS_MAX = 2 ** 19
/** Asked for before it is known that they exist, which mostly saves a round trip. */
const PAGES_AHEAD = 4

export interface Cached {
  readonly cache: Cache
  readonly records: Records
  readonly fragments: Fragments
}

/**
 * Keeps a shard's cache true while other shards change the records. Each commit lists what it changed, and
 * `catchUp` drops all that from the cache. Reading through the cache is then as good as reading the store
 * at the moment of the call.
 */
export class Journal {
  readonly #view: View
  readonly #table: Table
  readonly #shard: Shard
  readonly #cached: Cached
  /** For each shard, the number of its last page that the cache reflects. */
  readonly #seen: number[]
  #page: Page = []

  private constructor(view: View, table: Table, shard: Shard, cached: Cached, seen: number[]) {
    this.#view = view
    this.#table = table
    this.#shard = shard
    this.#cached = cached
    this.#seen = seen
  }

  /** The cache must be empty. */
  static async open(view: View, table: Table, shard: Shard, cached: Cached): Promise<Journal> {
    const heads = await table.get(Array.from({ length: shard.count }, (_, index) => headKey(index)))
    return new Journal(view, table, shard, cached, heads.map(numberIn))
  }

  note(node: ViewNode, { before, after }: Applied): void {
    const isMoved = before !== undefined && JSON.stringify(before.terms) !== JSON.stringify(after.terms)
    const change: Change = isMoved
      ? [node.number, after.key, before.terms, after.terms]
      : [node.number, after.key, after.terms]
    this.#forget([change])
    this.#page?.push(change)
  }

  /** For records that were stored without a look at what they replace. */
  noteUnknown(): void {
    this.#forget(null)
    this.#page = null
  }

  /** Adds what was noted in this turn to its commit. */
  write(writes: Write[]): void {
    const page = this.#page
    this.#page = []
    if (page?.length === 0 || this.#shard.count === 1) return
    const [table, { index }] = [this.#table, this.#shard]
    const number = (this.#seen[index] as number) + 1
    const text = JSON.stringify(page)
    this.#seen[index] = number
    writes.push(
      { table, key: pageKey(index, number), value: text.length > PAGE_CHARACTERS_MAX ? 'null' : text },
      { table, key: pageKey(index, number - PAGES_KEPT), value: null },
      { table, key: headKey(index), value: String(number) },
    )
  }

  async catchUp(): Promise<void> {
    const others = [...this.#seen.keys()].filter((index) => index !== this.#shard.index)
    if (others.length === 0) return
    const ahead = (index: number, count: number): string[] =>
      Array.from({ length: count }, (_, step) => pageKey(index, (this.#seen[index] as number) + step + 1))
    const rows = await this.#read(others.flatMap((index) => [headKey(index), ...ahead(index, PAGES_AHEAD)]))
    const due = others.map((index) => ({ index, head: numberIn(rows.get(headKey(index))) }))
    const counts = due.map(({ index, head }) => head - (this.#seen[index] as number))
    if (counts.some((count) => count > PAGES_KEPT)) this.#forget(null)
    else {
      const keys = due.flatMap(({ index }, at) => ahead(index, counts[at] as number))
      const later = await this.#read(keys.filter((key) => !rows.has(key)))
      for (const key of keys) this.#forget(JSON.parse((rows.get(key) ?? later.get(key))?.value ?? 'null'))
    }
    for (const { index, head } of due) this.#seen[index] = head
  }

  async #read(keys: readonly string[]): Promise<Map<string, Row>> {
    const rows = keys.length > 0 ? await this.#table.get(keys) : []
    return new Map(rows.flatMap((row) => (row ? [[row.key, row]] : [])))
  }

  #forget(page: Page): void {
    const { cache, records, fragments } = this.#cached
    if (!page) cache.clear()
    for (const [number, key, ...versions] of page ?? []) {
      const node = this.#view.nodes[number] as ViewNode
      for (const terms of versions) {
        const row = { key, terms, value: '', meta: '' }
        records.forget(node, row)
        fragments.invalidate(node, row)
      }
    }
  }
}

function headKey(shard: number): string {
  return `${shard}`
}

function pageKey(shard: number, number: number): string {
  return `${shard}/${number}`
}

function numberIn(head: Row | undefined): number {
  return Number(head?.value ?? 0)
}
