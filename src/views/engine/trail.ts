import type { Row } from '../../storage/store.ts'
import { documentKey } from '../stored/document-row.ts'
import { isShown, termsOf } from '../stored/node-row.ts'
import { isHead, type Lookup, type View, type ViewNode } from '../view.ts'

/** Live changes and backfill are followed apart, so that a document knows which of them changed it. */
export const LIVE = 0
export const BACKFILLED = 1
export type Lane = typeof LIVE | typeof BACKFILLED
export const LANES = [LIVE, BACKFILLED] as const

/** A longer trail goes to the backlog, so that it does not hold up the changes behind it. */
export const FRESH_TRAIL_MAX = 4096

export interface SavedTrail {
  /** By the look-up's place in `View.lookups`. */
  readonly walks: readonly (readonly string[])[]
  readonly documents: readonly string[]
}

/** The way from changed records to their documents: walks that remain, and documents that are reached. */
export class Trail {
  /** The children's terms whose parents are to be found. */
  readonly walks: ReadonlyMap<Lookup, Set<string>>
  readonly documents: Set<string>

  constructor(view: View, saved?: SavedTrail) {
    this.walks = new Map(view.lookups.map((lookup, number) => [lookup, new Set(saved?.walks[number])]))
    this.documents = new Set(saved?.documents)
  }

  get size(): number {
    let size = this.documents.size
    for (const terms of this.walks.values()) size += terms.size
    return size
  }

  /** Notes that whatever holds this version of a record must be assembled again. */
  touch(node: ViewNode, row: Row | undefined): void {
    if (!isShown(row)) return
    if (isHead(node)) this.documents.add(documentKey(node.id, row.key))
    this.walkFrom(node, row)
  }

  save(): SavedTrail {
    return { walks: [...this.walks.values()].map((terms) => [...terms]), documents: [...this.documents] }
  }

  protected walkFrom(node: ViewNode, row: Row): void {
    for (const { lookups } of node.parents) {
      for (const lookup of lookups) {
        const terms = this.walks.get(lookup) as Set<string>
        for (const term of termsOf(row, lookup.childIndex)) terms.add(term)
      }
    }
  }
}
