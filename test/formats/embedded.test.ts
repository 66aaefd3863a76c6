import { writeFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { connect } from '../../src/storage/sqlite/driver.ts'
import { keptPath, keptVersions, readPacked, unpackFolder } from './files.js'
import { keptJson, keptSite } from './kept-site.ts'
import { customer, order } from './records.js'
import type { Site } from './site.js'

type Api = Awaited<ReturnType<Site['serve']>>

describe.each(keptVersions())('what version %s has stored', (version) => {
  const replies = keptJson<Record<string, object>>(version, 'embedded', 'replies.json')

  async function prepare(): Promise<Site> {
    const site = keptSite(version, 'embedded')
    writeFileSync(site.path('warehouse.db'), readPacked(keptPath(version, 'embedded', 'warehouse.db')))
    site.env.CARD_FIELD = 'email'
    await site.offerRates([1, 2, 3].map((id) => ({ id, rate: 1 })))
    return site
  }

  test('opens whole, and every stage goes on from it', async () => {
    const site = await prepare()
    unpackFolder(keptPath(version, 'embedded', 'data'), site.path('.millrace'))
    const api = await site.serve()
    expect(await api.getAll(Object.keys(replies))).toMatchObject(replies)
    for (const name of ['seating', 'cards', 'copy', 'history', 'welcome'])
      await api.post(`stages/${name}/resume`)
    await checkInterruptedViews(api)
    await checkNewRecords(api)
    await checkBroker(api)
    await checkJourney(api, replies)
    await expect.poll(async () => (await api.get('loads')).loads).toMatchObject([{ state: 'done' }])
    await api.stop()

    site.hours = 3 * 24
    await checkDaysLater(site)
  })

  test('comes back whole from its backup', async () => {
    const site = await prepare()
    await site.run(['restore', keptPath(version, 'embedded', 'project.backup')])
    const api = await site.serve()
    expect(await api.getAll(Object.keys(replies))).toMatchObject(replies)
    await api.post('stages/history/resume')
    await api.send('orders', order(19, 1, 1))
    await expect.poll(() => query(site, 'SELECT id FROM history')).toEqual('11,12,13,17,18,19'.split(','))
  })
})

async function checkInterruptedViews(api: Api): Promise<void> {
  await expect.poll(async () => (await api.stage('seating')).busy).toBe(false)
  const { documents } = await api.get('views/seating?limit=10000')
  expect(documents.filter(({ hall }) => hall === 'New')).toHaveLength(2500)
  // Once with each name.
  expect((await api.stage('seating')).counts.sent).toBe(5000)
  await expect.poll(async () => (await api.stage('cards')).rebuild).toBeUndefined()
  const cards = ['ann', 'bob', 'cat', 'dan', 'eve'].map((name, at) => ({
    id: at + 1,
    email: `${name}@example.com`,
  }))
  await expect.poll(async () => (await api.get('views/cards')).documents).toEqual(cards)
}

async function checkNewRecords(api: Api): Promise<void> {
  // Order 13 is older than its delete, and the place of 17 goes to one that the limit had left out.
  await api.send('orders', order(13, 1, 100), { op: 'd', before: { id: 17 } })
  await api.send('orders', order(19, 2, 0.7, { liftsHolds: true }))
  expect(await api.get('views/people/1')).toMatchObject({ latest: [12, 11], spending: { n: 3, spent: 0.6 } })
  expect((await api.get('views/people?where={"latest":17}')).documents).toEqual([])
  await expect.poll(async () => (await api.stage('number')).lag).toBe(0)
  expect(await api.post('errors/replay?stage=number')).toMatchObject({ replayed: 1 })

  await api.send('customers', customer(3, 'cat', 'lead'), customer(4, 'dan', 'tin'))
  const lastOf = async (stream: string) => (await api.get(`streams/${stream}`)).messages.at(-1)
  expect(await lastOf('tiers')).toMatchObject({ payload: { op: 'u', before: { id: 4, tier: 'gold' } } })
  // The processor remembers that Dan had passed its `where`, and that Cat had not.
  const golds = async () => (await api.get('streams/golds')).messages.slice(4)
  await expect.poll(golds).toMatchObject([{ key: { id: 4 }, payload: { op: 'd' } }])
}

async function checkBroker(api: Api): Promise<void> {
  const absent = await api.connect({ clientId: 'absent', clean: false })
  const sensor = await api.connect({ clientId: 'sensor' })
  await sensor.publishAsync('plant/oven/temp', '{"value":20}', { qos: 1 })
  await expect
    .poll(() => absent.heard)
    .toEqual(['plant/oven/temp {"value":180.5}', 'plant/oven/temp {"value":20}'])
  await sensor.subscribeAsync(['notice', 'badges/1'])
  await expect
    .poll(() => sensor.heard.toSorted())
    .toEqual(['badges/1 {"id":1,"tier":"gold"}', 'notice open late'])
  const readings = async () =>
    (await api.get('streams/readings')).messages.map(({ payload }) => payload.after)
  await expect.poll(readings).toMatchObject([
    { id: 1, celsius: 180.5 },
    { id: 2, celsius: 20 },
  ])
}

/** Eve's entry was parked, and her address is suppressed. */
async function checkJourney(api: Api, replies: Record<string, object>): Promise<void> {
  const { previews } = replies['journeys/welcome/previews']
  const link = new URL(previews.find(({ to }) => to === 'ida@example.com').unsubscribeUrl)
  expect((await fetch(api.url + link.pathname, { method: 'POST' })).status).toBe(200)
  const places = async () =>
    (await api.get('journeys/welcome/people')).people
      .map(
        ({ audienceId, step, state }) => `${audienceId.slice(0, 3)} ${state === 'PROCESSED' ? step : state}`,
      )
      .sort()
  await expect.poll(places).toEqual(['ann rest', 'bob rest', 'dan bought', 'eve bought', 'ida COMPLETED'])
}

async function checkDaysLater(site: Site): Promise<void> {
  writeFileSync(site.path('incoming', 'stock.csv'), '9,4\n', { flag: 'a' })
  await site.offerRates([
    { id: 1, rate: 1 },
    { id: 2, rate: 2 },
  ])
  const api = await site.serve()
  const sent = ['Hello ann', 'Hello bob', 'Hello dan', 'Hello ida', 'Nudge dan', 'Thanks ann', 'Thanks bob']
  await expect.poll(() => api.mails()).toEqual(sent.map((mail) => `${mail}@example.com`))

  const changes = async (stream: string) =>
    (await api.get(`streams/${stream}`)).messages.map(({ key, payload }) => [
      payload.op,
      ...Object.values(key),
    ])
  // The column is remembered as text.
  await expect.poll(() => changes('stock')).toEqual(['007', '008', '9'].map((sku) => ['c', sku]))
  await expect.poll(async () => (await changes('rates')).join(' ')).toBe('r,1 r,2 r,3 r,2 d,3')

  const numbered = [11, 12, 13, 17, 18, 13, 19, 10].map((id, at) => `${id} ${at + 1}`)
  await expect.poll(() => query(site, 'SELECT id, nth FROM history')).toEqual(numbered)
  expect(await api.post('verify')).toMatchObject({ ok: true })
  expect(query(site, "SELECT id, spending ->> 'spent' FROM people ORDER BY id").join()).toBe(
    '1 0.6,2 0.7,3 7,4 0,5 0',
  )
  expect((await api.get('errors')).errors).toMatchObject([{ stage: 'orders', message: { id: 16 } }])
  expect((await api.get('status')).stages.flatMap(({ warnings }) => warnings)).toEqual([])
}

function query(site: Site, sql: string): string[] {
  const warehouse = connect(site.path('warehouse.db'), { timeout: 10_000 })
  try {
    return warehouse
      .prepare(sql)
      .all()
      .map((row) => Object.values(row).join(' '))
  } finally {
    warehouse.close()
  }
}
