import type { Document, Timestamp } from 'mongodb'
import type { Found, KeyRange, LinkLists, Probe, Row, Table } from '../store.ts'
import type { Page } from './connection.ts'
import { countTerms } from './index-queries.ts'
import type { StoredRow } from './layout.ts'
import { lookUp } from './look-up.ts'
import { PAGE_CHARACTERS_MAX, packs, slices, weightOf } from './sizes.ts'
import type { TableSite } from './table-site.ts'

const BY_KEY = { sort: { _id: 1 }, hint: { _id: 1 } } as const

interface Keyed {
  readonly _id: string
}

export class MongoTable implements Table {
  readonly name: string
  readonly site: TableSite

  constructor(site: TableSite) {
    this.name = site.registration._id
    this.site = site
  }

  async get(keys: readonly string[]): Promise<(Row | undefined)[]> {
    const pages = await this.readAll<StoredRow>(keys, this.site.projection)
    const found = await Promise.all(pages.map(({ items, at }) => this.site.rowsOf(items, () => at)))
    const rows = found.length === 1 ? found[0] : new Map(found.flatMap((some) => [...some]))
    return keys.map((key) => rows?.get(key))
  }

  async getPage(keys: readonly string[]): Promise<(Row | undefined)[]> {
    for (let asked = slices(keys, String)[0]; asked; ) {
      const { items, cut, at } = await this.#readKeys<StoredRow>(asked, this.site.projection)
      // The reply is in key order, so a full one answers for the keys up to its last.
      const last = items.at(-1)?._id as string
      const unanswered = cut ? asked.findIndex((key) => key > last) : -1
      if (unanswered === -1) return this.#page(asked, items, at)
      if (unanswered >= items.length / 2) return this.#page(asked.slice(0, unanswered), items, at)
      asked = asked.slice(0, Math.ceil(Math.min(items.length, asked.length) / 2))
    }
    return []
  }

  async getMeta(keys: readonly string[]): Promise<(string | undefined)[]> {
    return this.readField(keys, '_m')
  }

  async scan(range: KeyRange): Promise<Row[]> {
    if (range.rowsMax < 1) return []
    const { items, at } = await this.#readRange<StoredRow>(range, this.site.projection)
    const [page = []] = packs(items, weightOf, PAGE_CHARACTERS_MAX)
    const rows = await this.site.rowsOf(page, () => at)
    return page.map(({ _id }) => rows.get(_id) as Row)
  }

  async keys(range: KeyRange): Promise<string[]> {
    if (range.rowsMax < 1) return []
    return (await this.#readRange<Keyed>(range, { _id: 1 })).items.map(({ _id }) => _id)
  }

  find(index: number, probes: readonly Probe[], rowsMax: number): Promise<Found[]> {
    return lookUp(this.site, index, probes, rowsMax)
  }

  count(index: number, terms: readonly string[]): Promise<number[]> {
    return countTerms(this.site, index, terms)
  }

  protected async readField(keys: readonly string[], field: string): Promise<(string | undefined)[]> {
    const texts = new Map<string, string>()
    for (const { items } of await this.readAll<Keyed & Document>(keys, { [field]: 1 }))
      for (const item of items) texts.set(item._id, item[field])
    return keys.map((key) => texts.get(key))
  }

  /** One page, unless the keys or their rows are more than a command or a reply can hold. */
  private async readAll<Item extends Keyed>(
    keys: readonly string[],
    fields: Document,
  ): Promise<Page<Item>[]> {
    const pages: Page<Item>[] = []
    for (let waiting of slices([...new Set(keys)], String)) {
      while (waiting.length > 0) {
        const page = await this.#readKeys<Item>(waiting, fields, pages[0]?.at)
        const last = page.items.at(-1)?._id as string
        pages.push(page)
        waiting = page.cut ? waiting.filter((key) => key > last) : []
      }
    }
    return pages
  }

  async #page(keys: readonly string[], items: StoredRow[], at: Timestamp): Promise<(Row | undefined)[]> {
    const stored = new Map(items.map((row) => [row._id, row]))
    const taken = new Set<StoredRow>()
    let room = PAGE_CHARACTERS_MAX
    let count = 0
    for (; count < keys.length && room > 0; count++) {
      const row = stored.get(keys[count] as string)
      if (!row || taken.has(row)) continue
      taken.add(row)
      room -= weightOf(row)
    }
    const rows = await this.site.rowsOf(taken, () => at)
    return keys.slice(0, count).map((key) => rows.get(key))
  }

  #readKeys<Item>(keys: readonly string[], projection: Document, at?: Timestamp): Promise<Page<Item>> {
    return this.site.read((find) => ({ find, filter: { _id: { $in: keys } }, projection, ...BY_KEY }), at)
  }

  #readRange<Item>({ after, before, rowsMax }: KeyRange, projection: Document): Promise<Page<Item>> {
    const _id = {
      ...(after === undefined ? { $gte: '' } : { $gt: after }),
      ...(before !== undefined && { $lt: before }),
    }
    const limit = Math.min(rowsMax, 2 ** 30)
    return this.site.read((find) => ({ find, filter: { _id }, projection, limit, ...BY_KEY }))
  }
}

export class ExposedTable extends MongoTable {
  async getLinks(keys: readonly string[]): Promise<(LinkLists | undefined)[]> {
    const texts = await this.readField(keys, '_l')
    return texts.map((text) => (text === undefined ? undefined : new Map(JSON.parse(text))))
  }
}
