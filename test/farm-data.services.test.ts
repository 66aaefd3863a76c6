// `run -c` on the example's Farm Data file, between clients that share no code with Millrace.

import { type Db, type Document, MongoClient } from 'mongodb'
import { expect, onTestFinished, test } from 'vitest'
import { BROKERS, exampleWith, STATE } from '../src/compat/farm-data/testing/config-files.ts'
import { type ConsoleRecord, consoleConsume, consoleProduce } from '../src/storage/kafka/testing/console.ts'
import { get, post } from './support/http.ts'
import { ServerProject } from './support/server-project.ts'
import { expectSharing, startWorker } from './support/workers.ts'
import { ndjson, Workspace } from './support/workspace.ts'

const ID = 'library_loans'
const TOPICS = { members: 2, loans: 3, books: 1, updates: 2, out: 1 }

const ADA = { id: 1, name: 'Ada Ødegård' }
const BEN = { id: 2, name: 'Ben' }
const BOOK = { isbn: '978-1', copy: 2, title: 'Tides' }
const LOAN = { id: 10, memberId: 1, isbn: '978-1', copy: 2 }
const LOST_LOAN = { id: 11, memberId: 1, isbn: '978-1', copy: 3 }
const ADAS_DOCUMENT = {
  ...ADA,
  loans: [
    { ...LOAN, books: [BOOK] },
    { ...LOST_LOAN, books: [] },
  ],
}

test('names the topics that are missing, and makes none', async () => {
  const { project, space } = openLibrary('read-delete')
  await project.makeTopics({ members: 1, books: 1, updates: 1 })
  const { status, stdout, stderr } = await space.run('run -c farm --port 0')
  expect([status, stdout]).toEqual([1, ''])
  expect(stderr.match(/(?<=missing-topic: the topic ")[^"]+/g)?.sort()).toEqual(
    ['loans', 'out'].map((name) => project.topicOf(name)),
  )
  expect(await project.streams()).toEqual(['books', 'members', 'updates'])
})

test("reads what Kafka's console producer writes, and its console consumer reads the documents", async () => {
  const { project, space } = openLibrary('read-delete')
  await project.makeTopics(TOPICS)
  const produce = (name: string, records: ConsoleRecord[]): Promise<void> =>
    consoleProduce({ topic: project.topicOf(name) }, records)
  const wrapped = (payload: object): string => JSON.stringify({ schema: { type: 'struct' }, payload })
  const spaced = (value: object): string => JSON.stringify(value, null, 2).replaceAll('\n', ' ')
  await Promise.all([
    produce('members', [
      { key: spaced({ id: 1 }), payload: spaced(created(ADA)) },
      { key: '{"id":1}', payload: null },
      { key: '{"id":1}', payload: '' },
      { key: '{"id":2}', payload: 'Ben, not JSON' },
      { key: '{"id":2}', payload: JSON.stringify({ ...created(BEN), op: 'r' }) },
    ]),
    produce('loans', [
      { key: wrapped({ id: 10 }), payload: wrapped({ ...created(LOAN), source: { table: 'loans' } }) },
      { key: '{"id":11}', payload: JSON.stringify(created(LOST_LOAN)) },
    ]),
    produce('books', [{ key: '{"isbn":"978-1","copy":2}', payload: JSON.stringify(created(BOOK)) }]),
  ])
  const url = await serve(space)
  const removal = { key: { id: 2 }, payload: { op: 'd', before: BEN, after: null } }
  expect((await space.run(`dump ${ID} -c farm`)).status).toBe(0)
  await post(`${url}/v1/streams/members?wait=true`, ndjson([removal]))

  const records = await emitted(project, url)
  const ofKey = (key: string): unknown[] =>
    records.flatMap((each) => (each.key === key ? [each.payload] : []))
  expect(new Set(records.map(({ key }) => key))).toEqual(new Set(['{"id":1}', '{"id":2}']))
  expect(ofKey('{"id":1}').at(-1)).toBe(JSON.stringify({ op: 'r', before: null, after: ADAS_DOCUMENT }))
  expect(ofKey('{"id":2}')).toEqual([
    '{"op":"r","before":null,"after":{"id":2,"name":"Ben","loans":[]}}',
    '{"op":"d","before":{"id":2,"name":"Ben","loans":[]},"after":null}',
    null,
  ])
  expect((await get(`${url}/v1/errors`)).json.errors).toMatchObject([
    { stage: ID, group: 'Discard only', message: expect.stringContaining('Ben, not JSON') },
  ])
  expect(await project.streams()).toEqual(Object.keys(TOPICS).sort())
})

test('in key-only mode, a MongoDB client follows an emitted key to the whole document', async () => {
  const { project, space } = openLibrary('key-only')
  await project.makeTopics(TOPICS)
  const url = await serve(space)
  const send = async (node: string, key: object, payload: object): Promise<void> => {
    const reply = await post(`${url}/v1/streams/${node}?wait=true`, ndjson([{ key, payload }]))
    expect(reply.json).toEqual({ accepted: 1, rejected: [] })
  }
  await send('loans', { id: 11 }, created(LOST_LOAN))
  await send('members', { id: 1 }, created(ADA))
  await send('loans', { id: 10 }, created(LOAN))
  await send('books', { isbn: '978-1', copy: 2 }, created(BOOK))

  const records = await emitted(project, url)
  const announcement = { key: '{"id":1}', payload: '{"op":"r","before":null,"after":null}' }
  expect(records).toMatchObject([announcement, announcement, announcement])
  const client = new MongoClient(project.mongodb.url)
  onTestFinished(() => client.close())
  const [database, key] = [client.db(project.mongodb.database), JSON.parse(records[2]?.key as string)]
  expect(await follow(database, 'members', key)).toEqual(ADAS_DOCUMENT)

  await send('loans', { id: 10 }, { op: 'd', before: LOAN, after: null })
  expect(await follow(database, 'members', key)).toEqual({ ...ADA, loans: [{ ...LOST_LOAN, books: [] }] })
})

function openLibrary(mode: string): { project: ServerProject; space: Workspace } {
  const project = new ServerProject()
  const group = project.topicOf('group')
  const consumers = ['members', 'loans', 'books'].flatMap((node) => [
    [`consumers/config/${node}/topic`, project.topicOf(node)],
    [`consumers/config/${node}/group.id`, group],
  ])
  const file = exampleWith({
    ...Object.fromEntries(consumers),
    [`${BROKERS}/bootstrap.servers`]: project.kafka.brokers.join(),
    [STATE]: { url: project.mongodb.url, database: project.mongodb.database },
    'producer/config/topic': project.topicOf('out'),
    'processor/mode': mode,
    'processor/internalUpdates/config/topic': project.topicOf('updates'),
    'processor/internalUpdates/config/consumer/group.id': group,
  })
  return { project, space: new Workspace({ 'farm/farm-data.json': file }) }
}

async function serve(space: Workspace): Promise<string> {
  const { server, url } = await startWorker(space, '-c farm')
  await expectSharing([server], Math.max(...Object.values(TOPICS)))
  return url
}

function created(after: object): object {
  return { op: 'c', before: null, after }
}

/** The output topic, as the console consumer sees it. The count spares it a wait for silence. */
async function emitted(project: ServerProject, url: string): Promise<ConsoleRecord[]> {
  const { messages } = (await get(`${url}/v1/streams/${ID}`)).json
  return consoleConsume({ topic: project.topicOf('out'), count: messages.length })
}

async function follow(database: Db, node: string, key: Document): Promise<Document> {
  const found = await database.collection(`__sink_${ID}_${node}`).findOne({ __pk: key })
  if (!found) throw new Error(`${node} has no ${JSON.stringify(key)}`)
  const document = { ...found.value }
  for (const [child, links] of Object.entries<Document[]>(found.dependency ?? {}))
    document[child] = await Promise.all(links.map(({ __pk }) => follow(database, child, __pk)))
  return document
}
