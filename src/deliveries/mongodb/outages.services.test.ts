import { expect, test } from 'vitest'
import { messageOf } from '../../model/problem.ts'
import { newOwnServer } from '../../storage/mongodb/testing/own-server.ts'
import type { Target } from '../destination.ts'
import { range, TRACK } from '../testing/contract/rig.ts'
import { parcelOf, rowsFor, targetOf } from '../testing/rows.ts'
import { destinationAt, mongoRig, outage, refusal } from './testing/rig.ts'

const PASSWORD = 'hunter2'
const ROOT = `root:${PASSWORD}@`

const open = (url: string, target: Target) => destinationAt({ type: 'mongodb', url }, target)

async function expectOutage(call: Promise<unknown>, message: RegExp): Promise<void> {
  await expect(call).rejects.toMatchObject(outage('Connectivity', message))
  expect(await call.catch(messageOf)).not.toContain(PASSWORD)
}

test('a URL that cannot be read, and a server that is down, are outages that closing cuts short', async () => {
  const { host } = await newOwnServer()
  await expectOutage(open(`mongodb://${ROOT}127.0.0.1:port/shop`, targetOf()).inspect(), /URL/)
  const url = `mongodb://${ROOT}${host}/?serverSelectionTimeoutMS=`
  await expectOutage(open(`${url}50`, targetOf()).inspect(), /MongoDB at 127.*no primary/)
  const patient = open(`${url}600000`, targetOf())
  await Promise.all([expectOutage(patient.inspect(), /closed/), patient.close()])
  await expectOutage(patient.inspect(), /closed/)
})

test('a standalone server takes each row of an insert once, also when the mark was not moved', async () => {
  const server = await newOwnServer()
  await server.start('standalone')
  const rig = await mongoRig({ method: 'insert' }, `mongodb://${server.host}`)
  const { destination, reopen, put, write, appended, collection } = rig
  expect(await destination.inspect()).toMatchObject([{ code: 'mongodb-standalone', warning: true }])
  const rows = range(5).map((id) => put({ id }))
  await write(rows.slice(0, 1))
  await collection.createIndex({ id: 1 }, { unique: true })

  const data = { failCommands: ['update'], closeConnection: true }
  await server.admin({ configureFailPoint: 'failCommand', mode: { times: 1 }, data })
  await expectOutage(write(rows.slice(1, 3)), /MongoDB at/)
  const again = reopen()
  await expect(again.write([...rows.slice(1, 4), put({ id: 0 })])).rejects.toMatchObject(
    refusal('Data validation', /id_1/),
  )
  await again.write(rows.slice(1, 4))
  const advance = { track: TRACK, from: '1', to: 'stale' }
  await expectOutage(again.destination.write(parcelOf(rows.slice(4), { advance })), /has moved/)
  expect((await appended()).map(({ id }) => id)).toEqual([0, 1, 2, 3])
  expect(await reopen().destination.mark?.(TRACK)).toBe('2')
})

test('logins, rights, elections and lost commits are outages, and the role "readWrite" is enough', async () => {
  const server = await newOwnServer()
  const { host } = server
  await server.start('replica set')
  await server.admin({ replSetInitiate: { _id: 'own', members: [{ _id: 0, host }] } })
  await expect.poll(() => server.admin({ hello: 1 })).toMatchObject({ isWritablePrimary: true })
  await server.admin({ createUser: 'root', pwd: PASSWORD, roles: ['root'] })
  for (const role of ['read', 'readWrite'])
    await server.admin({ createUser: role, pwd: PASSWORD, roles: [{ role, db: 'shop' }] }, ROOT)
  const urlOf = (user = 'readWrite', password = PASSWORD) =>
    `mongodb://${user}:${password}@${host}/shop?authSource=admin`
  const fail = (data: object, times = 1) =>
    server.admin({ configureFailPoint: 'failCommand', mode: { times }, data }, ROOT)

  const upsert = targetOf()
  const parcel = parcelOf([rowsFor(upsert).put({ id: 1, version: 1 })])
  await expectOutage(open(urlOf('read', `${PASSWORD}0`), upsert).write(parcel), /user name or the password/)
  await open(urlOf(), upsert).write(parcel)
  await expectOutage(open(urlOf('read'), upsert).write(parcel), /"readWrite" on the database "shop"/)
  for (const failure of [
    { errorCode: 10107 },
    { closeConnection: true },
    { writeConcernError: { code: 64, errmsg: 'late' } },
  ]) {
    await fail({ failCommands: ['update'], ...failure })
    await expectOutage(open(urlOf(), upsert).write(parcel), /MongoDB at/)
  }
  await server.admin({ setUserWriteBlockMode: 1, global: true }, ROOT)
  const newer = parcelOf([rowsFor(upsert).put({ id: 1, version: 2 })])
  await expectOutage(open(urlOf(), upsert).write(newer), /blocked/)
  await server.admin({ setUserWriteBlockMode: 1, global: false }, ROOT)

  // The commit is made, though neither it nor the driver's second attempt is confirmed.
  const insert = targetOf({ method: 'insert' })
  const advancing = { ...parcel, advance: { track: TRACK, from: undefined, to: 'one' } }
  await fail({ failCommands: ['commitTransaction'], writeConcernError: { code: 91, errmsg: 'unknown' } }, 2)
  await expectOutage(open(urlOf(), insert).write(advancing), /MongoDB at/)
  await expectOutage(open(urlOf(), insert).write(advancing), /has moved/)
  expect(await open(urlOf(), insert).mark?.(TRACK)).toBe('one')
})
