import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { connectAsync, type IClientOptions, type MqttClient } from 'mqtt'
import { expect, onTestFinished, test } from 'vitest'
import { Leases } from '../../storage/sqlite/lease.ts'
import { clientsPage } from './listings/clients.ts'
import { topicsPage } from './listings/topics.ts'
import { BROKER_LEASE } from './presence.ts'
import { all, type Opening, Site } from './testing/site.ts'

const PATIENT = { timeout: 30_000, interval: 10 }

async function connected({ urls }: Opening, options: IClientOptions = {}): Promise<MqttClient> {
  const client = await connectAsync(urls[0] as string, { reconnectPeriod: 0, ...options })
  onTestFinished(() => client.endAsync(true))
  return client.on('error', () => {})
}

async function subscribed(opening: Opening, filter: string): Promise<unknown[]> {
  const client = await connected(opening)
  const heard: unknown[] = []
  client.on('message', (topic, payload, { retain }) =>
    heard.push({ topic, retain, document: payload.length > 0 ? JSON.parse(String(payload)) : 'none' }),
  )
  await client.subscribeAsync(filter, { qos: 1 })
  return heard
}

test("a device's readings come back to subscribers as the documents of a view", async () => {
  const site = new Site({
    streams: { machines: { key: 'id' } },
    tables: { readings: { topics: 'plant/{machine}', to: 'readings', key: 'machine' } },
    views: {
      state: {
        from: 'machines',
        join: { latest: { from: 'readings', on: { machine: 'id' }, one: true } },
      },
    },
    mqtt: { port: 0, publish: { states: { from: 'state', topic: 'machines/{id}', retain: true } } },
  })
  const joined = { topic: 'machines/a', document: { id: 'a', latest: { source_payload: 21.5 } } }
  const running = await site.run()
  const heard = await subscribed(running, 'machines/+')
  await running.send('machines', [{ id: 'a' }, { id: 'b' }])
  await (await connected(running)).publishAsync('plant/a', '21.5', { qos: 1 })
  await expect.poll(() => heard.length, PATIENT).toBe(3)
  await running.send('machines', [{ op: 'd', before: { id: 'b' } }])
  await expect
    .poll(() => heard.slice(2), PATIENT)
    .toMatchObject([
      { ...joined, retain: false },
      { topic: 'machines/b', document: 'none' },
    ])
  expect(await running.records('mqtt_pub_states')).toHaveLength(4)
  await running.close()

  const late = await subscribed(await site.run(), 'machines/+')
  await expect.poll(() => late, PATIENT).toMatchObject([{ ...joined, retain: true }])
})

test('status, topics and clients show the broker, also from another process', async () => {
  const site = new Site({ mqtt: { port: 0, tablesMax: 1, retention: '2w' } })
  const running = await site.run()
  const away = await connected(running, { clientId: 'away', clean: false })
  await away.subscribeAsync('a/#', { qos: 1 })
  await away.endAsync()
  await expect.poll(() => all(running.millrace.clients({ connected: true })), PATIENT).toEqual([])
  const device = await connected(running, { clientId: 'device', protocolVersion: 5 })
  await device.subscribeAsync('orders')
  for (const topic of ['a/1', 'a/2', 'b'])
    await device.publishAsync(topic, '1', { qos: 1, retain: topic === 'b' })

  expect(await running.status('mqtt')).toMatchObject({
    kind: 'broker',
    state: 'running',
    counts: { received: 3, connections: 1, sessions: 2, subscriptions: 2 },
  })
  expect(await all(running.millrace.clients())).toMatchObject([
    { id: 'away', protocol: '3.1.1', connected: false, persistent: true, subscriptions: ['a/#'], waiting: 2 },
    {
      id: 'device',
      protocol: '5.0',
      connected: true,
      persistent: false,
      subscriptions: ['orders'],
      waiting: 0,
    },
  ])
  const other = await site.open()
  await expect.poll(() => other.status('mqtt'), PATIENT).toEqual(await running.status('mqtt'))
  expect(await all(other.millrace.topics())).toEqual([
    { topic: 'a/1', tables: ['mqtt_msg_a_1'], latestAt: expect.any(String), retained: false },
    { topic: 'a/2', tables: ['mqtt_overflow'], latestAt: expect.any(String), retained: false },
    { topic: 'b', tables: ['mqtt_overflow'], latestAt: expect.any(String), retained: true },
  ])
  expect(await all(other.millrace.topics({ filter: '+/2' }))).toMatchObject([{ topic: 'a/2' }])
  await expect(all(other.millrace.topics({ filter: 'a+' }))).rejects.toThrow('not a valid topic')
  await expect(all(other.millrace.clients({ cursor: '!' }))).rejects.toThrow('no cursor')
  expect((await other.millrace.tables()).tables.map(({ retention }) => retention)).toEqual([
    '2 weeks',
    '2 weeks',
  ])

  const { tables } = other.project.context
  const engine = await tables.engine()
  expect(await topicsPage(engine, { filter: 'b' }, 1)).toMatchObject({
    items: [expect.stringContaining('"b"')],
    more: false,
  })
  const { cursor } = await topicsPage(engine, { filter: 'a/+' }, 1)
  expect((await topicsPage(engine, { filter: 'a/+', cursor: cursor as string }, 1)).items).toEqual([
    expect.stringContaining('"a/2"'),
  ])
  const [topics, clients] = [await topicsPage(engine, {}, 2), await clientsPage(tables, {}, 1)]
  expect([
    await topicsPage(engine, { cursor: topics.cursor as string }, 2),
    await clientsPage(tables, { cursor: clients.cursor as string }, 1),
  ]).toEqual([
    { items: [expect.stringContaining('"b"')], cursor: null, more: false },
    { items: [expect.stringContaining('"device"')], cursor: null, more: false },
  ])

  await running.close()
  // As a crash leaves it.
  await engine.file.write(() => engine.file.database.run('UPDATE mqtt_client SET connected = 1'))
  expect((await other.status('mqtt'))?.state).toBe('stopped')
  expect(await all(other.millrace.clients({ connected: true }))).toEqual([])
})

test('status in another process shows that the broker cannot store messages', async () => {
  const site = new Site({ mqtt: { port: 0 } })
  const [running, other] = [await site.run(), await site.open()]
  const device = await connected(running)
  const { database } = (await running.project.context.tables.engine()).file
  database.run("CREATE TRIGGER full BEFORE UPDATE ON _broker BEGIN SELECT RAISE(ABORT, 'full'); END")
  database.run("CREATE TRIGGER fuller BEFORE INSERT ON _retained BEGIN SELECT RAISE(ABORT, 'full'); END")
  device.on('error', () => {}).publish('t', 'x', { retain: true })
  await expect.poll(async () => (await other.status('mqtt'))?.state, PATIENT).toBe('failing')
  database.run('DROP TRIGGER full')
  await expect.poll(async () => (await other.status('mqtt'))?.state, PATIENT).toBe('running')
})

test('there is no broker without the section, nor under --until-idle', async () => {
  const site = new Site({})
  const plain = await site.run()
  expect([plain.urls, await plain.status('mqtt'), await all(plain.millrace.topics())]).toEqual([
    [],
    undefined,
    [],
  ])
  expect(existsSync(join(site.folder, '.millrace/tables.db'))).toBe(false)
  expect((await new Site({ mqtt: { port: 0 } }).run({ serves: false })).urls).toEqual([])
})

test('a worker stands by while another runs the broker on its folder, and then takes over', async () => {
  const site = new Site({ mqtt: { port: 0 } })
  const other = new Leases((await site.open()).project.context.tables.folder)
  onTestFinished(() => other.releaseAll())
  other.tryTake(BROKER_LEASE)
  const running = await site.run()
  expect(running.urls).toEqual([])
  other.releaseAll()
  await expect.poll(() => running.urls, PATIENT).toHaveLength(1)
  expect((await connected(running)).connected).toBe(true)
})

test('a port that is taken stops the start', async () => {
  const { port } = new URL((await new Site({ mqtt: { port: 0 } }).run()).urls[0] as string)
  await expect(new Site({ mqtt: { port: Number(port) } }).run()).rejects.toThrow(port)
})

test('check names all that is wrong with the section', async () => {
  const publish = { 'a b': { from: 'x', topic: 'a' }, c: { from: 'x', topic: 'a/+' } }
  const problems = await new Site({ mqtt: { host: '0.0.0.0', publish } }).problems()
  expect(problems.map(({ code }) => code)).toEqual(['no-credentials', 'bad-name', 'bad-topic'])
})

test('a client of MQTT 3.1 is listed as such', async () => {
  const running = await new Site({ mqtt: { port: 0 } }).run()
  await connected(running, { clientId: 'old', protocolVersion: 3, protocolId: 'MQIsdp' })
  expect(await all(running.millrace.clients())).toMatchObject([{ id: 'old', protocol: '3.1' }])
})
