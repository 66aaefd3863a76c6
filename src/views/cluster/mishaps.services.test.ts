import { randomBytes } from 'node:crypto'
import { MongoClient } from 'mongodb'
import { expect, onTestFinished, test } from 'vitest'
import type { StreamDefinition } from '../../model/stream.ts'
import type { Stage } from '../../runtime/stage.ts'
import { entriesOf, upTo } from '../../runtime/testing/rig.ts'
import { ServerRig } from '../../runtime/testing/server-rig.ts'
import { Gate } from '../../runtime/testing/toys.ts'
import { partitionOf } from '../../storage/kafka/records/partitioner.ts'
import type { Store } from '../../storage/store.ts'
import { message, readAll } from '../../storage/testing/messages.ts'
import type { SiteOptions } from '../../storage/testing/server-site.ts'
import { viewStage } from '../stage.ts'
import { plan, stream, type ViewsInput } from '../testing/plan.ts'

const WITH_ORDERS = { id: 'the-shop', from: 'customers', join: { orders: { on: { customerId: 'id' } } } }

async function newRig(options: SiteOptions): Promise<ServerRig> {
  const rig = await ServerRig.open('mongodb', options)
  onTestFinished(() => rig.close())
  return rig
}

function stagesOf(view: ViewsInput[string], streams: StreamDefinition[] = []): Stage[] {
  return plan({ view }, streams, true).views.map((each) =>
    viewStage(each, { documentBytesMax: 2 ** 24, cacheBytesMax: 2 ** 26 }),
  )
}

const put = (name: string, id: number, fields = {}) =>
  message(name, id, { op: 'c', after: { id, ...fields } })
const remove = (name: string, id: number) => message(name, id, { op: 'd' })

async function payloadsFor(rig: ServerRig, id: number): Promise<unknown[]> {
  const messages = (await readAll(rig.storage.log, ['view'])).filter(({ key }) => key === `{"id":${id}}`)
  return messages.map(({ payload }) => JSON.parse(payload ?? 'null'))
}

test('a rebuild that reads a history again emits nothing of the past', async () => {
  const rig = await newRig({ partitions: 2 })
  await rig.makeTopic('customers', 1)
  const id = upTo(20).find((each) => partitionOf(`{"id":${each}}`, 2) === 1) as number
  const others = upTo(200).map((version) => put('customers', 1000, { version }))
  await rig.send([
    put('customers', id),
    remove('customers', id),
    ...others,
    put('customers', id, { back: true }),
  ])
  const first = await rig.start(stagesOf({ from: 'customers' }))
  await first.runtime.idle()
  await first.close()
  const changed = stagesOf({ from: 'customers' }, [stream('customers', { tombstones: 'delete' })])
  const { runtime } = await rig.start(changed, { batchLimits: { messagesMax: 10, bytesMax: 2 ** 20 } })
  await runtime.idle()
  expect(await payloadsFor(rig, id)).toMatchObject([{ op: 'r', after: { id, back: true } }])
})

test('a worker that sleeps through a rebuild does not take the collections back', async () => {
  const rig = await newRig({ partitions: 1 })
  const client = new MongoClient(rig.site.mongodb.url)
  onTestFinished(() => client.close())
  const [old] = stagesOf({ ...WITH_ORDERS, join: {} }) as [Stage]
  await rig.send(upTo(3).map((id) => put('customers', id)))
  await (await rig.open([old])).runtime.catchUp(['view'])
  const gate = new Gate()
  const stalling = (store: Store): Store => ({
    table: async (spec) => (spec.exposure ? gate.pass().then(() => store.table(spec)) : store.table(spec)),
    tables: () => store.tables(),
    drop: (name) => store.drop(name),
  })
  const open: Stage['open'] = (given, effects) =>
    old.open({ ...given, store: stalling(given.store) }, effects)
  const sleeper = await rig.start([{ ...old, open }])
  await gate.reached
  await (await rig.start(stagesOf(WITH_ORDERS))).runtime.idle()
  gate.open()
  await sleeper.close()
  expect(
    await client.db(rig.site.mongodb.database).collection('__sink_the-shop_customers').countDocuments(),
  ).toBe(3)
})

test('the delete of a document that a broker has refused goes out, and ends its entry', async () => {
  const rig = await newRig({ partitions: 1, messageBytesMax: 1 })
  const { runtime } = await rig.start(stagesOf(WITH_ORDERS))
  const large = upTo(3).map((id) =>
    put('orders', id, { customerId: 1, note: randomBytes(600_000).toString('base64') }),
  )
  await rig.send(large).then(() => runtime.idle())
  await rig.send([put('customers', 1)]).then(() => runtime.idle())
  expect(await entriesOf(runtime)).toMatchObject([{ reason: expect.stringMatching(/max\.message\.bytes/) }])
  await rig.send([remove('customers', 1)]).then(() => runtime.idle())
  await expect.poll(() => payloadsFor(rig, 1)).toEqual([{ op: 'd', before: null, after: null }, null])
  expect(await entriesOf(runtime)).toEqual([])
})

test('a record that is joined by too long a field stops no other', async () => {
  const rig = await newRig({ partitions: 1 })
  const { runtime } = await rig.start(stagesOf(WITH_ORDERS))
  await rig.send([put('orders', 1, { customerId: 'x'.repeat(12 * 2 ** 20) }), put('customers', 1)])
  await runtime.idle()
  expect(await entriesOf(runtime)).toMatchObject([
    { reason: expect.stringContaining('more than 1 MiB'), file: 'orders, partition 0, offset 0' },
  ])
  await expect.poll(() => payloadsFor(rig, 1)).toHaveLength(1)
})
