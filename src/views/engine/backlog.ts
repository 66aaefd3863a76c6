import type { Found, Probe, Table, Write } from '../../storage/store.ts'
import type { Lookup, View } from '../view.ts'
import type { Records } from './records.ts'
import { type Refresh, SLICE_DOCUMENTS_MAX } from './refresh.ts'
import { Trail } from './trail.ts'
import { climb } from './walk.ts'
import { type Job, WorkList } from './work-list.ts'

const WALKS_PER_SLICE = 4096
const LOOKUP_DIGITS = 6

// A walk that is under way and one that waits to begin again have a row each, so that a record which
// changes faster than its parents can be listed does not keep sending the walk back to its start.
const UNDER_WAY = '0'
const WAITING = '1'

interface Walk {
  /** The look-up's number and the child's term. */
  readonly id: string
  readonly mark: string
  readonly probe: Probe
}

/** The walks and documents of one lane that wait in the store. Being sets, they merge repeated work. */
export class Backlog {
  readonly #view: View
  readonly #walks: WorkList
  readonly #documents: WorkList

  private constructor(view: View, work: Table, prefix: string) {
    this.#view = view
    this.#walks = new WorkList(work, `${prefix}w`)
    this.#documents = new WorkList(work, `${prefix}d`)
  }

  static async open(view: View, work: Table, prefix: string): Promise<Backlog> {
    const backlog = new Backlog(view, work, prefix)
    await Promise.all([backlog.#walks.next(1), backlog.#documents.next(1)])
    return backlog
  }

  get mayHaveWork(): boolean {
    return this.#walks.mayHaveWork || this.#documents.mayHaveWork
  }

  /** Moves the trail's walks here. */
  takeWalks(trail: Trail, writes: Write[]): void {
    for (const [number, terms] of [...trail.walks.values()].entries()) {
      const prefix = String(number).padStart(LOOKUP_DIGITS, '0')
      for (const term of terms) writes.push(this.#walks.put(prefix + term + WAITING))
      terms.clear()
    }
  }

  /** Moves the trail's documents here, but for the first that it reached. */
  takeDocuments(trail: Trail, writes: Write[], leave = 0): void {
    for (const key of [...trail.documents].slice(leave)) {
      this.addDocument(key, writes)
      trail.documents.delete(key)
    }
  }

  addDocument(key: string, writes: Write[]): void {
    writes.push(this.#documents.put(key))
  }

  /**
   * Does one slice. Walks go first, so that a document which many of them reach is assembled once;
   * but documents get a slice after each round of walks, so that endless walking cannot starve them.
   */
  async step(records: Records, refresh: Refresh, writes: Write[]): Promise<void> {
    const trail = new Trail(this.#view)
    if (await this.stepWalks(trail, records, writes)) this.takeDocuments(trail, writes)
    else await this.stepDocuments(refresh, writes)
  }

  /** Leaves the documents that it reaches in the trail. False at the end of a round. */
  async stepWalks(trail: Trail, records: Records, writes: Write[]): Promise<boolean> {
    const rows = await this.#walks.next(WALKS_PER_SLICE)
    if (rows.length > 0) await this.#walk(rows, trail, records, writes)
    return rows.length > 0
  }

  async stepDocuments(refresh: Refresh, writes: Write[]): Promise<void> {
    const keys = (await this.#documents.next(SLICE_DOCUMENTS_MAX)).map(({ key }) => key)
    if (keys.length === 0) return
    const done = keys.slice(0, await refresh(keys))
    for (const key of done) writes.push(this.#documents.remove(key))
    if (done.length > 0) this.#documents.passed(done.at(-1) as string)
  }

  async #walk(rows: readonly Job[], trail: Trail, records: Records, writes: Write[]): Promise<void> {
    const [lookup, walks] = this.#walksOfFirstLookup(rows)
    const probes = walks.map(({ probe }) => probe)
    const results = await climb(lookup, probes, records, trail)
    for (const [index, { id, mark }] of walks.entries()) {
      const { rows: parents, next } = results[index] as Found
      // The store's page was full: this walk and those behind it have not moved.
      if (next !== undefined && parents.length === 0) break
      writes.push(this.#walks.remove(id + mark))
      if (next !== undefined) writes.push(this.#walks.put(id + UNDER_WAY, JSON.stringify(next)))
      this.#walks.passed(id + WAITING)
    }
    this.takeWalks(trail, writes)
  }

  #walksOfFirstLookup(rows: readonly Job[]): [Lookup, Walk[]] {
    const number = rows[0]?.key.slice(0, LOOKUP_DIGITS) as string
    const lookup = this.#view.lookups[Number(number)] as Lookup
    const walks: Walk[] = []
    for (const { key, value } of rows) {
      const id = key.slice(0, -1)
      if (!key.startsWith(number) || id === walks.at(-1)?.id) continue
      const probe = value ? JSON.parse(value) : lookup.branch.foreign.probe(id.slice(LOOKUP_DIGITS))
      walks.push({ id, mark: key.slice(-1), probe })
    }
    return [lookup, walks]
  }
}
