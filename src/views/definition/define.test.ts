import { expect, test } from 'vitest'
import { plan, type ViewsInput } from '../testing/plan.ts'
import { CUSTOMERS, times } from '../testing/shorthand.ts'

const LINK = { $eq: [{ local: ['id'] }, { foreign: ['id'] }] }

function node(id: string, into: string[] = [], out: string[] = []) {
  return { id, edges: { in: into, out } }
}

function graph(nodes: ReturnType<typeof node>[], ...edgeIds: string[]): ViewsInput {
  return { view: { graph: { nodes, edges: edgeIds.map((id) => ({ id, filter: LINK })) } } }
}

function joining(settings: object): ViewsInput {
  return { view: { from: 'a', join: { b: { on: { id: 'id' }, ...settings } } } }
}

test.each<[code: string, path: string, ViewsInput]>([
  ['clashing-settings', 'view.join.b.limit', joining({ one: true, limit: 2 })],
  ['clashing-settings', 'view.join.b.select', joining({ pluck: 'x', select: ['x'] })],
  ['clashing-settings', 'view.join.b.join', joining({ aggregate: { n: 'count' }, join: {} })],
  ['empty-aggregate', 'view.join.b.aggregate', joining({ aggregate: {} })],
  ['repeated-field', 'view.join.b.select.1', joining({ select: ['x', { x: 'y' }] })],
  ['unclear-order', 'view.join.b.orderBy', joining({ orderBy: { x: 'asc', 2025: 'desc' } })],
  ['repeated-field', 'view.join.b.select.1', joining({ select: ['x.y', 'x'] })],
  ['bad-name', 'view.join.b.through.from', joining({ through: { from: 'a b', on: { id: 'id' } } })],
  ['missing-from', 'view', { view: {} }],
  ['two-forms', 'view.from', { view: { from: 'a', graph: { nodes: [{ id: 'a' }] } } }],
  ['bad-name', 'my view', { 'my view': { from: 'a' } }],
  ['bad-name', 'view.to', { view: { from: 'a', to: 'a/b' } }],
  ['bad-name', 'view.join.$x', { view: { from: 'a', join: { $x: { on: { id: 'id' } } } } }],
  ['key-only-input', 'view.from', { keys: { from: 'a', to: 'b', mode: 'key-only' }, view: { from: 'b' } }],
  ['too-many-nodes', 'view', graph(times(101, (n) => node(`n${n}`)))],
  ['repeated-id', 'view.graph.nodes.1.id', graph([node('a'), node('a')])],
  ['unknown-edge', 'view.graph.nodes.0.edges.out.0', graph([node('a', [], ['e'])])],
  ['loose-edge', 'view.graph.edges.0', graph([node('a', [], ['e'])], 'e')],
  [
    'loose-edge',
    'view.graph.edges.0',
    graph([node('a', [], ['e']), node('b', ['e']), node('c', ['e'])], 'e'),
  ],
  [
    'parallel-edges',
    'view.graph.edges.1',
    graph([node('a', [], ['e', 'f']), node('b', ['e', 'f'])], 'e', 'f'),
  ],
  ['graph-cycle', 'view.graph.nodes.0', graph([node('a', ['f'], ['e']), node('b', ['e'], ['f'])], 'e', 'f')],
  ['graph-cycle', 'view.graph.nodes.0', graph([node('a', ['e'], ['e'])], 'e')],
])('reports %s at %s, with a fix', (code, path, views) => {
  const findings = plan(views).findings.map((finding) => ({ ...finding, path: finding.path.join('.') }))
  expect(findings).toEqual([{ code, path, cause: expect.any(String), fix: expect.any(String) }])
})

test('reports the faults of all filters together, each at its place', () => {
  const orders = { on: { customerId: 'id' }, where: { total: { $above: 1 } }, filter: { $like: [] } }
  const { findings } = plan({ view: { from: 'customers', where: 5, join: { orders } } })
  expect(findings.filter(({ warning }) => !warning).map(({ path }) => path.join('.'))).toEqual([
    'view.where',
    'view.join.orders.where.total.$above',
    'view.join.orders.filter.$like',
  ])
})

test('only warns of a join that no index can serve', () => {
  expect(plan({ view: { from: 'a', join: { b: {} } } }).findings).toMatchObject([
    { code: 'join-scans', path: ['view', 'join', 'b'], warning: true },
  ])
  expect(plan({ view: CUSTOMERS }).findings).toEqual([])
})

test("a view's stream deletes by tombstone, and is compacted after a day unless it has several HEADs", () => {
  const { catalog } = plan({ ...graph([node('a'), node('b')]), single: { from: 'a', to: 'out' } })
  expect(catalog).toMatchObject([
    { name: 'view', tombstones: 'delete', retention: undefined },
    { name: 'out', tombstones: 'delete', retention: { keepMs: 86_400_000, compact: true } },
  ])
})
