// The join computed from scratch, slowly and obviously. It shares no logic with the engine or the filters.

import { isObject, type Json, type JsonObject, parseJson } from '../../model/json.ts'
import type { Message } from '../../model/message.ts'
import { defaultStream, type StreamDefinition } from '../../model/stream.ts'
import type { ResultSettings } from '../definition/result-settings.ts'
import type { GraphSettings, JoinSettings, ViewSettings } from '../definition/settings.ts'
import { passesEdge, passesOn, passesWhere } from './reference-filters.ts'
import { aggregated, arranged, selected } from './reference-results.ts'
import { atDotted, atPath, canonical, keyOrder, order, own, type Value } from './reference-values.ts'

export interface Node {
  readonly stream: string
  readonly where: Json
  readonly result: ResultSettings
  readonly joins: readonly Join[]
}

interface Join {
  readonly field: string
  readonly node: Node
  /** Then `links` leads from its records, and not from the parent. */
  readonly through?: Join | undefined
  links(parent: JsonObject, child: JsonObject): boolean
}

interface Entry {
  readonly key: JsonObject
  /** Undefined after a delete. */
  readonly record: JsonObject | undefined
  readonly variation: Value
}

/** Names a document in maps. */
export function documentId(head: string, key: Json): string {
  return `${head} ${canonical(key)}`
}

export function headsOf(view: ViewSettings): Node[] {
  const { graph } = view
  if (!graph) return [treeNode(view.from as string, view)]
  return graph.nodes.filter(({ edges }) => edges.in.length === 0).map((node) => graphNode(node, graph))
}

function treeNode(stream: string, settings: JoinSettings): Node {
  const { where = {}, join = {} } = settings
  const joins = Object.entries(join).map(([field, own]) => treeJoin(field, own))
  return { stream, where, result: settings, joins }
}

function treeJoin(field: string, settings: JoinSettings): Join {
  const { from = field, on = {}, filter = true, through } = settings
  return {
    field,
    node: treeNode(from, settings),
    through: through && treeJoin(field, through),
    links: (parent, child) => passesOn(on, parent, child) && passesEdge(filter, parent, child),
  }
}

function graphNode(
  { id, edges, where = {}, select }: GraphSettings['nodes'][number],
  graph: GraphSettings,
): Node {
  const joins = graph.edges
    .filter((edge) => edges.out.includes(edge.id))
    .flatMap(({ id: edgeId, filter = true }) =>
      graph.nodes
        .filter((node) => node.edges.in.includes(edgeId))
        .map(
          (node): Join => ({
            field: node.id,
            node: graphNode(node, graph),
            links: (parent, child) => passesEdge(filter, parent, child),
          }),
        ),
    )
  return { stream: id, where, result: { select }, joins }
}

/** The current records of all streams, and the documents that follow from them. */
export class Reference {
  readonly #streams: readonly StreamDefinition[]
  readonly #entries = new Map<string, Map<string, Entry>>()

  constructor(streams: readonly StreamDefinition[], messages: readonly Message[]) {
    this.#streams = streams
    for (const message of messages) this.apply(message)
  }

  apply({ stream, key: keyText, payload }: Message): void {
    const definition = this.#definition(stream)
    if (payload === null && definition.tombstones === 'ignore') return
    const change = parseJson(payload ?? '{"op":"d"}') as JsonObject
    const isDelete = change.op === 'd'
    const record = isDelete ? change.before : change.after
    const variation =
      isObject(record) && definition.variation ? atPath(record, definition.variation) : undefined
    const key = parseJson(keyText) as JsonObject
    const entries = this.#entriesOf(stream)
    const stored = entries.get(canonical(key))?.variation
    if (stored !== undefined && variation !== undefined) {
      const age = order(asNumber(variation), asNumber(stored))
      if (isDelete ? age < 0 : age <= 0) return
    }
    entries.set(canonical(key), {
      key,
      record: isDelete ? undefined : (record as JsonObject),
      variation: variation ?? stored,
    })
  }

  /** The record of this key, if the node shows it. */
  shown(node: Node, key: Json): JsonObject | undefined {
    const record = this.#entriesOf(node.stream).get(canonical(key))?.record
    const { deleted } = this.#definition(node.stream)
    if (!record || (deleted && atPath(record, deleted) === true)) return undefined
    return passesWhere(node.where, record) ? record : undefined
  }

  /** Every document in its canonical spelling, by `documentId`. */
  documents(view: ViewSettings): Map<string, string> {
    const rowsByNode = new Map<Node, [JsonObject, JsonObject][]>()
    const rowsOf = (node: Node): [key: JsonObject, record: JsonObject][] => {
      const rows = rowsByNode.get(node) ?? this.#rowsInKeyOrder(node)
      rowsByNode.set(node, rows)
      return rows
    }
    const matchesOf = ({ node, through, links }: Join, record: JsonObject): JsonObject[] => {
      const parents = through ? matchesOf(through, record) : [record]
      return rowsOf(node).flatMap(([, child]) =>
        parents.some((parent) => links(parent, child)) ? [child] : [],
      )
    }
    const assemble = (node: Node, record: JsonObject): Json => {
      if (node.result.pluck !== undefined) return atDotted(record, node.result.pluck) ?? null
      const joined = node.joins.map((join): [string, Json] => {
        const { one, aggregate } = join.node.result
        const kept = arranged(matchesOf(join, record), join.node.result)
        if (aggregate) return [join.field, aggregated(kept, aggregate)]
        const children = kept.map((match) => assemble(join.node, match))
        return [join.field, one ? (children[0] ?? null) : children]
      })
      const value = shownOf(node, record)
      if (view.shape === 'nested') return { value, dependencies: Object.fromEntries(joined) }
      return Object.fromEntries([...Object.entries(value), ...joined])
    }
    return new Map(
      headsOf(view).flatMap((head) =>
        rowsOf(head).map(([key, record]) => [
          documentId(head.stream, key),
          canonical(assemble(head, record)),
        ]),
      ),
    )
  }

  #rowsInKeyOrder(node: Node): [JsonObject, JsonObject][] {
    const declared = this.#definition(node.stream).key
    return [...this.#entriesOf(node.stream).values()]
      .sort((a, b) => keyOrder(a.key, b.key, declared))
      .flatMap(({ key }) => {
        const record = this.shown(node, key)
        return record ? [[key, record]] : []
      })
  }

  #entriesOf(stream: string): Map<string, Entry> {
    const entries = this.#entries.get(stream) ?? new Map()
    this.#entries.set(stream, entries)
    return entries
  }

  #definition(stream: string): StreamDefinition {
    return this.#streams.find(({ name }) => name === stream) ?? defaultStream(stream)
  }
}

/** What a node selects of a record. A join takes the place of a selected field in either shape. */
export function shownOf({ result: { select }, joins }: Node, record: JsonObject): JsonObject {
  const fields = Object.entries(selected(record, select))
  return Object.fromEntries(fields.filter(([name]) => !select || joins.every(({ field }) => field !== name)))
}

function asNumber(variation: Json): Json {
  return typeof variation === 'string' ? Date.parse(variation) : variation
}

/** The part of a document that the HEAD's own record decides. */
export function ownPart(head: Node, view: ViewSettings, document: JsonObject): string {
  if (view.shape === 'nested') return canonical(own(document, 'value') ?? null)
  const kept = Object.entries(document).filter(([name]) => head.joins.every(({ field }) => field !== name))
  return canonical(Object.fromEntries(kept))
}
