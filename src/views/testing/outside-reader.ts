import assert from 'node:assert/strict'
import { type Json, type JsonObject, parseJson } from '../../model/json.ts'
import { keyFromCode } from '../../model/key.ts'
import type { Store } from '../../storage/store.ts'
import type { JoinSettings, ViewSettings } from '../definition/settings.ts'
import { isShown } from '../stored/node-row.ts'
import { StateRow } from '../stored/state.ts'
import { Tables } from '../stored/tables.ts'
import type { View, ViewNode } from '../view.ts'
import { documentId } from './reference.ts'
import { canonical } from './reference-values.ts'

interface Linked {
  readonly record: JsonObject
  readonly lists: ReadonlyMap<string, readonly string[] | null>
}

/** The view that the lists stand for. They name whole records, and the link records of a `through`. */
export function asListed(view: ViewSettings): ViewSettings {
  const graph = view.graph && { ...view.graph, nodes: view.graph.nodes.map(({ select, ...node }) => node) }
  return { ...view, select: undefined, graph, join: listedJoins(view) }
}

function listedJoins({ join = {} }: JoinSettings): Record<string, JoinSettings> {
  const joins = Object.entries(join).map(([field, own]) => {
    const { from = field, on, filter, where, through, one, limit, aggregate } = own
    const plain = { from, on, filter, where, join: listedJoins(own) }
    const orderBy = aggregate && limit === undefined ? undefined : own.orderBy
    return [field, through ? { ...through, join: { [field]: plain } } : { ...plain, one, limit, orderBy }]
  })
  return Object.fromEntries(joins)
}

/** The documents that a reader gets by following the stored lists of children, with no join of its own. */
export async function documentsByLists(view: View, store: Store): Promise<Map<string, string>> {
  const state = await (await StateRow.open(store, view)).read()
  const tables = await Tables.open(store, view, state?.generation as number)
  const nodes = new Map<ViewNode, Map<string, Linked>>()
  for (const node of view.nodes) {
    const rows = (await tables.of(node).scan({ rowsMax: 100_000 })).filter(isShown)
    const lists = await tables.of(node).getLinks?.(rows.map(({ key }) => key))
    const linked = rows.map(
      ({ key, value }, at) =>
        [key, { record: parseJson(value) as JsonObject, lists: lists?.[at] ?? new Map() }] as const,
    )
    nodes.set(node, new Map(linked))
  }
  const follow = (node: ViewNode, key: string): Json => {
    const linked = nodes.get(node)?.get(key)
    assert(linked, `A list names ${canonical(keyFromCode(key))}, which ${node.id} does not show`)
    const joined = node.children.map(({ field, child, one, onward }) => {
      const children = linked.lists.get(field)?.map((each) => follow(child, each))
      assert(children, `${canonical(keyFromCode(key))} of ${node.id} has no list of ${field}`)
      return [field, one && !onward ? (children[0] ?? null) : children]
    })
    const dependencies = Object.fromEntries(joined)
    return view.shape === 'nested'
      ? { value: linked.record, dependencies }
      : { ...linked.record, ...dependencies }
  }
  return new Map(
    view.heads.flatMap((head) =>
      [...(nodes.get(head)?.keys() ?? [])].map(
        (key) => [documentId(head.id, keyFromCode(key)), canonical(follow(head, key))] as const,
      ),
    ),
  )
}
