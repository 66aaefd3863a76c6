import { describeFilter, describePath, describePlan } from '../../filter/describe.ts'
import { isAlways } from '../../filter/syntax.ts'
import type { Measure } from '../result.ts'
import { type Edge, joinedNode, type View, type ViewNode } from '../view.ts'

/** One line of a view in words. */
export interface Sentence {
  /** How far below a HEAD it stands. */
  readonly depth: number
  readonly text: string
  /** How a join is looked up. */
  readonly plan?: string
}

/** Each HEAD, followed by its joins from the top down. A node with two parents has its joins told once. */
export function describeView(view: View): Sentence[] {
  const told = new Set<ViewNode>()
  function joinsOf(node: ViewNode, depth: number): Sentence[] {
    if (told.has(node)) return []
    told.add(node)
    return node.children.flatMap((edge) => [
      describeEdge(edge, depth),
      ...joinsOf(joinedNode(edge), depth + 1),
    ])
  }
  return view.heads.flatMap((head) => {
    const rule = isAlways(head.where) ? '' : ` where ${describeWhere(head)}`
    return [
      {
        depth: 0,
        text: `one document for each record of ${head.stream.name}${rule}${describeProjection(head)}`,
      },
      ...joinsOf(head, 1),
    ]
  })
}

/** The view as Farm Data would define it. The `where` of a node has no place there, and is given in words. */
export function farmDataGraph({ nodes, edges }: View): { nodes: object[]; edges: object[] } {
  const ids = (list: readonly Edge[]): string[] => list.map(({ id }) => id)
  return {
    nodes: nodes.map((node) => ({
      id: node.id,
      edges: { in: ids(node.parents), out: ids(node.children) },
      ...(isAlways(node.where) ? {} : { where: describeWhere(node) }),
    })),
    edges: edges.map(({ id, edgeFilter }) => ({ id, filter: edgeFilter })),
  }
}

export function describeEdge(edge: Edge, depth: number): Sentence {
  const { field, one, order, limit, aggregate, onward } = edge
  const some = one ? 'the first record' : limit === undefined ? 'the records' : `the first ${limit} records`
  const crossing = onward ? `, through the records of ${describeRule(edge)}` : ''
  const keys = order.map(({ path, descending }) => describePath('', path) + (descending ? ' descending' : ''))
  const records = `${some} of ${describeRule(onward ?? edge)}${crossing}${keys[0] ? `, by ${keys.join(', then ')}` : ''}`
  const text = aggregate
    ? `${aggregate.map(describeMeasure).join(', ')}, over ${records}`
    : records + describeProjection(joinedNode(edge))
  return { depth, text: `${field}: ${text}`, plan: describeWork(edge) }
}

function describeRule({ parent, child, filter }: Edge): string {
  const rules = [
    ...(isAlways(filter) ? [] : [describeFilter(filter, { local: parent.label, foreign: child.label })]),
    ...(isAlways(child.where) ? [] : [describeWhere(child)]),
  ]
  return `${child.stream.name}${rules.length > 0 ? ` where ${rules.join(', and ')}` : ', whatever they hold'}`
}

function describeWork(edge: Edge): string {
  const { order, limit, aggregate, onward, totals, lookups } = edge
  const plans = [edge, onward ?? []]
    .flat()
    .map(({ plan, parent, child }) => describePlan(plan, { local: parent.label, foreign: child.label }))
  const isSorted = lookups.every(({ sortedIndex }) => sortedIndex !== undefined)
  if (totals) plans.push('running totals')
  else if (limit !== undefined && order.length > 0 && isSorted)
    plans.push('the first are read from a sorted index')
  else if (limit === undefined ? aggregate : order.length > 0 || onward)
    plans.push("all of a parent's matches are read whenever one changes")
  return plans.join('; then ')
}

function describeMeasure({ name, operator, path }: Measure): string {
  return `${name} is the ${operator}${path ? ` of ${describePath('', path)}` : ''}`
}

function describeProjection({ select, pluck }: ViewNode): string {
  if (pluck) return `, giving the value of ${describePath('', pluck)}`
  const fields = select?.map(({ as, path }) => {
    const [name, own] = [describePath('', as), describePath('', path)]
    return as.join('.') === path.join('.') ? own : `${own} as ${name}`
  })
  return fields ? `, showing ${fields.join(', ') || 'none of their fields'}` : ''
}

function describeWhere({ where, label }: ViewNode): string {
  return describeFilter(where, { local: label, foreign: label })
}
