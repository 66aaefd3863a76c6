import { expect, onTestFinished, test, vi } from 'vitest'
import { numberFrom } from '../model/exact-number.ts'
import { parseJson } from '../model/json.ts'
import type { Message } from '../model/message.ts'
import { withHead } from '../model/stream.ts'
import type { JoinSettings } from './definition/settings.ts'
import { Assembler } from './engine/assemble.ts'
import { Records } from './engine/records.ts'
import { plan, stream } from './testing/plan.ts'
import type { Rig } from './testing/rig.ts'
import { emitted, put, read, remove, running, snapshot, texts, times } from './testing/shorthand.ts'

const ORDERS = { from: 'orders', on: { customerId: 'id' } }
const ADA = put('customers', { id: 1 })

function order(id: number, fields: object = {}): Message {
  return put('orders', { id, customerId: 1, ...fields })
}

function joining(settings: JoinSettings, messages: readonly Message[], rest = {}): Promise<Rig> {
  const view = { from: 'customers', select: [], join: { j: { ...ORDERS, ...settings } } }
  return running({ views: { view }, ...rest }, [ADA, ...messages])
}

test('select keeps, nests and renames values as they are spelt, and leaves out what is missing', async () => {
  const select = ['n', 'at.city', { town: 'at.city', 'a.b': 'tags.1' }, 'at.zip', 'no.such', '__proto__', '']
  const after =
    '{"id":1,"":0,"__proto__":7,"at":{"zip":"\\u0031","city":"Oslo","x":1},"tags":[1,2e0],"n":1.50}'
  const rig = await running({ views: { view: { from: 'a', select } } }, [
    { stream: 'a', key: '{"id":1}', payload: `{"op":"c","after":${after}}` },
  ])
  expect(await texts(rig)).toEqual([
    '{"n":1.50,"at":{"city":"Oslo","zip":"\\u0031"},"town":"Oslo","a.b":2e0,"__proto__":7,"":0}',
  ])
})

test.each([
  ['asc', [1, 2, 4, 3, 9, 6, 5, 10, 11, 8, 7]],
  ['desc', [7, 8, 11, 10, 5, 6, 3, 9, 4, 1, 2]],
] as const)('%s order holds across types, with ties in key order', async (direction, ids) => {
  const values = [undefined, null, 10, -2.5, 'ab', 'a', true, false, 10, '\u{1f600}', [1]]
  const orders = values.map((at, index) => order(index + 1, { at }))
  for (const limit of [undefined, 11, 3]) {
    const rig = await joining({ orderBy: { at: direction }, limit, pluck: 'id' }, orders)
    expect(await texts(rig)).toEqual([`{"j":[${ids.slice(0, limit)}]}`])
  }
})

test('a list orders by its fields in turn, also by one that a number names', async () => {
  const orders = [order(1, { at: 2, 2025: 9 }), order(2, { at: 1, 2025: 1 }), order(3, { at: 1, 2025: 5 })]
  const rig = await joining({ orderBy: ['at', { 2025: 'desc' }], pluck: 'id' }, orders)
  expect(await texts(rig)).toEqual(['{"j":[3,2,1]}'])
})

test('when one of the first leaves, the next moves up, and a change behind them emits nothing', async () => {
  const newest = { orderBy: { at: 'desc' }, limit: 2, pluck: 'id' } as const
  const rig = await joining(
    newest,
    times(4, (id) => order(id, { at: id })),
  )
  await rig.news('view')
  expect(await emitted(rig, [order(1, { at: 0 })])).toEqual([])
  await rig.settle([remove('orders', 4)])
  expect(await texts(rig)).toEqual(['{"j":[3,2]}'])
})

test('through gives each record once, in its own key order, and follows both streams', async () => {
  const link = (id: number, tagId: number): Message => put('links', { id, customerId: 1, tagId })
  const tags = { from: 'tags', through: { ...ORDERS, from: 'links' }, on: { id: 'tagId' }, pluck: 'name' }
  const known = [put('tags', { id: 1, name: 'a' }), put('tags', { id: 2 })]
  const rig = await joining(tags, [link(1, 2), link(2, 1), link(3, 2), link(4, 3), ...known])
  expect(await texts(rig)).toEqual(['{"j":["a",null]}'])
  await rig.settle([remove('links', 1), remove('links', 2), put('tags', { id: 3, name: 'c' })])
  expect(await texts(rig)).toEqual(['{"j":[null,"c"]}'])
})

const TOTALS = {
  n: 'count',
  priced: { count: 'total' },
  sum: { sum: 'total' },
  avg: { avg: 'total' },
  min: { min: 'total' },
  max: { max: 'total' },
} as const

test.each([
  ['running totals', {}],
  ['its records', { filter: { $ne: [{ local: ['id'] }, { foreign: ['total'] }] } }],
])('an aggregate from %s is exact, and passes over what is no number', async (_, rule) => {
  const rig = await joining({ ...rule, aggregate: TOTALS }, [])
  const none = ['{"j":{"n":0,"priced":0,"sum":0,"avg":null,"min":null,"max":null}}']
  expect(await texts(rig)).toEqual(none)
  await rig.settle([0.1, 0.2, null, '5', true].map((total, id) => order(id, { total })))
  const some = ['{"j":{"n":5,"priced":4,"sum":0.3,"avg":0.15,"min":0.1,"max":"5"}}']
  expect(await texts(rig)).toEqual(some)
  await rig.settle([order(9, { total: numberFrom('1e5000') })])
  expect(parseJson((await texts(rig))[0] as string)).toMatchObject({ j: { n: 6, sum: null, avg: null } })
  await rig.settle([remove('orders', 9)])
  expect(await texts(rig)).toEqual(some)
  await rig.settle(times(5, (id) => remove('orders', id - 1)))
  expect(await texts(rig)).toEqual(none)
})

test('a snapshot that comes twice is summed once', async () => {
  const orders = times(50, (id) => snapshot('orders', { id, customerId: 1, total: 2 }))
  const aggregate = { sum: TOTALS.sum }
  const rig = await joining({ aggregate }, [...orders, ...orders], { messagesMax: 7 })
  expect(await texts(rig)).toEqual(['{"j":{"sum":100}}'])
})

test('records count against the size of a document only as far as it shows them', async () => {
  const orders = times(20, (id) => order(id, { note: 'x'.repeat(100) }))
  const range = { on: undefined, filter: { $lte: [{ local: ['id'] }, { foreign: ['id'] }] } }
  const last = { ...range, orderBy: { id: 'desc' }, one: true } as const
  for (const settings of [{ pluck: 'id' }, { select: [] }, last, { limit: 20, aggregate: TOTALS }]) {
    const rig = await joining(settings, orders, { documentBytesMax: 200 })
    expect([(await texts(rig)).length, await rig.queued()]).toEqual([1, []])
  }
})

test('a change to a field that no document shows and no rule uses assembles nothing', async () => {
  const join = {
    latest: { ...ORDERS, select: ['id'], orderBy: 'at', where: { status: { $ne: 'void' } } },
    totals: { ...ORDERS, aggregate: { sum: TOTALS.sum } },
  }
  const fields = { at: 1, total: 1, status: 'new', note: 'a' }
  const rig = await running({ views: { view: { from: 'customers', select: ['id'], join } } }, [
    ADA,
    order(1, fields),
  ])
  const assemble = vi.spyOn(Assembler.prototype, 'assemble')
  onTestFinished(() => assemble.mockRestore())
  await rig.settle([put('customers', { id: 1, seen: 2 }), order(1, { ...fields, note: 'b', status: 'paid' })])
  expect(assemble).not.toHaveBeenCalled()
  await rig.settle([order(1, { ...fields, total: 2 })])
  expect(await texts(rig)).toEqual(['{"id":1,"latest":[{"id":1}],"totals":{"sum":2}}'])
})

test.each<[string, JoinSettings, string]>([
  ['an order', { orderBy: 'at' }, '[2,1]'],
  ['a limit', { orderBy: 'at', limit: 1 }, '[2]'],
  ['a rule', { filter: { $ne: [{ local: ['id'] }, { foreign: ['at'] }] } }, '[1,2]'],
  ['a where', { where: { at: { $lt: 5 } } }, '[2]'],
  ['an aggregate', { pluck: undefined, aggregate: { max: { max: 'at' } } }, '{"max":9}'],
])('but one to a field that only %s uses does', async (_, settings, joined) => {
  const rig = await joining({ pluck: 'id', ...settings }, [order(1, { at: 1 }), order(2, { at: 2 })])
  await rig.news('view')
  expect(await emitted(rig, [order(1, { at: 9 })])).toEqual([read(`{"j":${joined}}`)])
})

test('the newest ten and the totals of many orders read as few records as those of eleven', async () => {
  const join = {
    latest: { ...ORDERS, orderBy: { at: 'desc' }, limit: 10 },
    totals: { ...ORDERS, aggregate: TOTALS },
  } as const
  const find = vi.spyOn(Records.prototype, 'find')
  onTestFinished(() => find.mockRestore())
  async function recordsRead(count: number): Promise<number> {
    const orders = times(count, (id) => order(id, { at: id, total: id }))
    const rig = await running({ views: { view: { from: 'customers', join } }, cacheBytesMax: 0 }, [
      ADA,
      ...orders,
    ])
    find.mockClear()
    await rig.settle([remove('orders', count)])
    const { totals } = JSON.parse((await texts(rig))[0] as string)
    expect(totals).toMatchObject({ n: count - 1, max: count - 1, sum: (count * (count - 1)) / 2 })
    return find.mock.settledResults.flatMap(({ value }) => value.flatMap(({ rows }) => rows)).length
  }
  expect([await recordsRead(11), await recordsRead(3000)]).toEqual([14, 14])
})

test("a view's stream has the types of the fields that its HEAD selects, under their new names", () => {
  const fields = new Map([
    ['id', 'integer'],
    ['at', 'timestamp'],
    ['note', 'string'],
  ] as const)
  const head = stream('a', { key: ['id'], fields })
  const { catalog } = plan({ view: { from: 'a', select: { since: 'at' } } })
  expect([...withHead(catalog[0], () => head).fields]).toEqual([
    ['id', 'integer'],
    ['since', 'timestamp'],
  ])
})
