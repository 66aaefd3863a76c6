import { parseEdgeFilter } from '../../filter/edge-filter.ts'
import type { Path } from '../../model/json.ts'
import { type Report, reportUnder } from '../../model/problem.ts'
import { suggest } from '../../model/suggest.ts'
import { ALL_CHILDREN } from '../result.ts'
import type { EdgeOutline, NodeOutline, Outline } from './outline.ts'
import { projectionOf } from './read-result.ts'
import type { GraphSettings } from './settings.ts'
import { whereOf } from './short-form.ts'

/** Reads a Farm Data graph. Whatever is reported as wrong is left out, so that checking can go on. */
export function outlineGraphForm(graph: GraphSettings, report: Report): Outline {
  reportRepeatedIds(graph, 'nodes', report)
  reportRepeatedIds(graph, 'edges', report)
  reportUnknownEdges(graph, report)
  const nodes = graph.nodes.map(({ id, where, select }, index): NodeOutline => {
    const path = ['graph', 'nodes', index]
    const own = whereOf(where, reportUnder(report, ...path))
    const projection = projectionOf({ select }, childrenOf(index, graph), reportUnder(report, ...path))
    const streamPath = [...path, 'id']
    return { id, label: id, stream: id, where: own, ...projection, isLink: false, path, streamPath }
  })
  const edges: EdgeOutline[] = []
  for (const [index, { id, filter: edgeFilter = true }] of graph.edges.entries()) {
    const path = ['graph', 'edges', index]
    const filter = parseEdgeFilter(edgeFilter, reportUnder(report, ...path, 'filter'))
    const [parent, child] = (['out', 'in'] as const).map((end) => nodes[nodeAt(end, id, graph, path, report)])
    if (!parent || !child) continue
    if (edges.some((edge) => edge.parent === parent && edge.child === child)) {
      const cause = `a second edge leads from "${parent.id}" to "${child.id}", and both would fill one field.`
      report({ path, code: 'parallel-edges', cause, fix: 'Combine their filters with $or or $and.' })
    } else edges.push({ id, parent, child, field: child.id, ...ALL_CHILDREN, filter, edgeFilter, path })
  }
  return parentsFirst({ nodes, edges }, report)
}

function childrenOf(index: number, { nodes }: GraphSettings): string[] {
  const out = nodes[index]?.edges.out ?? []
  return nodes.filter(({ edges }) => edges.in.some((id) => out.includes(id))).map(({ id }) => id)
}

function reportRepeatedIds(graph: GraphSettings, list: 'nodes' | 'edges', report: Report): void {
  const ids = graph[list].map(({ id }) => id)
  for (const [index, id] of ids.entries()) {
    if (ids.indexOf(id) === index) continue
    const advice = list === 'nodes' ? ' To join a stream twice, use "from" and "join".' : ''
    const cause = `two ${list} have the id "${id}".`
    report({
      path: ['graph', list, index, 'id'],
      code: 'repeated-id',
      cause,
      fix: `Give each its own.${advice}`,
    })
  }
}

function reportUnknownEdges(graph: GraphSettings, report: Report): void {
  const known = graph.edges.map(({ id }) => id)
  for (const [index, node] of graph.nodes.entries()) {
    for (const end of ['in', 'out'] as const) {
      for (const [at, id] of node.edges[end].entries()) {
        if (known.includes(id)) continue
        const cause = `node "${node.id}" names the edge "${id}", which is not in "edges".`
        report({
          path: ['graph', 'nodes', index, 'edges', end, at],
          code: 'unknown-edge',
          cause,
          fix: suggest(id, known),
        })
      }
    }
  }
}

/** The index of the one node that lists the edge at that end, or -1. */
function nodeAt(end: 'in' | 'out', id: string, graph: GraphSettings, path: Path, report: Report): number {
  const listing = graph.nodes.flatMap((node, index) => (node.edges[end].includes(id) ? [index] : []))
  if (listing.length === 1) return listing[0] as number
  report({
    path,
    code: 'loose-edge',
    cause: `${listing.length === 0 ? 'no node lists' : `${listing.length} nodes list`} the edge "${id}" under "${end}".`,
    fix: 'List each edge under "out" of exactly one node, its parent, and under "in" of one, its child.',
  })
  return -1
}

function parentsFirst({ nodes, edges }: Outline, report: Report): Outline {
  const ordered = new Set<NodeOutline>()
  const isReady = (node: NodeOutline): boolean =>
    !ordered.has(node) && edges.every(({ parent, child }) => child !== node || ordered.has(parent))
  for (let next = nodes.find(isReady); next; next = nodes.find(isReady)) ordered.add(next)
  const stuck = nodes.filter((node) => !ordered.has(node))
  if (stuck.length > 0) {
    report({
      path: stuck[0]?.path ?? [],
      code: 'graph-cycle',
      cause: `the edges form a cycle, so that ${stuck.map(({ id }) => `"${id}"`).join(', ')} cannot be assembled.`,
      fix: 'Remove an edge of the cycle. To join a stream to itself, use "from" and "join".',
    })
  }
  return { nodes: [...ordered], edges: edges.filter(({ child }) => ordered.has(child)) }
}
