import { expect, onTestFinished, test } from 'vitest'
import { keptPath, keptVersions, readPacked } from './files.js'
import { keptJson, keptSite } from './kept-site.ts'
import { order } from './records.js'
import { Servers, uniqueName } from './servers.js'

function serversWith(topicPrefix: string): Servers {
  const servers = new Servers(topicPrefix)
  onTestFinished(() => servers.close())
  return servers
}

function dumpOf(version: string): string {
  return readPacked(keptPath(version, 'cluster', 'mongodb.json')).toString()
}

test.each(keptVersions())('a worker goes on from what version %s has stored in MongoDB', async (version) => {
  const { topicPrefix, topics } = keptJson(version, 'cluster', 'kafka.json')
  const servers = serversWith(topicPrefix)
  const ids = await servers.remakeTopics(topics)
  expect(await servers.describeTopics()).toMatchObject(topics.map(({ ends }) => ({ ends })))
  await servers.restoreDatabase(dumpOf(version), (text) =>
    topics.reduce((sofar, { id }, at) => sofar.replaceAll(id, ids[at]), text),
  )
  const site = keptSite(version, 'cluster')
  site.env = servers.env
  const api = await site.serve()
  const replies = keptJson<object>(version, 'cluster', 'replies.json')
  expect(await api.getAll(Object.keys(replies))).toMatchObject(replies)

  await api.send('orders', order(13, 1, 100), { op: 'd', before: { id: 17 } })
  await api.send('orders', order(19, 2, 0.7, { liftsHolds: true }))
  expect((await api.get('views/people')).documents).toMatchObject([
    { latest: [12, 11], spending: { n: 3, spent: 0.6 } },
    { latest: [19], notes: 'long '.repeat(4000) },
  ])
  expect((await api.get('views/people?where={"latest":17}')).documents).toEqual([])
  await expect.poll(async () => (await api.stage('number')).counts.sent).toBe(6)
  expect(await api.post('errors/replay?all=true')).toMatchObject({ replayed: 1 })
  const { messages } = await api.get('streams/numbered/tail?key={"id":10}&last=1')
  expect(messages).toMatchObject([{ payload: { after: { nth: 7 } } }])
  expect((await api.get('errors')).errors).toEqual([])
  expect((await api.get('status')).stages.flatMap(({ warnings }) => warnings)).toEqual([])
})

test('a database with one newer table is refused, and stays as it is', async () => {
  const servers = serversWith(`${uniqueName()}.`)
  const newer = { _id: 'of a later release', format: 99 }
  await servers.database.collection('__millrace_tables').insertOne(newer)
  const before = await servers.dumpDatabase()
  const site = keptSite(keptVersions().at(-1), 'cluster')
  site.env = servers.env
  await expect(site.run('run --until-idle')).rejects.toThrow(
    /ended with 1:\n.* newer-data: this data has format 99, .* format \d+\.\s+Upgrade Millrace\.\n$/s,
  )
  expect(await servers.dumpDatabase()).toBe(before)
})
