import type { Row } from '../../storage/store.ts'
import { termsOf } from '../stored/node-row.ts'
import { type Edge, hasOneProbe, isHead, type Lookup, type View, type ViewNode } from '../view.ts'
import { type Bin, type Cache, Entry } from './cache.ts'

/** About what the heap spends on a fragment besides its text, and on a link to it. */
const FRAGMENT_BYTES = 220
const LINK_BYTES = 24
const HOLDERS_MIN = 4

/** The text that one join gives one parent: its children, with all that is below them. */
export class Fragment extends Entry {
  text = ''
  /** Fragments that contain this one. Some may have left the cache. */
  holders: Fragment[] | undefined
  /** At this many, those that have left are weeded out. */
  holdersMax = HOLDERS_MIN

  isNeeded(): boolean {
    return this.holders?.some(({ bin }) => bin) ?? false
  }

  release(): readonly Entry[] | undefined {
    const { holders } = this
    this.text = ''
    this.holders = undefined
    return holders
  }
}

/**
 * Keeps fragments in the cache, by the term that finds their records. A fragment is held only while all
 * those inside it are, so a change drops exactly the text that shows it, at once.
 */
export class Fragments {
  readonly #cache: Cache
  readonly #bins: ReadonlyMap<Edge, Bin<Fragment> | undefined>

  constructor(view: View, cache: Cache) {
    this.#cache = cache
    this.#bins = new Map(view.edges.filter(keepsFragments).map((edge) => [edge, cache.addBin()]))
  }

  /** Undefined if this edge's fragments are not kept. */
  bin(edge: Edge): ReadonlyMap<string, Fragment> | undefined {
    return this.#bins.get(edge)
  }

  /** `inner` are the fragments that it contains directly. */
  keep(edge: Edge, fragment: Fragment, inner: readonly Fragment[]): void {
    const bin = this.#bins.get(edge)
    if (!bin) return
    this.#cache.keep(bin, fragment, FRAGMENT_BYTES + fragment.text.length + inner.length * LINK_BYTES)
    for (const contained of inner) link(fragment, contained)
  }

  /** Drops whatever shows this version of a record, or should. */
  invalidate(node: ViewNode, row: Row | undefined): void {
    if (!row) return
    for (const edge of node.parents) {
      const bin = this.#bins.get(edge)
      if (!bin) continue
      for (const term of termsOf(row, (edge.lookups[0] as Lookup).childIndex)) this.#cache.drop(bin.get(term))
    }
  }
}

/** Whether one term of the parent alone decides which children it has. */
export function isByTerm(edge: Edge): boolean {
  return hasOneProbe(edge) && !edge.residual
}

/** A HEAD's array of nested children is most of its document, and differs nearly every time it is needed. */
export function keepsFragments(edge: Edge): boolean {
  return isTraceable(edge) && !(isHead(edge.parent) && !edge.one && edge.child.children.length > 0)
}

function isTraceable(edge: Edge): boolean {
  return isByTerm(edge) && !edge.onward && !edge.parent.isLink && edge.child.children.every(isTraceable)
}

function link(holder: Fragment, inner: Fragment): void {
  if (!inner.holders) inner.holders = [holder]
  else if (inner.holders.push(holder) >= inner.holdersMax) {
    inner.holders = inner.holders.filter(({ bin }) => bin)
    inner.holdersMax = Math.max(HOLDERS_MIN, 2 * inner.holders.length)
  }
}
