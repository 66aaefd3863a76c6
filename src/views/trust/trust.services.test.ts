import { expect, onTestFinished, test } from 'vitest'
import { keyCode } from '../../model/key.ts'
import type { Row, Table } from '../../storage/store.ts'
import { ServerSite } from '../../storage/testing/server-site.ts'
import { all, openSite, type Site } from '../serving/testing/site.ts'
import { documentKey } from '../stored/document-row.ts'
import { times } from '../testing/shorthand.ts'
import type { ViewNode } from '../view.ts'
import { openBuilt } from './built.ts'

async function shop(): Promise<Site> {
  const servers = new ServerSite('mongodb')
  onTestFinished(() => servers.remove())
  const { brokers, topicPrefix } = servers.kafka
  const on = { customerId: 'id' }
  const join = { orders: { on }, spending: { from: 'orders', on, aggregate: { spent: { sum: 'total' } } } }
  const site = await openSite({
    log: { type: 'kafka', brokers, topicPrefix, partitions: 2 },
    store: servers.mongodb,
    streams: { customers: { key: 'id' }, orders: { key: 'id', fields: { total: 'decimal' } } },
    views: { view: { from: 'customers', join, outsideReaders: true, compressionWindow: '5ms' } },
  })
  await site.send('customers', ...times(6, (id) => ({ id })))
  await site.send('orders', ...times(6, (id) => ({ id, customerId: id, total: id })))
  return site
}

test('on Kafka and MongoDB, verify finds and mends damage while records arrive, and why gives partitions', async () => {
  const { millrace, project } = await shop()
  const { runtime, views } = project.context
  const { view } = views.named('view')
  // Another program's message, which the view reads with its field's type.
  const payload = '{"op":"c","after":{"id":7,"customerId":2,"total":"0.50"}}'
  await runtime.storage.commit({ writes: [], messages: [{ stream: 'orders', key: '{"id":7}', payload }] })
  await runtime.catchUp(['view'])
  const right = await all(millrace.dump({ view: 'view' }))
  const tables = await openBuilt(view, runtime.storage.store)
  const firstOf = async (table: Table): Promise<Row & { table: Table }> => ({
    ...((await table.scan({ rowsMax: 1 }))[0] as Row),
    table,
  })
  const ada = await firstOf(tables.documents)
  const writes = [
    { ...ada, value: ada.value.replace('"total":1', '"total":9') },
    { ...ada, key: documentKey('customers', keyCode({ id: 2 })), value: null },
    { ...ada, key: documentKey('customers', keyCode({ id: 9 })) },
    { table: tables.of(view.nodes[1] as ViewNode), key: keyCode({ id: 3 }), value: null },
    { ...(await firstOf(tables.totals as Table)), value: null },
  ]
  await runtime.storage.commit({ writes, messages: [] })

  let isDone = false
  const verifying = millrace.verify({ repair: true }).finally(() => {
    isDone = true
  })
  for (let total = 0; !isDone; total++)
    await millrace.send({ stream: 'orders', records: [{ id: 6, customerId: 6, total }] })
  const counts = { wrong: 1, missing: 3, extra: 1 }
  expect((await verifying).stages).toMatchObject([{ state: 'mended', counts }])
  const mended = await all(millrace.dump({ view: 'view' }))
  expect([mended.length, ...mended.slice(0, 5)]).toEqual([6, ...right.slice(0, 5)])

  const { tree } = await millrace.why({ view: 'view', key: 2 })
  const position = { partition: expect.any(Number), offset: expect.any(Number) }
  expect(tree?.joins[0]?.records).toMatchObject([2, 7].map((id) => ({ record: { key: { id }, position } })))
})

test('a repair revives a shard that fails halfway through a change', async () => {
  const servers = new ServerSite('mongodb')
  onTestFinished(() => servers.remove())
  const { brokers, topicPrefix } = servers.kafka
  const orders = { on: { customerId: 'id' }, filter: { $ne: [{ foreign: ['total'] }, { local: ['id'] }] } }
  const { millrace, project, send } = await openSite({
    log: { type: 'kafka', brokers, topicPrefix, partitions: 2 },
    store: servers.mongodb,
    streams: { customers: { key: 'id' }, orders: { key: 'id' } },
    views: { view: { from: 'customers', join: { orders }, compressionWindow: '5ms' } },
  })
  const order = { id: 7, customerId: 1, total: 5 }
  await send('orders', order)
  const [{ view }, { storage }] = [project.context.views.named('view'), project.context.runtime]
  const table = (await openBuilt(view, storage.store)).of(view.nodes[1] as ViewNode)
  const [row] = await table.scan({ rowsMax: 1 })
  await storage.commit({ writes: [{ ...(row as Row), table, value: 'junk' }], messages: [] })
  await send('customers', { id: 1 })
  expect((await millrace.status()).stages).toMatchObject([{ state: 'failing' }])

  expect((await millrace.verify({ repair: true })).stages).toMatchObject([{ state: 'mended', notes: [] }])
  expect(await millrace.get({ view: 'view', key: 1 })).toEqual({ id: 1, orders: [order] })
})
