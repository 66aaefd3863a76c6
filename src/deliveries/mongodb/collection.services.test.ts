import { expect, onTestFinished, test } from 'vitest'
import { newClient } from '../../connections/mongodb/client.ts'
import { range, TRACK } from '../testing/contract/rig.ts'
import { live, rowsFor } from '../testing/rows.ts'
import { POSITIONS } from './remarks.ts'
import { follow, mongoRig, outage, refusal } from './testing/rig.ts'

const CASELESS = { locale: 'en', strength: 2 }

test('inspect makes nothing, and a write makes the collection with a unique index', async () => {
  const { destination, site, put, write, collection } = await mongoRig({ key: ['b', '1'] })
  await destination.inspect()
  expect(await site.db.collections()).toEqual([])
  await write([put({ b: 1, 1: 1, version: 1 })])
  expect((await collection.indexes())[1]).toMatchObject({ key: { b: 1, 1: 1 }, unique: true })
})

test.each([
  ['that is not unique', {}, { id: 1 }, {}],
  ['on more fields', {}, { id: 1, other: 1 }, { unique: true }],
  ['on some documents', {}, { id: 1 }, { unique: true, partialFilterExpression: { other: 1 } }],
  ['that ignores case', { collation: CASELESS }, { id: 1 }, { unique: true }],
])('an index %s stops an upsert, until the fix is followed', async (_, options, fields, indexOptions) => {
  const { destination, reopen, site, target, put, write, appended, collection } = await mongoRig({
    table: 'a "b".c',
  })
  await site.db.createCollection(target.table, options)
  await collection.createIndex(fields, indexOptions)
  const remarks = await destination.inspect()
  expect(remarks).toEqual([{ code: 'no-unique-key', cause: expect.any(String), fix: expect.any(String) }])
  await expect(write([put({ id: 'a', version: 1 })])).rejects.toMatchObject(outage('Schema', /createIndex/))
  await follow(remarks[0].fix, site)
  expect(await destination.inspect()).toEqual([])
  await reopen().write([put({ id: 'a', version: 1 })])
  expect(await appended()).toEqual([live({ id: 'a', version: 1 })])
})

test("keys are told apart despite the collection's collation", async () => {
  const { destination, site, target, put, write } = await mongoRig()
  await site.db.createCollection(target.table, { collation: CASELESS })
  await follow((await destination.inspect())[0].fix, site)
  const rows = [put({ id: 'a', version: 1 }), put({ id: 'A', version: 2 })]
  await write(rows)
  expect(await destination.variations?.(rows)).toEqual(['1', '2'])
})

test('where the rows bring the key, each kind of key is checked as it comes', async () => {
  const { destination, target, write, collection } = await mongoRig({ key: [] })
  await collection.createIndex({ b: -1, a: 1 }, { unique: true })
  expect(await destination.inspect()).toEqual([])
  const record = { a: 1, b: 1, version: 1 }
  await write([rowsFor(target, ['a', 'b']).put(record)])
  await expect(write([rowsFor(target, ['a']).put(record)])).rejects.toMatchObject(
    refusal('Schema', /exactly \(a\)/),
  )
})

test.each([
  [{ key: ['a.b'] }, 'key-name'],
  [{ key: ['$x'] }, 'key-name'],
  [{ table: 'a$b' }, 'collection-name'],
  [{ table: POSITIONS, method: 'insert' as const }, 'collection-name'],
])('%j is a fault', async (draft, code) => {
  const { destination, put, write } = await mongoRig(draft)
  expect(await destination.inspect()).toMatchObject([{ code }])
  await expect(write([put({ id: 1, 'a.b': 1, $x: 1 })])).rejects.toMatchObject(outage('Schema', /cannot/))
})

test.each([{ viewOn: 'other' }, { capped: true, size: 4096 }, { timeseries: { timeField: 'at' } }])(
  'a collection with %j is a fault',
  async (options) => {
    const { destination, site, target } = await mongoRig({ method: 'insert' })
    await site.db.createCollection(target.table, options)
    expect(await destination.inspect()).toMatchObject([{ code: 'collection-kind' }])
  },
)

test('a collection that is dropped comes back with its index', async () => {
  const { reopen, put, write, collection } = await mongoRig()
  await write([put({ id: 1, version: 1 })])
  await collection.drop()
  await expect(write([put({ id: 2, version: 1 })])).rejects.toMatchObject(outage('Schema', /dropped/))
  await reopen().write([put({ id: 2, version: 1 })])
  expect(await collection.indexes()).toHaveLength(2)
})

test('a clash in a second unique index is refused, and the other document stays', async () => {
  const { put, write, stored, collection } = await mongoRig()
  const records = [1, 2].map((id) => ({ id, version: 1, email: `e${id}` }))
  await write(records.map(put))
  await collection.createIndex({ email: 1 }, { unique: true })
  for (const id of [2, 3])
    await expect(write([put(records[0]), put({ id, version: 2, email: 'e1' })])).rejects.toMatchObject(
      refusal('Data validation', /email_1/),
    )
  expect(await stored()).toEqual(records.map(live))
})

test('writers that make the same documents at once lose no update', async () => {
  const { reopen, put, write, stored } = await mongoRig()
  const ids = range(200)
  await write([put({ id: 0, version: 0 })])
  await Promise.all([1, 4, 2, 3].map((version) => reopen().write(ids.map((id) => put({ id, version })))))
  expect(await stored()).toEqual(ids.map((id) => live({ id, version: 4 })))
})

test('an insert is warned of a unique index, and a clash leaves no row and no mark', async () => {
  const { destination, site, put, write, appended, collection } = await mongoRig({ method: 'insert' })
  await collection.createIndex({ id: 1 }, { unique: true })
  const remarks = await destination.inspect()
  expect(remarks).toMatchObject([{ code: 'unique-key', warning: true }])
  const rows = [1, 2].map((version) => put({ id: 1, version }))
  await expect(write(rows)).rejects.toMatchObject(refusal('Data validation', /id_1/))
  expect([await appended(), await destination.mark?.(TRACK)]).toEqual([[], undefined])
  await follow(remarks[0].fix, site)
  await write(rows)
  expect(await appended()).toHaveLength(2)
})

test.each(['upsert', 'insert'] as const)("an %s passes on a validator's refusal", async (method) => {
  const { site, target, put, write, stored } = await mongoRig({ method })
  await write([put({ id: 1, version: 1, age: 1 })])
  await site.db.command({ collMod: target.table, validator: { age: { $gte: 0 } } })
  await expect(write([put({ id: 2, version: 1, age: -1 })])).rejects.toMatchObject(
    refusal('Data validation', /validator.*age/),
  )
  await write([put({ id: 3, version: 1, age: 3 })])
  expect((await stored()).map(({ id }) => id)).toEqual([1, 3])
})

test('a transaction that a dead worker has left open is ended', async () => {
  const { site, put, write, appended } = await mongoRig({ method: 'insert' })
  await write([put({ id: 1 })])
  const { client } = newClient(site.settings, '(delivery)')
  onTestFinished(() => client.close())
  const session = client.startSession()
  session.startTransaction()
  await client
    .db(site.db.databaseName)
    .collection(POSITIONS)
    .updateOne({}, { $set: { mark: 'x' } }, { session })
  await write([put({ id: 2 })])
  expect(await appended()).toHaveLength(2)
})
