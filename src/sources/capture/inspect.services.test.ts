import { afterAll, beforeAll, expect, test } from 'vitest'
import { openSite, type PostgresSite } from '../postgres/testing/site.ts'
import { ProjectRig } from '../testing/rig.ts'

let site: PostgresSite
beforeAll(async () => {
  site = await openSite()
  await site.sql(`
    CREATE TABLE orders (shop text, id bigint, total numeric, at timestamptz, secret text, PRIMARY KEY (shop, id));
    INSERT INTO orders VALUES ('x', 1, 2.50, '2026-03-04 10:30+01', 'hidden'), ('x', 2, 0, '2026-03-04 09:29Z', '');
    CREATE TABLE notes (text text);
    CREATE SCHEMA sales; CREATE TABLE sales.orders (id int PRIMARY KEY)`)
})
afterAll(() => site.remove())

test.each([
  [{ tables: ['ordres'] }, {}, /tables.0 unknown-table: .*\n {2}Did you mean "orders"/],
  [{ tables: ['notes'] }, {}, /tables.0 no-primary-key: .*notes.*\n.*ADD PRIMARY KEY/],
  [
    { tables: [{ name: 'orders', without: ['secert'] }] },
    {},
    /without.0 unknown-column: .*\n {2}Did you mean "secret"/,
  ],
  [{ tables: [{ name: 'orders', without: ['id'] }] }, {}, /without.0 key-left-out/],
  [{ tables: ['*.orders'] }, {}, /shared-stream: "orders" and "sales.orders"/],
  [{ tables: ['o*'] }, { views: { orders: { from: 'other' } } }, /shared-stream/],
  [
    { tables: ['orders'] },
    { streams: { orders: { key: 'id' } } },
    /other-key: the key of "orders" is \(shop, id\)/,
  ],
])('check refuses %j with %j', async (source, rest, problem) => {
  await expect(ProjectRig.on(site.settings, source, rest).check()).rejects.toThrow(problem)
})

test('a pattern passes over a table without a key, with a warning', async () => {
  expect(await ProjectRig.on(site.settings).check()).toMatchObject([{ code: 'no-primary-key' }])
  expect(await ProjectRig.on(site.settings, { exclude: ['notes'] }).check()).toEqual([])
})

test('a join on a field that is nearly a column is pointed out', async () => {
  const views = { all: { from: 'orders', join: { same: { from: 'orders', on: { Shop: 'shop' } } } } }
  expect(await ProjectRig.on(site.settings, { tables: ['orders'] }, { views }).check()).toMatchObject([
    { code: 'unknown-field', place: 'settings.views.all.join.same', fix: 'Did you mean "shop"?' },
  ])
})

test('keys and types fill the catalog, and stay there while the database is away', async () => {
  const views = { late: { from: 'orders', where: { at: { $gte: '2026-03-04T10:30:00+01:00' } } } }
  const rig = ProjectRig.on(site.settings, { tables: [{ name: 'ord*', without: ['secret'] }] }, { views })
  await rig.catchUp()
  const away = { type: 'postgres', url: 'postgres://user:hunter2@127.0.0.1:1/shop' }
  rig.settings = { ...rig.settings, connections: { db: away } }
  await expect(rig.check()).rejects.toThrow(/^settings.sources.shop.connection (?!.*hunter2)/s)
  await rig.start()
  await expect.poll(async () => (await rig.status()).state).toBe('failing')
  const { key, fields } = await rig.use(async ({ blueprint }) => blueprint.catalog.get('orders'))
  expect([key, Object.fromEntries(fields)]).toEqual([
    ['shop', 'id'],
    { shop: 'string', id: 'integer', total: 'decimal', at: 'timestamp' },
  ])
  expect((await rig.current('late')).map(({ text }) => text)).toEqual([
    '{"shop":"x","id":1,"total":2.50,"at":"2026-03-04T09:30:00.000000Z"}',
  ])
  await expect(rig.call((millrace) => millrace.send({ stream: 'orders', records: [] }))).rejects.toThrow(
    'written by a source',
  )
})
