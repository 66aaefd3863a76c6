import type { Found, Probe, Row, Table } from '../../storage/store.ts'
import { isShown, termsOf } from '../stored/node-row.ts'
import type { Tables } from '../stored/tables.ts'
import { isHead, type View, type ViewNode } from '../view.ts'
import { type Bin, type Cache, Entry } from './cache.ts'
import { keepsFragments } from './fragments.ts'

/** About what the heap spends on a group, and on a row besides its text. */
const GROUP_BYTES = 180
const ROW_BYTES = 220

/** Placing a row in a group takes a pass over it. */
const GROUP_ROWS_MAX = 4096

/** All the shown rows that have one term, or one key, in key order. */
class Group extends Entry implements Found {
  readonly rows: Row[]

  constructor(term: string, rows: readonly Row[]) {
    super(term)
    this.rows = rows.slice()
  }

  isNeeded(): boolean {
    return false
  }

  release(): undefined {}
}

interface NodeBins {
  readonly byKey: Bin<Group> | undefined
  readonly byIndex: readonly (Bin<Group> | undefined)[]
}

/**
 * Reads the nodes' records through the cache. It keeps those that most changes need again:
 * HEAD records, and the children of joins whose text is not kept.
 */
export class Records {
  readonly #tables: Tables
  readonly #cache: Cache
  readonly #bins: readonly NodeBins[]

  constructor(view: View, tables: Tables, cache: Cache) {
    this.#tables = tables
    this.#cache = cache
    this.#bins = view.nodes.map((node) => ({
      byKey: isHead(node) ? cache.addBin() : undefined,
      byIndex: node.indexes.map((_, index) => (isOftenRead(node, index) ? cache.addBin() : undefined)),
    }))
  }

  /** The record of each key, if it is shown. Large records may cut the list short, but not to nothing. */
  async get(node: ViewNode, keys: readonly string[]): Promise<(Row | undefined)[]> {
    const results = await this.#through(this.#bins[node.number]?.byKey, keys, 1, async (missing) => {
      const rows = await this.#tables.of(node).getPage(missing)
      return missing.map((key, at) => ({
        rows: [rows[at]].filter(isShown),
        next: at < rows.length ? undefined : key,
      }))
    })
    const unread = results.findIndex(({ next }) => next !== undefined)
    return results.slice(0, unread === -1 ? undefined : unread).map(({ rows }) => rows[0])
  }

  /** As `Table.find`. The rows hold until the next `update`. */
  find(node: ViewNode, index: number, probes: readonly Probe[], rowsMax: number): Promise<Found[]> {
    const read = (missing: readonly Probe[]): Promise<Found[]> =>
      this.#tables.of(node).find(index, missing, rowsMax)
    return this.#through(this.#bins[node.number]?.byIndex[index], probes, rowsMax, read)
  }

  /** As `Table.find`, for the running totals. They are cached as part of fragments. */
  findTotals(probes: readonly Probe[], rowsMax: number): Promise<Found[]> {
    return (this.#tables.totals as Table).find(0, probes, rowsMax)
  }

  /** Makes the same change to what is cached as is being made to the node's table. */
  update(node: ViewNode, before: Row | undefined, after: Row): void {
    const { byKey, byIndex } = this.#bins[node.number] as NodeBins
    this.#place(byKey?.get(after.key), after.key, isShown(after) ? after : undefined)
    for (const [index, bin] of byIndex.entries()) {
      if (!bin) continue
      if (before) for (const term of termsOf(before, index)) this.#place(bin.get(term), before.key, undefined)
      for (const term of termsOf(after, index)) this.#place(bin.get(term), after.key, after)
    }
  }

  /** Drops what is cached of this version of a record, or should hold it. */
  forget(node: ViewNode, row: Row): void {
    const { byKey, byIndex } = this.#bins[node.number] as NodeBins
    this.#cache.drop(byKey?.get(row.key))
    for (const [index, bin] of byIndex.entries())
      if (bin) for (const term of termsOf(row, index)) this.#cache.drop(bin.get(term))
  }

  async #through<Asked extends Probe>(
    bin: Bin<Group> | undefined,
    probes: readonly Asked[],
    rowsMax: number,
    read: (missing: readonly Asked[]) => Promise<Found[]>,
  ): Promise<Found[]> {
    if (!bin) return read(probes)
    const cached = probes.map((probe) => {
      const group = typeof probe === 'string' ? bin.get(probe) : undefined
      if (!group || group.rows.length > rowsMax) return undefined
      group.used = true
      return group
    })
    const missing = probes.filter((_, at) => !cached[at])
    const fetched = missing.length > 0 ? await read(missing) : []
    for (const [at, { rows, next }] of fetched.entries()) {
      const probe = missing[at]
      if (typeof probe !== 'string' || next !== undefined) continue
      this.#cache.keep(
        bin,
        new Group(probe, rows),
        rows.reduce((sum, row) => sum + bytesOf(row), GROUP_BYTES),
      )
    }
    let next = 0
    return cached.map((group) => group ?? (fetched[next++] as Found))
  }

  /** Gives a group this version of a record, or none. */
  #place(group: Group | undefined, key: string, row: Row | undefined): void {
    if (!group) return
    const { rows } = group
    const at = rows.findLastIndex((other) => other.key < key) + 1
    const removed = rows.splice(at, rows[at]?.key === key ? 1 : 0, ...(row ? [row] : []))
    this.#cache.grow(group, bytesOf(row) - bytesOf(removed[0]))
    if (rows.length > GROUP_ROWS_MAX) this.#cache.drop(group)
  }
}

function isOftenRead(node: ViewNode, index: number): boolean {
  const unkept = node.parents.filter((edge) => !keepsFragments(edge) && !edge.totals)
  return isHead(node) || unkept.some(({ lookups }) => lookups.some(({ childIndex }) => childIndex === index))
}

function bytesOf(row: Row | undefined): number {
  return row ? ROW_BYTES + row.value.length : 0
}
