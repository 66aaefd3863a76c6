// A reset that the driver first meets as it writes comes out as an error of Node's, and not as one of its own.

import { expect, onTestFinished, test } from 'vitest'
import { commitTransaction } from '../../src/connections/mongodb/commit.ts'
import { isPassing } from '../../src/connections/mongodb/errors.ts'
import { Connection } from '../../src/storage/mongodb/connection.ts'
import { removeDatabase } from '../../src/storage/mongodb/testing/database.ts'
import { services, uniqueName } from '../../src/storage/testing/services.ts'
import { Link } from './rig/link.ts'

test('a query and a commit outlast a connection that was reset just before them', async () => {
  const settings = { type: 'mongodb', url: services().MONGODB_URL as string, database: uniqueName() } as const
  onTestFinished(() => removeDatabase(settings))
  const link = await Link.open(Number(new URL(settings.url).port))
  const connection = await Connection.open({
    ...settings,
    url: `mongodb://127.0.0.1:${link.port}/?directConnection=true`,
  })
  onTestFinished(() => connection.close())
  await connection.change({ insert: 'things', documents: [{ _id: 1 }] })

  link.reset()
  expect((await connection.read({ find: 'things' })).items).toEqual([{ _id: 1 }])

  const session = connection.client.startSession()
  session.startTransaction({ writeConcern: { w: 'majority' } })
  await connection.command({ insert: 'things', documents: [{ _id: 2 }] }, { session })
  link.reset()
  const commit = (): Promise<void> =>
    commitTransaction(session).catch((error) => (isPassing(error) ? commit() : Promise.reject(error)))
  await commit()
  connection.noteWrite(session.operationTime)
  expect((await connection.read({ find: 'things' })).items).toEqual([{ _id: 1 }, { _id: 2 }])
})
