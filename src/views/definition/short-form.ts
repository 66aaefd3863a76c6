import { parseEdgeFilter } from '../../filter/edge-filter.ts'
import { ALWAYS, allOf, type Filter } from '../../filter/syntax.ts'
import { parseOn, parseWhere } from '../../filter/where.ts'
import type { Json, Path } from '../../model/json.ts'
import { type Report, reportUnder } from '../../model/problem.ts'
import { ALL_CHILDREN, type Arrangement, NO_FIELDS } from '../result.ts'
import type { EdgeOutline, NodeOutline, Outline } from './outline.ts'
import { arrangementOf, projectionOf } from './read-result.ts'
import type { JoinSettings, RuleSettings } from './settings.ts'

/** Reads `from` and `join` as a tree with one HEAD. A `through` is a node between a parent and its child. */
export function outlineShortForm(from: string, settings: JoinSettings, report: Report): Outline {
  const nodes: NodeOutline[] = []
  const edges: EdgeOutline[] = []

  function addNode(
    name: string,
    own: JoinSettings,
    path: Path,
    parent?: NodeOutline,
    isLink = false,
  ): NodeOutline {
    const reportHere = reportUnder(report, ...path)
    const node: NodeOutline = {
      id: unusedId(name, nodes),
      label: name === parent?.label ? `${parent.label}.${name}` : name,
      stream: own.from ?? name,
      where: whereOf(own.where, reportHere),
      ...(isLink ? NO_FIELDS : projectionOf(own, Object.keys(own.join ?? {}), reportHere)),
      isLink,
      path,
      streamPath: own.from === undefined ? path : [...path, 'from'],
    }
    nodes.push(node)
    return node
  }

  function addEdge(
    [parent, child]: readonly [NodeOutline, NodeOutline],
    field: string,
    rule: RuleSettings,
    arrangement: Arrangement,
  ): void {
    const { path } = child
    const filter = ruleOf(rule, reportUnder(report, ...path))
    const id = `${parent.id}->${child.id}`
    edges.push({ id, parent, child, field, ...arrangement, filter, edgeFilter: asEdgeFilter(rule), path })
  }

  function addJoins(parent: NodeOutline, { join = {} }: JoinSettings): void {
    for (const [field, own] of Object.entries(join)) {
      const { through } = own
      const path = [...parent.path, 'join', field]
      const arrangement = arrangementOf(own, reportUnder(report, ...path))
      const link = through && addNode(through.from, through, [...path, 'through'], parent, true)
      if (link) addEdge([parent, link], field, through, arrangement)
      const child = addNode(field, own, path, link ?? parent)
      addEdge([link ?? parent, child], field, own, link ? ALL_CHILDREN : arrangement)
      addJoins(child, own)
    }
  }

  addJoins(addNode(from, settings, []), settings)
  return { nodes, edges }
}

export function whereOf(where: Json | undefined, report: Report): Filter {
  return where === undefined ? ALWAYS : parseWhere(where, 'local', reportUnder(report, 'where'))
}

function ruleOf({ on = {}, filter = true }: RuleSettings, report: Report): Filter {
  return allOf([
    parseOn(on, reportUnder(report, 'on')),
    parseEdgeFilter(filter, reportUnder(report, 'filter')),
  ])
}

function asEdgeFilter({ on = {}, filter }: RuleSettings): unknown {
  const equalities = Object.entries(on).map(([child, parent]) => ({
    $eq: [{ foreign: child.split('.') }, { local: parent.split('.') }],
  }))
  const parts = filter === undefined ? equalities : [...equalities, filter]
  return parts.length > 1 ? { $and: parts } : (parts[0] ?? true)
}

function unusedId(name: string, nodes: readonly NodeOutline[]): string {
  let id = name
  for (let number = 2; nodes.some((node) => node.id === id); number++) id = `${name}_${number}`
  return id
}
