import type { Row } from '../../storage/store.ts'
import type { Applied } from '../engine/apply.ts'
import { Trail } from '../engine/trail.ts'
import { documentKey } from '../stored/document-row.ts'
import { isShown, termsOf } from '../stored/node-row.ts'
import type { ViewNode } from '../view.ts'

/** The way from changed records to those whose lists of children may change: themselves, and their parents. */
export class LinkTrail extends Trail {
  change(node: ViewNode, row: Row | undefined): void {
    if (!isShown(row)) return
    if (node.children.length > 0) this.touch(node, row)
    this.walkFrom(node, row)
  }

  /** A walk ends at the first parent. */
  override touch(node: ViewNode, row: Row | undefined): void {
    if (row) this.documents.add(documentKey(node.id, row.key))
  }
}

/** Whether the change can alter which records are joined to which. */
export function movesLinks(node: ViewNode, { before, after }: Applied): boolean {
  if (node.parents.length + node.children.length === 0) return false
  if (!isShown(before) || !isShown(after)) return isShown(before) || isShown(after)
  if (node.consulted.length > 0) return true
  return node.indexes.some((_, index) => !isSameSet(termsOf(before, index), termsOf(after, index)))
}

function isSameSet(a: readonly string[], b: readonly string[]): boolean {
  if (a.length !== b.length) return false
  if (a.length === 1) return a[0] === b[0]
  const set = new Set(a)
  return b.every((term) => set.has(term))
}
