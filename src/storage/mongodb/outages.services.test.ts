import { setTimeout as sleep } from 'node:timers/promises'
import { expect, onTestFinished, test } from 'vitest'
import { silentLogger } from '../../model/logger.ts'
import { messageOf } from '../../model/problem.ts'
import { Fenced } from '../storage.ts'
import { send } from './commands.ts'
import { Connection } from './connection.ts'
import { type MongoStoreHalf, openMongoStore } from './mongo-store.ts'
import { statementsOf } from './statements.ts'
import { newOwnServer } from './testing/own-server.ts'

const PASSWORD = 'hunter2'
const ROOT = `root:${PASSWORD}@`
const HOST_UNREACHABLE = 6
const SHUTTING_DOWN = 91
const NO_LOSSES = { refusal: () => undefined, report() {} }

function open(url: string): Promise<MongoStoreHalf> {
  return openMongoStore({ type: 'mongodb', url }, silentLogger)
}

async function expectRefusal(url: string, problem: RegExp): Promise<void> {
  const text = await open(url).then((half) => half.close(), messageOf)
  expect(text).toMatch(problem)
  expect(text).not.toContain(PASSWORD)
}

test('a URL that cannot be read is refused without its password', async () => {
  await expectRefusal(`mongodb://user:${PASSWORD}/x@`, /mongodb-url/)
  await expectRefusal(`mongodb://user:${PASSWORD}@127.0.0.1:port/shop`, /mongodb-url/)
})

test('a server that is down, standalone or closed to the user is explained; an outage is outlasted', async () => {
  const server = await newOwnServer()
  const { host } = server
  await expectRefusal(
    `mongodb://${ROOT}${host}/?serverSelectionTimeoutMS=50`,
    /MongoDB at 127.* mongodb-unreachable/,
  )
  await server.start('standalone')
  await expectRefusal(`mongodb://${host}`, /mongodb-standalone.*\n.*--replSet/)
  await server.admin({ createUser: 'root', pwd: PASSWORD, roles: ['root'], writeConcern: { j: true } })
  await server.kill()

  await server.start('replica set')
  await server.admin({ replSetInitiate: { _id: 'own', members: [{ _id: 0, host }] } }, ROOT)
  await expect.poll(() => server.admin({ hello: 1 })).toMatchObject({ isWritablePrimary: true })
  await server.admin({ createUser: 'app', pwd: PASSWORD, roles: [{ role: 'readWrite', db: 'shop' }] }, ROOT)
  const urlOf = (password: string, database: string): string =>
    `mongodb://app:${password}@${host}/${database}?authSource=admin&replicaSet=own`
  await expectRefusal(urlOf(`${PASSWORD}0`, 'shop'), /mongodb-credentials/)
  await expectRefusal(urlOf(PASSWORD, 'other'), /mongodb-rights.*\n.*"readWrite" on the database "other"/)

  // The role that the fix names is enough, also to rename.
  const half = await open(urlOf(PASSWORD, 'shop'))
  onTestFinished(() => half.close())
  const exposure = { name: 'sink', valueIndexes: [], links: [] }
  const table = await half.store.table({ name: 'old', exposure })
  await half.store.table({ name: 'new', exposure })
  const [stale, fence] = [await half.claim('a'), await half.claim('a')]
  const put = (key: string): Promise<void> => fence.write({ writes: [{ table, key, value: '{}' }] })

  const fail = (data: object, times = 3): Promise<unknown> =>
    server.admin({ configureFailPoint: 'failCommand', mode: { times }, data }, ROOT)
  await fail({ failCommands: ['bulkWrite', 'update'], closeConnection: true })
  await put('a')
  const failCommit = (code: number, times?: number): Promise<unknown> =>
    fail({ failCommands: ['commitTransaction'], writeConcernError: { code, errmsg: 'unknown' } }, times)
  await failCommit(HOST_UNREACHABLE)
  await put('b')
  // Once the driver's monitor waits for news, it knows no primary until its next heartbeat: longer than it looks for one.
  await sleep(1000)
  await failCommit(SHUTTING_DOWN, 1)
  await put('b2')

  // It is enough to end a frozen transaction too, without which this write would wait for a minute.
  const frozen = await Connection.open({ type: 'mongodb', url: urlOf(PASSWORD, 'shop') })
  onTestFinished(() => frozen.close())
  const session = frozen.client.startSession()
  session.startTransaction()
  await send(frozen, session, statementsOf({ writes: [{ table, key: 'c', value: '' }] }, NO_LOSSES))
  await put('c')
  await expect(session.commitTransaction()).rejects.toThrow(/aborted/)

  await server.kill()
  await server.start('replica set')
  await expect.poll(() => put('d').then(() => 'written', messageOf)).toBe('written')
  await expect(stale.write({ writes: [] })).rejects.toThrow(Fenced)
  expect(await table.keys({ rowsMax: 9 })).toEqual(['a', 'b', 'b2', 'c', 'd'])
})
