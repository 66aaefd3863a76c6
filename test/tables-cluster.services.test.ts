// Which worker holds the integration tables, on Kafka and MongoDB.

import { renameSync } from 'node:fs'
import { expect, test } from 'vitest'
import { get } from './support/http.ts'
import { connectClient } from './support/mqtt.ts'
import { ServerProject } from './support/server-project.ts'
import { startWorker } from './support/workers.ts'
import { parseLines, Workspace } from './support/workspace.ts'

const PROJECT = `
mqtt: { port: 0 }
tables:
  readings: { topics: ["plant/{machine}"], to: readings, key: machine }
`

test('the first worker keeps the tables, until the project names another', { timeout: 120_000 }, async () => {
  const servers = new ServerProject()
  const space = new Workspace({ 'millrace.yaml': PROJECT + servers.yaml() })
  const forwarded = async (): Promise<unknown[]> =>
    parseLines((await space.run('read readings')).stdout).map(({ payload }) => payload.after.source_payload)

  const holder = await startWorker(space, '--data one')
  const other = await startWorker(space, '--data two')
  const client = await connectClient(await holder.server.printed(/mqtt:\S+(?=\n)/))
  await client.publishAsync('plant/m1', 'first', { qos: 1 })
  await expect.poll(forwarded).toEqual(['first'])
  expect(other.server.stdout).not.toContain('mqtt:')
  expect(await get(`${other.url}/v1/tables`)).toMatchObject({
    status: 409,
    json: { error: 'tables-elsewhere' },
  })
  await Promise.all([holder.server.stop(), other.server.stop()])

  // The claim goes with the folder.
  renameSync(space.path('one'), space.path('moved'))
  expect(await space.run('--data moved tables insert readings second --topic plant/m1')).toMatchObject({
    status: 0,
  })

  space.write('millrace.yaml', PROJECT + servers.yaml({}, { ...servers.mongodb, tablesWorker: 'edge' }))
  const [unnamed, named] = await Promise.all([
    space.run('--data moved tables'),
    space.run('--data moved run --until-idle', { env: { MILLRACE_WORKER: 'edge' } }),
    space.run('--data two run --until-idle').then((idle) => expect(idle).toMatchObject({ status: 0 })),
  ])
  expect([unnamed.stderr, named.status]).toEqual([expect.stringContaining('MILLRACE_WORKER=edge'), 0])
  expect(await forwarded()).toEqual(['first', 'second'])
})
