import { MongoClient } from 'mongodb'
import { expect, onTestFinished, test } from 'vitest'
import { BACKFILL, type Message } from '../../model/message.ts'
import type { Stage } from '../../runtime/stage.ts'
import { statusOf, upTo } from '../../runtime/testing/rig.ts'
import { ServerRig } from '../../runtime/testing/server-rig.ts'
import { readAll } from '../../storage/testing/messages.ts'
import { viewStage } from '../stage.ts'
import { plan, type ViewsInput } from '../testing/plan.ts'
import type { View } from '../view.ts'
import { LINKS_MAX } from './linker.ts'

const SHOP = {
  id: 'the-shop',
  from: 'customers',
  join: { orders: { on: { customerId: 'id' }, join: { items: { on: { orderId: 'id', shop: 'shop' } } } } },
}

async function setUp(settings: ViewsInput[string], partitions = 2, cacheBytesMax = 2 ** 26) {
  const rig = await ServerRig.open('mongodb', { partitions })
  const client = new MongoClient(rig.site.mongodb.url)
  onTestFinished(() => Promise.all([rig.close(), client.close()]).then(() => {}))
  const view = plan({ view: settings }, [], true).views[0] as View
  const stage = viewStage(view, { documentBytesMax: 2 ** 24, cacheBytesMax })
  return { rig, stage, db: client.db(rig.site.mongodb.database) }
}

function put(stream: string, record: { id: number } & Record<string, unknown>): Message {
  return {
    stream,
    key: `{"id":${record.id}}`,
    payload: JSON.stringify({ op: 'c', before: null, after: record }),
  }
}

function family(id: number, note = ''): Message[] {
  return [
    put('customers', { id }),
    put('orders', { id, customerId: id, shop: 1 }),
    put('items', { id, orderId: id, shop: 1, note }),
  ]
}

test('the lists are in place when a key is told, and are rewritten only when their members change', async () => {
  const { rig, stage, db } = await setUp({ ...SHOP, mode: 'key-only' })
  let relinks = 0
  const counting: Stage['open'] = async (...args) => {
    const opened = await stage.open(...args)
    const take = opened?.worker.take.bind(opened.worker)
    if (opened && take)
      opened.worker.take = (batch, effects) =>
        take(batch, effects).finally(() => (relinks += effects.relinks.length))
    return opened
  }
  const { runtime } = await rig.start([{ ...stage, open: counting }])
  const settle = (...messages: Message[]) => rig.send(messages).then(() => runtime.idle())
  const orders = db.collection('__sink_the-shop_orders')
  await settle(...family(1))
  const told = (await readAll(rig.storage.log, ['view'])).length
  const listsWhenTold: unknown[] = []
  runtime.observe(({ sent }) => sent.length > 0 && listsWhenTold.push(relinks))
  relinks = 0
  await settle(put('items', { id: 2, orderId: 1, shop: 1 }))
  expect(await orders.findOne({ 'dependency.items.__pk': { id: 2 } })).toMatchObject({
    __pk: { id: 1 },
    value: { id: 1, customerId: 1 },
    dependency: { items: [{ __pk: { id: 1 } }, { __pk: { id: 2 } }] },
  })
  await settle(put('items', { id: 2, orderId: 1, shop: 1, note: 'changed' }))
  expect(listsWhenTold).toEqual([1, 1])
  await expect.poll(() => readAll(rig.storage.log, ['view'])).toHaveLength(told + 2)
})

test('a list that is too long is left out and reported, until it is short enough', async () => {
  const { rig, stage, db } = await setUp({ ...SHOP, join: { orders: { on: { customerId: 'id' } } } }, 1)
  const orders = upTo(LINKS_MAX + 1).map((id) => put('orders', { id, customerId: 1 }))
  await rig.send(
    [put('customers', { id: 1 }), ...orders].map((message) => ({ ...message, headers: BACKFILL })),
  )
  const { runtime } = await rig.start([stage])
  const listed = async () => (await db.collection('__sink_the-shop_customers').findOne())?.dependency
  await runtime.idle()
  expect(await listed()).toEqual({})
  expect((await statusOf(runtime, 'view'))?.warnings).toMatchObject([
    { cause: expect.stringMatching(/dependency\.orders of customers \{"id":1\}/) },
  ])
  await rig.send([put('orders', { id: 1, customerId: 2 })])
  await runtime.idle()
  expect((await listed()).orders).toHaveLength(LINKS_MAX)
  expect((await statusOf(runtime, 'view'))?.warnings).toEqual([])
})

test('a backlog of snapshot is emitted once for all shards', async () => {
  const { rig, stage } = await setUp(SHOP, 3)
  await rig.send(upTo(300).flatMap((id) => family(id).map((message) => ({ ...message, headers: BACKFILL }))))
  const { runtime } = await rig.start([stage], { batchLimits: { messagesMax: 20, bytesMax: 2 ** 20 } })
  await runtime.idle()
  await expect.poll(() => readAll(rig.storage.log, ['view'])).toHaveLength(300)
  expect((await statusOf(runtime, 'view'))?.counts).toMatchObject({ documents: 300, sent: 300 })
})

test('a batch of 500 changes takes no more queries than one of 5, and none scans a collection', async () => {
  const { rig, stage, db } = await setUp(SHOP, 1, 0)
  const { runtime } = await rig.start([stage])
  const queriesFor = async (count: number, note: string) => {
    await runtime.setPaused('view', true)
    await rig.send(upTo(count).map((id) => put('items', { id, orderId: id, shop: 1, note })))
    await db.command({ profile: 2 })
    await runtime.setPaused('view', false)
    await runtime.idle()
    await db.command({ profile: 0 })
    const queries = await db
      .collection('system.profile')
      .find({ ns: /__sink_/, op: { $in: ['query', 'command', 'getmore'] } })
      .toArray()
    await db.collection('system.profile').drop()
    return queries.map(({ planSummary }) => planSummary)
  }
  await rig.send(upTo(500).flatMap((id) => family(id)))
  await runtime.idle()
  const plans = []
  for (const count of [5, 500]) {
    await db.createCollection('system.profile', { capped: true, size: 2 ** 26 })
    plans.push(await queriesFor(count, `of ${count}`))
  }
  // One to apply, one for each of the two levels up, and one for each of the three nodes down.
  expect(plans.map(({ length }) => length)).toEqual([6, 6])
  expect(plans.flat().filter((summary) => !summary.includes('IXSCAN'))).toEqual([])
})
