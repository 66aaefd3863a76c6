// On a shared store, other programs may read a view's records, in collections named as Farm Data names them.

import { hash } from 'node:crypto'
import type { Path } from '../../model/json.ts'
import type { Report } from '../../model/problem.ts'
import type { Exposure } from '../../storage/store.ts'
import { ID_PATTERN } from '../definition/settings.ts'
import type { Edge, View, ViewNode } from '../view.ts'

/** The name itself if it is of the right length, and else its beginning with a hash of it all. */
export function derivedSinkId(name: string): string {
  return ID_PATTERN.test(name) ? name : `${name.slice(0, 8)}_${hash('sha256', name).slice(0, 7)}`
}

export function exposureOf(
  { sinkId, outsideReaders }: View,
  node: ViewNode,
  generation = 0,
): Exposure | undefined {
  if (sinkId === undefined) return undefined
  const indexes = [
    ...node.parents.flatMap((edge) => comparedPaths(edge, 'foreign')),
    ...node.children.flatMap((edge) => comparedPaths(edge, 'local')),
  ]
  return {
    name: `__sink_${sinkId}_${node.id.replace(/[$\0]/g, '_').slice(0, 150)}`,
    rank: generation,
    valueIndexes: [...new Map(indexes.map((paths) => [JSON.stringify(paths), paths])).values()],
    links: outsideReaders ? node.children.map(({ field }) => field) : [],
    unread: !outsideReaders,
  }
}

/** Reports with paths that begin inside the `views` section. */
export function checkSinks(views: readonly View[], report: Report): void {
  const users = new Map<string, View>()
  for (const view of views) {
    const names = view.nodes.flatMap((node) => exposureOf(view, node)?.name ?? [])
    const shared = names.find((name, index) => users.has(name) || names.indexOf(name) < index)
    if (shared !== undefined) {
      const other = users.get(shared)
      report({
        path: [view.name],
        code: 'shared-sink',
        cause: `${other ? `the views "${other.name}" and "${view.name}"` : `two joins of "${view.name}"`} would both keep records in ${shared}.`,
        fix: other ? 'Give each view its own "id".' : 'Rename one of the joins.',
      })
    }
    for (const name of names) users.set(name, view)
  }
}

/** For each look-up of the edge, the fields that it compares on one side. */
function comparedPaths({ lookups }: Edge, side: 'local' | 'foreign'): Path[][] {
  return lookups
    .map(({ branch }) => branch.links.map((link) => link[side].path))
    .filter(({ length }) => length > 0)
}
