import { type JsonObject, parseJson } from '../../model/json.ts'
import type { Row } from '../../storage/store.ts'
import { ALL_CHILDREN, type Arrangement } from '../result.ts'
import { sortCode } from '../sorting.ts'
import { type Edge, hasOneProbe, joinedNode, type ViewNode } from '../view.ts'
import { narrowed, ownText } from './projection.ts'
import type { Records } from './records.ts'
import { type Match, searchChildren, searchJoined } from './search.ts'

/** The text that one join may give a slice of documents. */
export class Allowance {
  /** Whether running out only makes the slice smaller. */
  readonly isShared: boolean
  #left: number

  constructor(characters: number, isShared: boolean) {
    this.isShared = isShared
    this.#left = characters
  }

  spend(characters: number): void {
    this.#left -= characters
    if (this.#left < 0) throw new Overflow()
  }
}

/** The slice must be made smaller; or, if it is one document, that is too large. */
export class Overflow extends Error {}

/** The records that a join gives each parent, in its order and up to its limit. */
export async function findJoined(
  edge: Edge,
  parents: readonly Row[],
  records: Records,
  allowance: Allowance,
): Promise<Row[][]> {
  const isSorted = edge.order.length === 0 || edge.lookups[0]?.sortedIndex !== undefined
  const comeInOrder = hasOneProbe(edge) && !edge.onward && isSorted
  const collector = new Collector(joinedNode(edge), edge, comeInOrder, parents.length, allowance)
  await searchJoined(edge, parents, records, (matches) => collector.add(matches))
  return collector.children()
}

/** As `findJoined`, but for a `through` it gives the link records. */
export async function findChildren(
  edge: Edge,
  parents: readonly Row[],
  records: Records,
  allowance: Allowance,
): Promise<Row[][]> {
  if (!edge.onward) return findJoined(edge, parents, records, allowance)
  const collector = new Collector(edge.child, ALL_CHILDREN, hasOneProbe(edge), parents.length, allowance)
  await searchChildren(edge, parents, records, (matches) => collector.add(matches))
  return collector.children()
}

/** Gathers each parent's children, each once. */
class Collector {
  readonly #node: ViewNode
  readonly #arrangement: Arrangement
  readonly #allowance: Allowance
  readonly #children: Row[][]
  /** Where children may come twice or out of order: for each parent, what they are sorted by, by their keys. */
  readonly #ranks: Map<string, string>[] | undefined

  constructor(
    node: ViewNode,
    arrangement: Arrangement,
    comeInOrder: boolean,
    parents: number,
    allowance: Allowance,
  ) {
    this.#node = node
    this.#arrangement = arrangement
    this.#allowance = allowance
    this.#children = Array.from({ length: parents }, () => [])
    this.#ranks = comeInOrder ? undefined : this.#children.map(() => new Map())
  }

  add(matches: readonly Match[]): void {
    const { order, limit = Number.POSITIVE_INFINITY } = this.#arrangement
    for (const { parent, rows } of matches) {
      const children = this.#children[parent] as Row[]
      const ranks = this.#ranks?.[parent]
      for (const row of rows) {
        if (ranks?.has(row.key)) continue
        ranks?.set(row.key, (order[0] ? sortCode(order, parseJson(row.value) as JsonObject) : '') + row.key)
        const kept = narrowed(this.#node, row)
        children.push(kept)
        if (children.length <= limit) this.#allowance.spend(this.#costOf(kept))
      }
      if (children.length > 2 * limit) this.#arrange(parent)
    }
  }

  children(): Row[][] {
    if (this.#ranks) for (const parent of this.#children.keys()) this.#arrange(parent)
    return this.#children
  }

  /** A child that others may yet push out can shrink a slice, but not make a document too large. */
  #costOf(row: Row): number {
    const { limit, aggregate } = this.#arrangement
    const mayGo = limit !== undefined && (this.#ranks !== undefined || aggregate !== undefined)
    return mayGo && !this.#allowance.isShared ? 0 : ownText(this.#node, row).length
  }

  #arrange(parent: number): void {
    const [children, ranks] = [this.#children[parent] as Row[], this.#ranks?.[parent] as Map<string, string>]
    children.sort((a, b) => ((ranks.get(a.key) as string) < (ranks.get(b.key) as string) ? -1 : 1))
    for (const { key } of children.splice(this.#arrangement.limit ?? children.length)) ranks.delete(key)
  }
}
