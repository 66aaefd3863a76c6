import type { Timestamp } from 'mongodb'
import { type Found, justAfter, type Probe, type Row } from '../store.ts'
import { type Hit, readStretches, readTerms, type Stretch } from './index-queries.ts'
import { termField } from './layout.ts'
import { PAGE_CHARACTERS_MAX, PAGE_ROWS_MAX, ROW_OVERHEAD, slices, weightOf } from './sizes.ts'
import type { TableSite } from './table-site.ts'

/** Reading this many rows in vain takes about as long as giving a term a query of its own. */
const SPARE_ROWS_PER_TERM = 16

/** The first rows that a probe finds. */
interface Answer {
  readonly hits: Hit[]
  /** Whether there are no others. */
  whole: boolean
}

/**
 * `Table.find`. Terms are read together, in one pass that cannot limit each term's rows. Ranges, and the terms
 * that this pass did not reach because others had too many rows, take one query more.
 */
export async function lookUp(
  site: TableSite,
  index: number,
  probes: readonly Probe[],
  rowsMax: number,
): Promise<Found[]> {
  const search = new Search(site, index, Math.min(rowsMax, PAGE_ROWS_MAX))
  const distinct = [...new Set(probes)]
  await search.readTogether(distinct.filter((probe) => typeof probe === 'string'))
  await search.readApart(distinct)
  return search.results(probes)
}

class Search {
  readonly #site: TableSite
  readonly #index: number
  readonly #rowsMax: number
  readonly #answers = new Map<Probe, Answer>()
  #at: Timestamp | undefined
  /** The moments of the hits of the second query. */
  readonly #later = new Map<Hit, Timestamp>()

  constructor(site: TableSite, index: number, rowsMax: number) {
    this.#site = site
    this.#index = index
    this.#rowsMax = rowsMax
  }

  async readTogether(all: readonly string[]): Promise<void> {
    const [terms] = slices(all, String)
    if (!terms) return
    // One row more than is wanted tells whether there is a rest.
    const wanted = terms.length * (this.#rowsMax + 1) + (terms.length - 1) * SPARE_ROWS_PER_TERM
    const limit = Math.min(wanted, PAGE_ROWS_MAX)
    const { items, cut, at } = await readTerms(this.#site, this.#index, terms, limit)
    const field = termField(this.#index)
    const stop = cut || items.length === limit ? (items.at(-1)?.[field] as string) : undefined
    this.#at = at
    for (const term of terms)
      if (stop === undefined || term <= stop) this.#answers.set(term, { hits: [], whole: term !== stop })
    for (const hit of items) this.#answers.get(hit[field] as string)?.hits.push(hit)
  }

  async readApart(probes: readonly Probe[]): Promise<void> {
    const isOpen = (probe: Probe): boolean => {
      const answer = this.#answers.get(probe)
      return !answer || (!answer.whole && answer.hits.length <= this.#rowsMax && probe !== probes[0])
    }
    const [asked] = slices(probes.filter(isOpen), (probe) => JSON.stringify(stretchesOf(probe)))
    if (!asked) return
    const legs = asked.flatMap((probe, number) => stretchesOf(probe).map((stretch) => ({ number, stretch })))
    const limits = { each: this.#rowsMax + 1, total: PAGE_ROWS_MAX }
    const stretches = legs.map(({ stretch }) => stretch)
    const { items, cut, at } = await readStretches(this.#site, this.#index, stretches, limits)
    const answers = asked.map((): Answer => ({ hits: [], whole: true }))
    let last = 0
    for (const item of items) {
      last = legs[item.at]?.number as number
      answers[last]?.hits.push(item.hit)
      if (typeof item.hit._v === 'number') this.#later.set(item.hit, at)
    }
    if (cut || items.length === limits.total) {
      answers.length = last + 1
      ;(answers[last] as Answer).whole = false
    }
    for (const [number, answer] of answers.entries()) this.#answers.set(asked[number] as Probe, answer)
  }

  /** Takes the answers in the order of the probes, until one is missing or the page is full. */
  async results(probes: readonly Probe[]): Promise<Found[]> {
    // Many probes may find one large row, which is then read and held once.
    const held = new Map<string, Hit>()
    const counts: number[] = []
    let room = PAGE_CHARACTERS_MAX
    for (const probe of probes) {
      const hits = this.#answers.get(probe)?.hits
      if (!hits || room <= 0) break
      let count = 0
      for (; count < hits.length && count < this.#rowsMax && room > 0; count++) {
        const hit = hits[count] as Hit
        const known = held.has(hit._id)
        room -= known ? ROW_OVERHEAD : weightOf(hit)
        if (!known) held.set(hit._id, hit)
      }
      counts.push(count)
    }
    const rows = await this.#site.rowsOf(
      held.values(),
      (hit) => (this.#later.get(hit) ?? this.#at) as Timestamp,
    )
    return probes.map((probe, number): Found => {
      const count = counts[number]
      if (count === undefined) return { rows: [], next: probe }
      const { hits, whole } = this.#answers.get(probe) as Answer
      const found = hits.slice(0, count).map(({ _id }) => rows.get(_id) as Row)
      if (whole && count === hits.length) return { rows: found }
      const last = hits[count - 1] as Hit
      const to = typeof probe === 'string' ? justAfter(probe) : probe.to
      return { rows: found, next: { from: last[termField(this.#index)] as string, to, afterKey: last._id } }
    })
  }
}

function stretchesOf(probe: Probe): Stretch[] {
  if (typeof probe === 'string') return [{ from: probe, to: justAfter(probe), keyFrom: '' }]
  const { from, to, afterKey } = probe
  if (from >= to) return []
  if (afterKey === undefined) return [{ from, to, keyFrom: '' }]
  const rest = { from, to: justAfter(from), keyFrom: justAfter(afterKey) }
  return rest.to < to ? [rest, { from: rest.to, to, keyFrom: '' }] : [rest]
}
