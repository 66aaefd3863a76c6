import { once } from 'node:events'
import { type AddressInfo, connect, createServer, type Socket } from 'node:net'
import { Binary, Decimal128, type Document, Long, MongoClient, ObjectId } from 'mongodb'
import { afterAll, expect, onTestFinished, test } from 'vitest'
import { openRelay } from '../../../deliveries/sql/testing/relay.ts'
import { testMongoSettings } from '../../../storage/mongodb/testing/database.ts'
import { CacheError } from '../cache.ts'
import { cacheContract, failureOf } from '../testing/contract.ts'
import { opened, outage, planned } from '../testing/open.ts'

const { url: serverUrl, database } = testMongoSettings()
const client = new MongoClient(serverUrl)
const db = client.db(database)
const entries = db.collection<Document & { _id: never }>('entries')

afterAll(async () => {
  await db.dropDatabase()
  await client.close()
})

function open({ url = serverUrl, collection = 'entries' } = {}) {
  const connections = new Map([['db', { settings: { type: 'mongodb', url, database: 'overridden' } }]])
  return opened(planned({ type: 'mongodb', connection: 'db', database, collection }, { connections }).plan)
}

async function openEmpty() {
  await entries.deleteMany({})
  return open()
}

cacheContract(openEmpty)

test('writes plain documents, and text only where BSON would lose something', async () => {
  const cache = await openEmpty()
  await cache.set('{"b":1,"a":"x"}', '{"id":9007199254740993,"sum":0.12345678901234567891,"a.b":[1.5]}')
  await cache.set('[1]', '{"$x":1}')
  const sum = Decimal128.fromString('0.12345678901234567891')
  expect(await entries.find().toArray()).toEqual([
    { _id: { a: 'x', b: 1 }, value: { id: Long.fromString('9007199254740993'), sum, 'a.b': [1.5] }, v: 1 },
    { _id: new Binary(Buffer.from('[1]')), json: '{"$x":1}', v: 1 },
  ])
})

test('reads and updates what another program wrote, also without a version', async () => {
  const cache = await openEmpty()
  const value = { at: new Date(0), by: new ObjectId('a'.repeat(24)) }
  await entries.insertMany([
    { _id: 'bare', value },
    { _id: 'long', value: 1, v: Long.fromInt(7) },
  ] as never)
  const text = `{"at":"1970-01-01T00:00:00.000Z","by":"${'a'.repeat(24)}"}`
  expect(await cache.get('"bare"')).toEqual({ value: text, v: 1 })
  expect(await cache.update('"bare"', '0', 1)).toBe(2)
  expect(await cache.update('"long"', '0', 7)).toBe(8)
})

test('loses no count between several workers, and lets only one delete', async () => {
  const workers = [await openEmpty(), await open(), await open()]
  const count = async (cache: (typeof workers)[number]) => {
    for (let counted = 0; counted < 8; ) {
      const found = await cache.get('"n"')
      try {
        await (found ? cache.update('"n"', String(Number(found.value) + 1), found.v) : cache.set('"n"', '1'))
        counted++
      } catch (error) {
        if (!(error instanceof CacheError)) throw error
      }
    }
  }
  await Promise.all(workers.map(count))
  const deleted = await Promise.all(workers.map((cache) => cache.delete('"n"')))
  expect(deleted.filter((value) => value !== undefined)).toEqual(['24'])
})

test("blames the request for what the collection's own rules refuse", async () => {
  const ruled = await db.createCollection('ruled', { validator: { value: { $type: 'string' } } })
  await ruled.createIndex({ value: 1 }, { unique: true })
  const cache = await open({ collection: 'ruled' })
  await cache.set('1', '"a"')
  expect((await failureOf(cache.set('2', '7'))).payload).toMatch('validator')
  expect((await failureOf(cache.set('2', '"a"'))).payload).toMatch('unique index')
})

test('asks for a majority, and writes once though the answer is lost', async () => {
  await entries.deleteMany({})
  const relay = await openRelay(serverUrl)
  const cache = await open({ url: `${relay.url}&directConnection=true&w=1` })
  await cache.get('"k"')
  const before = relay.roundTrips()
  relay.cutAfter('w\0\t\0\0\0majority')
  expect(await cache.set('"k"', '1')).toBe(1)
  expect(relay.roundTrips()).toBeGreaterThan(before + 2)
  expect(await cache.get('"k"')).toEqual({ value: '1', v: 1 })
})

test('tells of an outage without the password, and works again after it', async () => {
  const server = new URL(serverUrl)
  let isUp = false
  const gate = createServer((socket: Socket) => {
    if (!isUp) return void socket.destroy()
    const upstream = connect(Number(server.port), server.hostname)
    socket
      .on('error', () => upstream.destroy())
      .pipe(upstream.on('error', () => socket.destroy()))
      .pipe(socket)
  })
  await once(gate.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void gate.close())
  const place = `127.0.0.1:${(gate.address() as AddressInfo).port}/?directConnection=true&serverSelectionTimeoutMS=150`

  const refused = await (await open({ url: `mongodb://ann:hunter2@${place}` }))
    .get('1')
    .catch((error) => error)
  expect(refused).toMatchObject(outage('mongodb-unreachable'))
  expect(refused.message).toMatch('Check that MongoDB is running')
  expect(refused.message).not.toMatch('hunter2')

  await (await openEmpty()).set('1', '"kept"')
  const cache = await open({ url: `mongodb://${place}` })
  await expect(cache.delete('1')).rejects.toMatchObject(outage('mongodb-unreachable'))
  isUp = true
  await expect.poll(() => cache.get('1')).toEqual({ value: '"kept"', v: 1 })
})
