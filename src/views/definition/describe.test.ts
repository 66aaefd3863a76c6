import { expect, test } from 'vitest'
import { plan, type ViewsInput } from '../testing/plan.ts'
import { CUSTOMERS } from '../testing/shorthand.ts'
import type { View } from '../view.ts'
import { describeView, farmDataGraph } from './describe.ts'

function planned(view: ViewsInput[string]): View {
  return plan({ view }).views[0] as View
}

test('tells each join as a sentence, with its plan', () => {
  const product = { from: 'products', on: { id: 'productId' }, one: true }
  const orders = { on: { customerId: 'id' }, where: { status: { $ne: 'CANCELLED' } }, join: { product } }
  expect(describeView(planned({ from: 'customers', where: { tier: 'gold' }, join: { orders } }))).toEqual([
    {
      depth: 0,
      text: 'one document for each record of customers where customers.tier is "gold"',
    },
    {
      depth: 1,
      plan: 'index on orders(customerId) and on customers(id)',
      text: 'orders: the records of orders where orders.customerId = customers.id, and orders.status is not "CANCELLED"',
    },
    {
      depth: 2,
      plan: 'index on product(id) and on orders(productId)',
      text: 'product: the first record of products where product.id = orders.productId',
    },
  ])
})

test('tells what a join makes of its records, and what a change to them costs', () => {
  const orders = { from: 'orders', on: { by: 'id' } }
  const join = {
    latest: { ...orders, orderBy: { at: 'desc' }, limit: 10, select: ['id', { sum: 'total' }] },
    totals: { ...orders, aggregate: { n: 'count', spent: { sum: 'total' } } },
    tags: { through: { from: 'links', on: { of: 'id' } }, on: { id: 'tag' }, pluck: 'name', one: true },
  } as const
  const sentences = describeView(planned({ from: 'people', select: ['id'], join }))
  expect(sentences.map(({ text, plan }) => [text, plan?.split('; then ').at(-1)])).toEqual([
    ['one document for each record of people, showing id', undefined],
    [
      'latest: the first 10 records of orders where latest.by = people.id, by at descending, showing id, total as sum',
      'the first are read from a sorted index',
    ],
    [
      'totals: n is the count, spent is the sum of total, over the records of orders where totals.by = people.id',
      'running totals',
    ],
    [
      'tags: the first record of tags where tags.id = links.tag, through the records of links where links.of = people.id, giving the value of name',
      "all of a parent's matches are read whenever one changes",
    ],
  ])
})

test('tells the two ends of a self-join apart', () => {
  const view = planned({ from: 'staff', join: { staff: { on: { boss: 'id' } } } })
  expect(describeView(view)[1]?.text).toBe('staff: the records of staff where staff.staff.boss = staff.id')
})

test('tells the joins of a node with two parents once', () => {
  const nodes = [
    { id: 'users', edges: { out: ['1'] } },
    { id: 'blogs', edges: { out: ['2'] } },
    { id: 'posts', edges: { in: ['1', '2'], out: ['3'] } },
    { id: 'tags', edges: { in: ['3'] } },
  ]
  const view = planned({ graph: { nodes, edges: [{ id: '1' }, { id: '2' }, { id: '3' }] } })
  expect(describeView(view).map(({ depth, text }) => `${depth} ${text}`)).toEqual([
    '0 one document for each record of users',
    '1 posts: the records of posts, whatever they hold',
    '2 tags: the records of tags, whatever they hold',
    '0 one document for each record of blogs',
    '1 posts: the records of posts, whatever they hold',
  ])
})

test('gives the short form as a Farm Data graph', () => {
  expect(farmDataGraph(planned(CUSTOMERS))).toEqual({
    nodes: [
      { id: 'customers', edges: { in: [], out: ['customers->orders'] } },
      { id: 'orders', edges: { in: ['customers->orders'], out: [] } },
    ],
    edges: [{ id: 'customers->orders', filter: { $eq: [{ foreign: ['customerId'] }, { local: ['id'] }] } }],
  })
})
