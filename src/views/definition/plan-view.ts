import { createHash } from 'node:crypto'
import { compile } from '../../filter/evaluate.ts'
import { withInstants } from '../../filter/instants.ts'
import { planJoin } from '../../filter/plan.ts'
import { fieldsOf, type Side } from '../../filter/syntax.ts'
import { type Path, stringifyJson, valueAt } from '../../model/json.ts'
import { type Report, reportUnder } from '../../model/problem.ts'
import { isDeleted, isTimestamp, type StreamDefinition } from '../../model/stream.ts'
import { isExtreme } from '../result.ts'
import { extremeIndex, sortedIndex } from '../sorting.ts'
import {
  type Edge,
  hasOneProbe,
  isHead,
  type Lookup,
  type NodeIndex,
  type View,
  type ViewNode,
} from '../view.ts'
import type { EdgeOutline, NodeOutline, Outline } from './outline.ts'
import { checkPaths, checkSpelling } from './spelling.ts'

type Output = Pick<
  View,
  | 'name'
  | 'output'
  | 'mode'
  | 'shape'
  | 'indexes'
  | 'topicOf'
  | 'sinkId'
  | 'outsideReaders'
  | 'compressionWindowMs'
  | 'origin'
>

interface GrowingNode extends ViewNode {
  readonly parents: Edge[]
  readonly children: Edge[]
  readonly indexes: NodeIndex[]
  readonly consulted: Path[]
}

type GrowingEdge = { -readonly [Name in keyof Edge]: Edge[Name] }

/** Plans each join, and gives each node the indexes that its edges need. */
export function planView(
  output: Output,
  outline: Outline,
  streamOf: (name: string) => StreamDefinition,
  report: Report,
): View {
  const nodes = outline.nodes.map((node, number) => planNode(node, number, streamOf(node.stream), report))
  const nodeOf = (node: NodeOutline): GrowingNode => nodes[outline.nodes.indexOf(node)] as GrowingNode
  const edges = outline.edges.map((edge) => planEdge(edge, nodeOf(edge.parent), nodeOf(edge.child), report))
  const lookups = nodes.toReversed().flatMap(({ parents }) => parents.flatMap((edge) => edge.lookups))
  return {
    ...output,
    nodes,
    heads: nodes.filter(isHead),
    edges,
    lookups,
    fingerprint: fingerprintOf(output, nodes, edges),
  }
}

function planNode(
  outline: NodeOutline,
  number: number,
  stream: StreamDefinition,
  report: Report,
): GrowingNode {
  const { id, label, select, pluck, isLink, path } = outline
  const where = withInstants(
    outline.where,
    (_, at) => isTimestamp(stream, at),
    reportUnder(report, ...path, 'where'),
  )
  checkSpelling(where, { local: stream, foreign: stream }, reportUnder(report, ...path, 'where'))
  const shown = pluck ? [pluck] : (select ?? []).map((picked) => picked.path)
  checkPaths(shown, stream, reportUnder(report, ...path, pluck ? 'pluck' : 'select'))
  const passes = compile(where)
  const { deleted } = stream
  const shows: ViewNode['shows'] = (record) =>
    !(deleted && isDeleted(stream, valueAt(record, deleted))) && passes(record, record)
  const growing = { parents: [], children: [], indexes: [], consulted: [] }
  return { number, id, label, stream, where, shows, select, pluck, isLink, ...growing }
}

function planEdge(outline: EdgeOutline, parent: GrowingNode, child: GrowingNode, report: Report): Edge {
  const { id, field, one, order, limit, aggregate, edgeFilter, path } = outline
  const isInstant = (side: Side, at: Path): boolean =>
    isTimestamp((side === 'local' ? parent : child).stream, at)
  const filter = withInstants(outline.filter, isInstant, reportUnder(report, ...path, 'filter'))
  checkSpelling(filter, { local: parent.stream, foreign: child.stream }, reportUnder(report, ...path))
  const plan = planJoin(filter)
  const lookups: Lookup[] = []
  const residual = plan.residual && compile(plan.residual)
  const rule = { filter, edgeFilter, plan, residual, lookups }
  const arrangement = { one, order, limit, aggregate, onward: undefined, totals: undefined }
  const edge: GrowingEdge = { id, parent, child, field, ...arrangement, ...rule }
  for (const branch of plan.branches) {
    const keepsFirst = order.length > 0 && limit !== undefined && !branch.ranged && !child.isLink
    lookups.push({
      edge,
      branch,
      parentIndex: indexFor(parent, branch.local),
      childIndex: indexFor(child, branch.foreign),
      sortedIndex: keepsFirst ? indexFor(child, sortedIndex(branch.foreign, order)) : undefined,
    })
  }
  if (aggregate && limit === undefined && !child.isLink && !residual && hasOneProbe(edge)) {
    const { foreign } = (lookups[0] as Lookup).branch
    const extremes = aggregate.filter(isExtreme).map((each) => indexFor(child, extremeIndex(foreign, each)))
    edge.totals = { extremes }
  }
  const arranger = parent.isLink ? (parent.parents[0] as GrowingEdge) : edge
  if (parent.isLink) arranger.onward = edge
  if (!child.isLink) {
    const { order: sorted, aggregate: measured = [] } = arranger
    const arranged = [...sorted, ...measured].flatMap((each) => (each.path ? [each.path] : []))
    checkPaths(arranged, child.stream, reportUnder(report, ...path))
    child.consulted.push(...arranged)
  }
  for (const { root, path: read } of plan.residual ? fieldsOf(plan.residual) : [])
    (root === 'local' ? parent : child).consulted.push(read.slice(0, 1))
  parent.children.push(edge)
  child.parents.push(edge)
  if (plan.scans) {
    report({
      path,
      warning: true,
      code: 'join-scans',
      cause: `no index can serve this join, so each record of "${parent.label}" is tried with all of "${child.label}".`,
      fix: 'Unless these streams are small, add an equality between their fields.',
    })
  }
  return edge
}

/** Edges that look a node up in the same way share an index. */
function indexFor(node: GrowingNode, side: NodeIndex): number {
  const existing = node.indexes.findIndex(({ signature }) => signature === side.signature)
  return existing === -1 ? node.indexes.push(side) - 1 : existing
}

function fingerprintOf(
  { output, mode, shape, indexes: documentIndexes, sinkId, outsideReaders, topicOf }: Output,
  nodes: readonly ViewNode[],
  edges: readonly Edge[],
): string {
  const topics = [output, ...nodes.map(({ stream }) => stream.name)].flatMap((name) => topicOf(name) ?? [])
  const definition = [
    ...topics,
    ...documentIndexes,
    sinkId === undefined ? [output, mode, shape] : [output, mode, shape, sinkId, outsideReaders],
    nodes.map(
      ({ id, where, indexes, stream: { name, key, variation, deleted, deletedValue, tombstones } }) => [
        [id, where, indexes.map(({ signature }) => signature)],
        [name, key, variation, deletedValue === undefined ? deleted : { deleted, deletedValue }, tombstones],
      ],
    ),
    nodes.map(({ select, pluck, isLink }) => [select, pluck, isLink]),
    edges.map(({ parent, child, field, one, filter }) => [parent.number, child.number, field, one, filter]),
    edges.map(({ order, limit, aggregate }) => [order, limit, aggregate]),
  ]
  return createHash('sha256').update(stringifyJson(definition)).digest('hex').slice(0, 16)
}
