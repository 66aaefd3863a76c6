// A store's state came from certain topics, and the project file may come to name others.

import { expect, test } from 'vitest'
import { removeTopics } from '../src/storage/kafka/testing/settings.ts'
import { ServerProject } from './support/server-project.ts'
import { parseLines, SHOP, Workspace } from './support/workspace.ts'

const VIEW = 'customer360'

async function loadedShop(): Promise<{ project: ServerProject; space: Workspace }> {
  const project = new ServerProject()
  const space = new Workspace({ 'millrace.yaml': SHOP + project.yaml() })
  await space.send('customers', [{ id: 1 }])
  expect(await space.run('run --until-idle')).toMatchObject({ status: 0, stderr: '' })
  return { project, space }
}

async function payloadsOf(space: Workspace): Promise<unknown[]> {
  return parseLines((await space.run(`read ${VIEW}`)).stdout).map(({ payload }) => payload)
}

test('a store refuses another prefix, and warns of a topic that was made again', async () => {
  const { project, space } = await loadedShop()
  space.write('other/millrace.yaml', SHOP + project.yaml({ topicPrefix: project.topicOf('other.') }))
  expect(await space.run('status -p other')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('other-topics'),
  })
  await removeTopics({ ...project.kafka, topicPrefix: project.topicOf('customers') })
  await space.send('customers', [{ id: 2 }])
  expect(await space.run('run --until-idle')).toMatchObject({
    stderr: expect.stringContaining('missed-messages'),
  })
})

test('a new output topic gets every document, and a new input topic takes the place of the old', async () => {
  const { project, space } = await loadedShop()
  const topics: Record<string, object> = { [VIEW]: { name: project.topicOf('new-output') } }
  space.write('millrace.yaml', SHOP + project.yaml({ topics }))
  await space.run('run --until-idle')
  expect(await payloadsOf(space)).toMatchObject([{ after: { id: 1 } }])
  topics.customers = { name: project.topicOf('new-input') }
  space.write('millrace.yaml', SHOP + project.yaml({ topics }))
  await space.send('customers', [{ id: 2 }])
  await space.run('run --until-idle')
  expect((await space.run(`dump ${VIEW}`)).stdout).toBe('{"id":2,"orders":[]}\n')
})
