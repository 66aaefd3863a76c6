import { expect, onTestFinished, test } from 'vitest'
import { openSite } from './testing/site.ts'
import { changesIn, open, readAll, subjectsOf, tap, told } from './testing/tap.ts'

const IMAGES = { changeStreamPreAndPostImages: { enabled: true } }

async function setUp(collections) {
  const site = await openSite()
  onTestFinished(() => site.remove())
  const { db } = site
  const made = await Promise.all(Object.entries(collections).map((entry) => db.createCollection(...entry)))
  const database = open(site.settings)
  const tables = await subjectsOf(database, ...Object.keys(collections))
  const transact = (work) =>
    db.client.withSession((session) => session.withTransaction(() => work({ session })))
  return { site, db, made, database, tables, transact }
}

test('only real collections are named and described', async () => {
  const { site, db, made, database } = await setUp({
    items: {},
    cheap: { viewOn: 'items', pipeline: [] },
    readings: { timeseries: { timeField: 'at' } },
  })
  await made[0].insertMany([{}, {}])
  const items = { schema: '', name: 'items', isAtHand: true }
  expect(await database.names()).toEqual([items])
  expect(await subjectsOf(database, 'items', 'cheap', 'readings', 'missing')).toMatchObject([
    { ...items, key: ['_id'], rowsEstimate: 2, origin: { db: db.databaseName, collection: 'items' } },
  ])
  expect(await database.check([])).toEqual([])
  expect(await open({ ...site.settings, database: 'admin' }).check([])).toMatchObject([
    { code: 'mongodb-database' },
  ])
})

test('a transaction is whole across collections and batches, and can be followed from with other subjects', async () => {
  const { site, made, database, tables, transact } = await setUp({ a: {}, b: {}, other: {} })
  const [a, b, other] = made
  const log = await tap(database, tables.slice(0, 2))
  await a.insertOne({ _id: 'lone' })
  await transact(async (options) => {
    await a.insertMany(
      Array.from({ length: 2500 }, (_, _id) => ({ _id })),
      options,
    )
    await other.insertOne({ _id: 1 }, options)
    await b.insertOne({ _id: 1 }, options)
  })
  await other.insertOne({ _id: 2 })
  await b.deleteOne({})
  const entries = await log.drain()
  const many = Array.from({ length: 2500 }, (_, id) => `c a {"_id":${id}}`)
  const last = ['begin', 'd b {"_id":1}', 'end']
  const second = ['begin', ...many, 'c b {"_id":1}', 'end']
  expect(told(entries)).toEqual(['begin', 'c a {"_id":"lone"}', 'end', ...second, ...last])
  expect(Math.abs(entries[0].timeMs - Date.now())).toBeLessThan(3_600_000)

  const again = await (await tap(open(site.settings), tables.slice(0, 2), entries[2].position)).drain()
  expect(told(again)).toEqual([...second, ...last])
  expect(again[0]).toEqual(entries[3])
  const changed = await tap(open(site.settings), tables.slice(2), entries[2].position)
  expect(told(changesIn(await changed.drain()))).toEqual(['c other {"_id":1}', 'c other {"_id":2}'])

  await other.insertOne({ _id: 3 })
  const [chunk] = await readAll(database, tables[2])
  expect(database.hasReached(entries.at(-1).position, chunk.asOf)).toBe(false)
  expect(await log.drain()).toEqual([])
})

test('capture goes on after a drop, a rename and the drop of the database, also from each position', async () => {
  const { site, db, made, database, tables } = await setUp({ a: {}, b: {} })
  const [a, b] = made
  const log = await tap(database, tables)
  await a.drop()
  await a.insertOne({ _id: 1 })
  await a.updateOne({}, { $set: { n: 1 } })
  await a.rename('b', { dropTarget: true })
  await db.dropDatabase()
  await b.insertOne({ _id: 2 })
  const entries = await log.drain()
  const framed = (...transactions) => transactions.flatMap((lines) => ['begin', lines, 'end'].flat())
  expect(told(entries)).toEqual(
    framed(
      'truncate a',
      'c a {"_id":1}',
      'u a {"_id":1,"n":1}',
      ['truncate a', 'reread b'],
      'truncate b',
      'c b {"_id":2}',
    ),
  )
  for (const [at, { position }] of entries.entries()) {
    if (!position) continue
    const again = await tap(open(site.settings), tables, position)
    expect(told(await again.drain())).toEqual(told(entries.slice(at + 1)))
  }
})

test('a follower that is behind gives each version, and `before` where there are images', async () => {
  const { made, database, tables } = await setUp({ plain: {}, imaged: IMAGES })
  const start = await database.now()
  for (const collection of made) {
    await collection.insertOne({ _id: 1, n: 0 })
    await collection.updateOne({}, { $inc: { n: 1 } })
    await collection.updateOne({}, { $inc: { n: 1 } })
    await collection.replaceOne({}, { n: 3 })
    await collection.updateOne({}, { $inc: { n: 1 } })
    await collection.deleteOne({})
    await collection.insertOne({ _id: 1, n: 5 })
  }
  const changes = changesIn(await (await tap(database, tables, start)).drain())
  const n = (text) => (text ? JSON.parse(text).n : '-')
  expect(changes.map(({ op, before, after }) => `${op}${n(before)}${n(after)}`).join(' ')).toBe(
    'c-0 u-1 u-2 u-3 u-4 d-- c-5 c-0 u01 u12 u23 u34 d4- c-5',
  )
})

test('a document that changes all the time skips versions, and ends right', async () => {
  const { made, database, tables } = await setUp({ hot: {} })
  const [hot] = made
  await hot.insertOne({ _id: 1, n: 0 })
  const start = await database.now()
  await hot.bulkWrite(new Array(100).fill({ updateOne: { filter: {}, update: { $inc: { n: 1 } } } }))
  const counts = changesIn(await (await tap(database, tables, start)).drain()).map(
    ({ after }) => JSON.parse(after).n,
  )
  expect(counts).toEqual(Array.from({ length: 100 }, (_, at) => (at < 32 ? at + 1 : 100)))
})

test('what a capped collection pushes out is deleted', async () => {
  const { made, database, tables } = await setUp({ capped: { capped: true, size: 4096, max: 1 } })
  const log = await tap(database, tables)
  for (const _id of [1, 2]) await made[0].insertOne({ _id })
  expect(told(changesIn(await log.drain()))).toEqual([
    'c capped {"_id":1}',
    'c capped {"_id":2}',
    'd capped {"_id":1}',
  ])
})

test('events, look-ups and chunks of more than 16 MiB go through', async () => {
  const { made, database, tables } = await setUp({ plain: {}, imaged: IMAGES })
  const [plain, imaged] = made
  const half = 'x'.repeat(8.5 * 2 ** 20)
  const most = 'y'.repeat(16 * 2 ** 20 - 40)
  await plain.insertMany([1, 2].map((_id) => ({ _id, n: 0, text: half })))
  await imaged.insertOne({ _id: 1, n: 0, text: most })
  const start = await database.now()
  await plain.updateMany({}, { $set: { n: 1 } })
  await imaged.updateOne({}, { $set: { n: 1 } })
  const brief = (text) => text?.replace(half, 'half').replace(most, 'most').slice(0, 100)
  const changes = changesIn(await (await tap(database, tables, start)).drain())
  const halves = ['{"_id":1,"n":1,"text":"half"}', '{"_id":2,"n":1,"text":"half"}']
  expect(changes.map(({ after }) => brief(after))).toEqual([...halves, '{"_id":1,"n":1,"text":"most"}'])
  expect(brief(changes[2].before)).toBe('{"_id":1,"n":0,"text":"most"}')
  const chunks = await readAll(database, tables[0], { lengthMax: 2 ** 30 })
  expect(chunks.flatMap(({ records }) => records.map(brief))).toEqual(halves)
})
