import { expect, onTestFinished, test, vi } from 'vitest'
import type { Message } from '../model/message.ts'
import { Assembler } from './engine/assemble.ts'
import type { Rig } from './testing/rig.ts'
import { CUSTOMERS, emitted, put, read, running, snapshot, texts, times } from './testing/shorthand.ts'

const ORDERS = { from: 'orders', join: { shop: { from: 'shops', on: { id: 'shop' }, one: true } } }

/** Orders that all refer to shop 1. */
async function oneShop(orderCount: number): Promise<Rig> {
  const orders = times(orderCount, (id) => snapshot('orders', { id, shop: 1 }))
  const views = { view: ORDERS, other: { from: 'notes' } }
  const rig = await running({ views }, [snapshot('shops', { id: 1, n: 0 }), ...orders])
  await rig.news('view')
  return rig
}

function orderWithShop(id: number, n: number): string {
  return `{"id":${id},"shop":{"id":1,"n":${n}}}`
}

test('a row that 100,000 documents refer to is worked off in small commits, between other work', async () => {
  const rig = await oneShop(100_000)
  let writesMax = 0
  rig.afterCommit = async ({ writes }) => {
    writesMax = Math.max(writesMax, writes.length)
  }
  await rig.send([put('shops', { id: 1, n: 1 })])
  await rig.work(4)
  await rig.send([put('orders', { id: 0, shop: 2 }), put('notes', { id: 1 })])
  expect(await rig.work(8)).toBe(false)
  expect(await texts(rig, 'other')).toEqual(['{"id":1}'])
  expect(await rig.documents('view').get([0])).toBe('{"id":0,"shop":null}')
  expect(await rig.documents('view').get([100_000])).toBe(orderWithShop(100_000, 0))

  const payloads = await emitted(rig)
  const missing = new Set(times(100_000, (id) => read(orderWithShop(id, 1))))
  for (const payload of payloads) missing.delete(payload as string)
  expect([payloads.length, missing.size]).toEqual([100_001, 0])
  expect(writesMax).toBeLessThan(10_000)
})

test('a backfill message does not make fresh changes wait for such a row', async () => {
  const rig = await oneShop(20_000)
  await rig.send([put('shops', { id: 1, n: 1 }), snapshot('orders', { id: -1 })])
  await rig.work(4)
  await rig.send([put('orders', { id: 0 })])
  await rig.work(4)
  expect(await rig.documents('view').get([0])).toBe('{"id":0,"shop":null}')
  await rig.settle()
  expect(await rig.documents('view').get([-1])).toBe('{"id":-1,"shop":null}')
})

test('a row that changes faster than it can be walked still reaches all its documents', async () => {
  const rig = await oneShop(10_000)
  const reached = new Set<string>()
  let n = 0
  while (reached.size < 10_000 && n < 200) {
    await rig.send([put('shops', { id: 1, n: ++n })])
    expect(await rig.work(4)).toBe(false)
    for (const { key } of await rig.news('view')) reached.add(key)
  }
  expect(reached.size).toBe(10_000)
  await rig.settle()
  expect(await texts(rig)).toEqual(times(10_000, (id) => orderWithShop(id, n)))
})

test('a document can have 100,000 children', async () => {
  const orders = times(100_000, (id) => put('orders', { id, customerId: 1 }))
  const rig = await running({ views: { view: CUSTOMERS } }, [
    put('customers', { id: 1 }),
    ...orders.reverse(),
  ])
  await rig.settle([put('orders', { id: 1, customerId: 2 })])
  const children = times(99_999, (n) => `{"id":${n + 1},"customerId":1}`)
  expect((await texts(rig)).map((text) => text === `{"id":1,"orders":[${children}]}`)).toEqual([true])
})

test.each([
  ['snapshot', snapshot],
  ['live changes', put],
])('a backlog of %s assembles and emits each document once', async (_, change) => {
  const assemble = vi.spyOn(Assembler.prototype, 'assemble')
  onTestFinished(() => assemble.mockRestore())
  const backlog: Message[] = [
    ...times(500, (id) => change('customers', { id })),
    ...times(5000, (id) => change('orders', { id, customerId: 1 + (id % 500) })),
  ]
  const rig = await running({ views: { view: CUSTOMERS }, messagesMax: 200 }, backlog)
  const orderCounts = (await emitted(rig)).map((payload) => JSON.parse(payload as string).after.orders.length)
  expect(orderCounts).toEqual(times(500, () => 10))
  expect(assemble.mock.calls.flatMap(([, rows]) => rows)).toHaveLength(500)
})

/** Sends a batch more after each turn, so that the view stays behind, and gives what it emitted meanwhile. */
async function emittedWhileBehind(change: typeof put): Promise<[Rig, Message[]]> {
  const orders = (round: number): Message[] =>
    times(100, (id) => change('orders', { id: 100 * round + id, customerId: 1 }))
  const rig = await running({ views: { view: CUSTOMERS }, messagesMax: 100 }, [])
  await rig.send([change('customers', { id: 1 }), ...orders(0), ...orders(1), ...orders(2)])
  for (let round = 3; round < 30; round++) {
    await rig.work(1)
    await rig.send(orders(round))
  }
  return [rig, await rig.news('view')]
}

test('a snapshot that is still arriving has each document assembled once', async () => {
  const [rig, early] = await emittedWhileBehind(snapshot)
  expect(early).toEqual([])
  expect((await emitted(rig)).map((payload) => JSON.parse(payload as string).after.orders.length)).toEqual([
    3000,
  ])
})

test('live changes that keep arriving do not put documents off', async () => {
  const [, early] = await emittedWhileBehind(put)
  expect(early).not.toEqual([])
})
