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
 * `Table.find`. Terms are read together, in one pass that cannot limit each term's rows. Ranges take a query
 * of their own, and so do the terms that the pass did not reach because others had too many rows.
 */
export async function lookUp(
  site: TableSite,
  index: number,
  probes: readonly Probe[],
  rowsMax: number,
): Promise<Found[]> {
  const search = new Search(site, index, Math.min(rowsMax, PAGE_ROWS_MAX))
  let wanted = [...new Set(probes)]
  await search.readTogether(wanted)
  const fitting = search.probesPerPage()
  if (fitting !== undefined) {
    // The pass went in the order of the terms, but the page begins with the first probes.
    wanted = wanted.slice(0, fitting)
    await search.readTogether(wanted)
  }
  await search.readApart(wanted)
  return search.results(probes)
}

class Search {
  readonly #site: TableSite
  readonly #index: number
  readonly #rowsMax: number
  readonly #answers = new Map<Probe, Answer>()
  /** When each hit that has parts was read. */
  readonly #moments = new Map<Hit, Timestamp>()
  #stoppedEarly = false

  constructor(site: TableSite, index: number, rowsMax: number) {
    this.#site = site
    this.#index = index
    this.#rowsMax = rowsMax
  }

  async readTogether(probes: readonly Probe[]): Promise<void> {
    const [terms] = slices(
      this.#open(probes).filter((probe) => typeof probe === 'string'),
      String,
    )
    if (!terms) return
    // One row more than is wanted tells whether there is a rest.
    const wanted = terms.length * (this.#rowsMax + 1) + (terms.length - 1) * SPARE_ROWS_PER_TERM
    const limit = Math.min(wanted, PAGE_ROWS_MAX)
    const { items, cut, at } = await readTerms(this.#site, this.#index, terms, limit)
    const field = termField(this.#index)
    const stop = cut || items.length === limit ? (items.at(-1)?.[field] as string) : undefined
    this.#stoppedEarly = stop !== undefined
    for (const term of terms)
      if (stop === undefined || term <= stop) this.#answers.set(term, { hits: [], whole: term !== stop })
    for (const hit of items) this.#add(this.#answers.get(hit[field] as string), hit, at)
  }

  /** If the pass stopped because wanted rows filled it: about how many probes have room in a page. */
  probesPerPage(): number | undefined {
    if (!this.#stoppedEarly) return undefined
    let useful = 0
    let wasted = 0
    for (const { hits } of this.#answers.values()) {
      for (const [number, hit] of hits.entries()) {
        if (number < this.#rowsMax) useful += weightOf(hit)
        else wasted += weightOf(hit)
      }
    }
    if (wasted > useful || useful < PAGE_CHARACTERS_MAX / 2) return undefined
    return Math.ceil((this.#answers.size * PAGE_CHARACTERS_MAX) / useful)
  }

  async readApart(probes: readonly Probe[]): Promise<void> {
    const [asked] = slices(this.#open(probes), (probe) => JSON.stringify(stretchesOf(probe)))
    if (!asked) return
    const legs = asked.flatMap((probe, number) => stretchesOf(probe).map((stretch) => ({ number, stretch })))
    const limits = { each: this.#rowsMax + 1, total: PAGE_ROWS_MAX }
    const stretches = legs.map(({ stretch }) => stretch)
    const { items, cut, at } = await readStretches(this.#site, this.#index, stretches, limits)
    const answers = asked.map((): Answer => ({ hits: [], whole: true }))
    let last = 0
    for (const item of items) {
      last = legs[item.at]?.number as number
      this.#add(answers[last], item.hit, at)
    }
    if (cut || items.length === limits.total) {
      const { hits } = answers[last] as Answer
      answers.splice(last, answers.length, { hits, whole: false })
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
    const rows = await this.#site.rowsOf(held.values(), (hit) => this.#moments.get(hit) as Timestamp)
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

  /** The probes that lack rows. The first needs only to have made progress. */
  #open(probes: readonly Probe[]): Probe[] {
    return probes.filter((probe, number) => {
      const answer = this.#answers.get(probe)
      return !answer || (!answer.whole && answer.hits.length <= this.#rowsMax && number > 0)
    })
  }

  #add(answer: Answer | undefined, hit: Hit, at: Timestamp): void {
    answer?.hits.push(hit)
    if (typeof hit._v === 'number') this.#moments.set(hit, at)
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
