// Gives every kind of embedded stage some state and some unfinished work, and keeps the data folder and a backup.

import assert from 'node:assert/strict'
import { copyFileSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { writePacked } from './files.js'
import { customer, ORDERS, order, until } from './records.js'

/** More than a view assembles in one commit. */
const SEATS = 2500

/** What these answer is kept, and a later version must answer the same. */
const READS = [
  ...['customers', 'orders', 'numbered', 'golds', 'people', 'tiers', 'stock', 'rates', 'readings'].map(
    (stream) => `streams/${stream}`,
  ),
  ...['people', 'tiers', 'cards', 'seating', 'people?where={"latest":12}'].map((view) => `views/${view}`),
  ...['', '/report', '/people', '/previews', '/people/ann@example.com', '/imports', '/archive'].map(
    (part) => `journeys/welcome${part}`,
  ),
  'journeys/-/suppressions',
  'journeys/later/draft',
  'tables/readings/records',
  'tables/mqtt_msg_notice/records',
  'mqtt/topics',
  'mqtt/clients',
  'errors',
  'loads',
]

export async function writeEmbedded(site, into) {
  await site.offerRates([1, 2, 3].map((id) => ({ id, rate: 1 })))
  site.env.CARD_FIELD = 'tier'
  let api = await site.serve()
  await fillViews(api)
  await fillJourney(api)
  await fillBroker(api)
  await api.stop()
  await site.run('run --until-idle')
  await interruptViews(site)

  api = await site.serve()
  await leaveBacklogs(api)
  writePacked(join(into, 'replies.json'), JSON.stringify(await api.getAll(READS)))
  await site.run('backup kept.backup')
  await api.stop()

  copyFileSync(site.path('kept.backup'), join(into, 'project.backup'))
  writePacked(join(into, 'warehouse.db'), readFileSync(site.path('warehouse.db')))
  for (const name of readdirSync(site.path('.millrace')).filter((each) => !/(\.lock|-shm)$/.test(each)))
    writePacked(join(into, 'data', name), readFileSync(site.path('.millrace', name)))
}

async function fillViews(api) {
  await api.send('orders', ...ORDERS)
  assert.equal((await api.send('orders', order(16, 1, 'a lot'))).rejected.length, 1)
  await api.send('halls', { id: 1, name: 'Old' })
  await api.send('seats', ...Array.from({ length: SEATS }, (_, id) => ({ id, hallId: 1 })))
}

/** Ann waits out a delay, and Bob, Dan and Ida wait for an order. */
async function fillJourney(api) {
  await api.post('journeys/-/suppressions', { addresses: ['eve@example.com'] })
  await api.send(
    'customers',
    customer(1, 'ann'),
    customer(2, 'bob'),
    customer(3, 'cat', 'tin'),
    customer(4, 'dan'),
  )
  await api.post('journeys/welcome/imports?format=json', [customer(9, 'ida')])
  await until(async () => (await api.mails()).length === 4)
  await api.send('orders', order(17, 1, 0.4))
  await api.post('journeys/later/draft', { steps: { wait: { delay: '1d' } } })
}

async function fillBroker(api) {
  const absent = await api.connect({ clientId: 'absent', clean: false })
  await absent.subscribeAsync('plant/#', { qos: 1 })
  await absent.endAsync()
  const sensor = await api.connect({ clientId: 'sensor' })
  await sensor.publishAsync('notice', 'open late', { qos: 1, retain: true })
  await sensor.publishAsync('plant/oven/temp', '{"value":180.5}', { qos: 2 })
  await sensor.endAsync()
}

async function interruptViews(site) {
  await site.run('send halls ../renamed-hall.ndjson')
  await interrupt(site, 'seating')
  site.env.CARD_FIELD = 'email'
  await interrupt(site, 'cards')
}

async function interrupt(site, view) {
  await site.run('run --until-idle', { env: { DIE_AFTER: view }, ending: 'SIGKILL' })
  await site.run(`pause ${view}`)
}

/** Unread input for two deliveries, a load that waits, and an entry that the journey has parked. */
async function leaveBacklogs(api) {
  for (const name of ['copy', 'history', 'welcome']) await api.post(`stages/${name}/pause`)
  await api.send('orders', order(18, 3, 7))
  await api.send('customers', customer(5, 'eve'))
  await api.post('deliveries/copy/load')
  await until(async () => (await api.get('journeys/welcome/report')).parked > 0)
  await until(async () => (await api.stage('history')).lag > 0)
  for (const name of ['golden', 'badges']) await until(async () => (await api.stage(name)).lag === 0)
  assert.ok((await api.stage('seating')).busy, 'seating has no pending work')
  assert.ok((await api.stage('cards')).rebuild, 'cards is not being rebuilt')
}
