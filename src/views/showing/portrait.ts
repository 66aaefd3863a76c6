import type { Store } from '../../storage/store.ts'
import { ShardRows } from '../cluster/shard-state.ts'
import { describeEdge, describeView } from '../definition/describe.ts'
import { StateRow } from '../stored/state.ts'
import { type Edge, joinedNode, type View } from '../view.ts'

interface Join {
  readonly field: string
  readonly parent: string
  readonly child: string
  readonly through: string | undefined
  readonly gives: 'list' | 'one' | 'aggregate'
  readonly limit: number | undefined
  readonly sentence: string
  readonly plan: string
}

export interface Portrait {
  readonly view: string
  readonly stream: string
  readonly mode: string
  readonly shape: string
  readonly documents: number
  readonly heads: { node: string; sentence: string }[]
  readonly nodes: { id: string; label: string; stream: string; key: readonly string[] }[]
  readonly joins: Join[]
  readonly indexes: string[][]
}

/** Names are left as they are, as requests need them. Only rules quote values. */
export async function portraitOf(
  view: View,
  store: Store,
  conceal: (text: string) => string,
): Promise<Portrait> {
  const ofHeads = describeView(view).filter(({ depth }) => depth === 0)
  return {
    view: view.name,
    stream: view.output,
    mode: view.mode,
    shape: view.shape,
    documents: await countDocuments(view, store),
    heads: view.heads.map(({ id }, at) => ({ node: id, sentence: conceal(ofHeads[at]?.text ?? '') })),
    nodes: view.nodes.map(({ id, label, stream }) => ({ id, label, stream: stream.name, key: stream.key })),
    joins: view.nodes.flatMap(({ isLink, children }) =>
      isLink ? [] : children.map((edge) => joinOf(edge, conceal)),
    ),
    indexes: view.indexes.map((index) => index.map((path) => path.join('.'))),
  }
}

function joinOf(edge: Edge, conceal: (text: string) => string): Join {
  const { text, plan = '' } = describeEdge(edge, 0)
  const { field, parent, child, onward, aggregate, one, limit } = edge
  return {
    field,
    parent: parent.id,
    child: joinedNode(edge).id,
    through: onward && child.id,
    gives: aggregate ? 'aggregate' : one ? 'one' : 'list',
    limit: one ? undefined : limit,
    sentence: conceal(text.slice(`${field}: `.length)),
    plan: conceal(plan),
  }
}

async function countDocuments(view: View, store: Store): Promise<number> {
  if (view.sinkId === undefined) return (await (await StateRow.open(store, view)).read())?.documents ?? 0
  const shards = await (await ShardRows.open(store, view)).all()
  return [...shards.values()].reduce((sum, { documents }) => sum + documents, 0)
}
