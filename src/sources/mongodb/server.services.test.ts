import { MongoClient } from 'mongodb'
import { expect, onTestFinished, test } from 'vitest'
import { messageOf } from '../../model/problem.ts'
import { newOwnServer } from '../../storage/mongodb/testing/own-server.ts'
import { PositionLost } from '../capture/database.ts'
import { changesIn, open, readAll, subjectsOf, tap, told } from './testing/tap.ts'

const PASSWORD = 'not-to-be-shown'
const ROOT = `root:${PASSWORD}@`

async function expectFailure(call, kind, message) {
  await expect(call).rejects.toMatchObject({ kind, message: expect.stringMatching(message) })
  expect(await call.catch(messageOf)).not.toContain(PASSWORD)
}

async function expectLost(call, message) {
  await expectFailure(call, 'failed', message)
  await expect(call).rejects.toBeInstanceOf(PositionLost)
}

test('a server that is down, standalone, guarded, interrupted, and without the position', async () => {
  const server = await newOwnServer()
  const { host } = server
  const as = (user, password = PASSWORD, options = '') =>
    open({ url: `mongodb://${user}:${password}@${host}/shop?authSource=admin${options}` })

  await expectFailure(
    as('root', PASSWORD, '&serverSelectionTimeoutMS=50').names(),
    'unavailable',
    /no primary/,
  )
  const patient = as('root')
  await Promise.all([expectFailure(patient.names(), 'unavailable', /closed/), patient.close()])

  await server.start('standalone')
  const alone = open({ url: `mongodb://${host}/shop` })
  expect(await alone.check([])).toMatchObject([
    { code: 'mongodb-standalone', fix: expect.stringMatching(/rs\.initiate/) },
  ])
  await expectFailure(tap(alone, []), 'failed', /--replSet/)
  await server.admin({ createUser: 'root', pwd: PASSWORD, roles: ['root'], writeConcern: { j: true } })
  await server.kill()

  await server.start('replica set')
  // The oplog is trimmed only up to the last regular checkpoint, and the set's first one starts the new pace.
  await server.admin({ setParameter: 1, syncdelay: 1 }, ROOT)
  await server.admin({ replSetInitiate: { _id: 'own', members: [{ _id: 0, host }] } }, ROOT)
  await expect.poll(() => server.admin({ hello: 1 })).toMatchObject({ isWritablePrimary: true })
  const root = new MongoClient(`mongodb://${ROOT}${host}`)
  onTestFinished(() => root.close())
  const admin = root.db('admin')
  const items = await root.db('shop').createCollection('items')
  const resource = { db: 'shop', collection: '' }
  const grants = {
    finder: [{ resource, actions: ['find'] }],
    least: [{ resource, actions: ['find', 'changeStream'] }],
    watcher: [
      { resource, actions: ['find', 'changeStream'] },
      { resource: { cluster: true }, actions: ['replSetGetConfig'] },
      { resource: { db: 'local', collection: 'oplog.rs' }, actions: ['find', 'collStats'] },
    ],
  }
  for (const [name, privileges] of Object.entries(grants)) {
    await admin.command({ createRole: name, privileges, roles: [] })
    await admin.command({ createUser: name, pwd: PASSWORD, roles: [name], mechanisms: ['SCRAM-SHA-1'] })
  }

  await expectFailure(as('least', `${PASSWORD}0`).names(), 'failed', /user name or the password/)
  const grant = 'db.getSiblingDB("admin").grantRolesToUser("finder", [{ role: "read", db: "shop" }])'
  expect(await as('finder').check([])).toMatchObject([
    { code: 'mongodb-rights', fix: `Run in mongosh: ${grant}` },
  ])
  await expectFailure(tap(as('finder'), []), 'failed', /"changeStream"/)

  const least = as('least')
  const tables = await subjectsOf(least, 'items')
  expect(await least.check(tables)).toEqual([])
  const log = await tap(least, tables)
  await items.insertOne({ _id: 1 })
  await items.updateOne({}, { $set: { n: 1 } })
  const changes = ['c items {"_id":1}', 'u items {"_id":1,"n":1}']
  expect(told(changesIn(await log.drain()))).toEqual(changes)
  expect(await readAll(least, tables[0])).toMatchObject([{ records: ['{"_id":1,"n":1}'] }])
  const watcher = as('watcher')
  for (const database of [least, watcher]) expect(await database.backlog(log.start)).toEqual({ warnings: [] })
  await least.close()
  const cursors = [
    { $currentOp: { allUsers: true, idleCursors: true } },
    { $match: { cursor: { $exists: true }, ns: /^shop/ } },
  ]
  await expect.poll(() => admin.aggregate(cursors).toArray()).toEqual([])

  const fail = (data) => admin.command({ configureFailPoint: 'failCommand', mode: { times: 1 }, data })
  const drain = async (user, from) => {
    const database = as(user)
    return (await tap(database, tables, from)).drain().finally(() => database.close())
  }
  for (const failure of [{ closeConnection: true }, { errorCode: 43 }, { errorCode: 11602 }]) {
    await fail({ failCommands: ['getMore'], ...failure })
    await expectFailure(drain('least', log.start), 'unavailable', /MongoDB at/)
  }
  // As a server before 6.0.9 answers.
  await fail({ failCommands: ['aggregate'], errorCode: 40324 })
  expect(told(changesIn(await drain('least', log.start)))).toEqual(changes)

  // Where the server has forgotten the past, look-ups are ahead, and still end right.
  const behind = await watcher.now()
  await items.insertOne({ _id: 2 })
  await items.updateMany({}, { $set: { n: 2 } })
  for (const _id of [1, 2]) await items.deleteOne({ _id })
  await items.insertOne({ _id: 1, n: 9 })
  await admin.command({ setParameter: 1, minSnapshotHistoryWindowInSeconds: 0 })
  const filler = root.db('elsewhere').collection('filler')
  await expect
    .poll(async () => {
      await filler.insertOne({})
      return told(changesIn(await drain('least', behind)))
    })
    .toEqual([
      'c items {"_id":2}',
      'u items {"_id":1,"n":9}',
      'd items {"_id":2}',
      'd items {"_id":1}',
      'd items {"_id":2}',
      'c items {"_id":1,"n":9}',
    ])

  const [time, id, name] = (await watcher.now()).split('/')
  await expectLost(drain('watcher', `${time}/${'0'.repeat(24)}/${name}`), /another replica set/)
  await expectLost(drain('least', `${time}/${id}/other`), /another replica set/)
  await expectLost(drain('least', `f${time.slice(1)}//`), /ends before/)
  for (const user of ['least', 'watcher'])
    await expectLost(drain(user, `1${time.slice(1)}//`), /no longer reaches/)

  const roll = async () => {
    await filler.insertOne({ text: 'x'.repeat(4 * 2 ** 20) })
    return drain('least', log.start).catch((error) => error)
  }
  await expect.poll(roll).toBeInstanceOf(PositionLost)
  expect((await watcher.backlog(log.start)).warnings).toMatchObject([{ code: 'oplog-near-end' }])
  expect(await drain('least', await watcher.now())).toEqual([])
})
