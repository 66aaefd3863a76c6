import { randomBytes } from 'node:crypto'
import { createPartitionsV3, createTopicsV7, deleteRecordsV2, describeConfigsV4 } from '@platformatic/kafka'
import { expect, test } from 'vitest'
import type { Retention } from '../../model/stream.ts'
import { START } from '../log.ts'
import { follow } from '../testing/follower.ts'
import { byKey, message, ROOMY, readAll, versions } from '../testing/messages.ts'
import { uniqueName } from '../testing/services.ts'
import { offsetsOf } from './position.ts'
import { intercept, NO_ANSWER_ERROR, newRig, numbered, openForTest, type Rig } from './testing/rig.ts'
import { removeTopics } from './testing/settings.ts'

const DAY_MS = 86_400_000
const TOPIC = 2

async function configsOf({ ask, settings }: Rig, stream: string): Promise<Record<string, unknown>> {
  const resource = {
    resourceType: TOPIC,
    resourceName: settings.topicPrefix + stream,
    configurationKeys: null,
  } as const
  const { results } = await ask(describeConfigsV4.api, [resource], false, false)
  return Object.fromEntries(results.flatMap(({ configs }) => configs.map(({ name, value }) => [name, value])))
}

test("new topics follow their streams' retention, also when two processes make them at once", async () => {
  const retentions: Record<string, Retention> = {
    view: { keepMs: DAY_MS, compact: true },
    clicks: { keepMs: 30 * DAY_MS, compact: false },
  }
  const options = { retentionOf: (stream: string) => retentions[stream] }
  const rig = await newRig({ partitions: 3 }, options)
  const other = await openForTest(rig.settings, options)
  await Promise.all([rig, other].map((log) => log.prepare(['view', 'clicks', 'all'])))
  expect(await rig.partitions('view')).toBe(3)
  expect(await configsOf(rig, 'view')).toMatchObject({
    'cleanup.policy': 'compact',
    'min.compaction.lag.ms': `${DAY_MS}`,
    'max.message.bytes': `${17 * 2 ** 20}`,
  })
  expect(await configsOf(rig, 'clicks')).toMatchObject({
    'cleanup.policy': 'delete',
    'retention.ms': `${30 * DAY_MS}`,
  })
  expect(await configsOf(rig, 'all')).toMatchObject({ 'retention.ms': '-1', 'retention.bytes': '-1' })
})

test('without createTopics, the missing topics are named and none is made', async () => {
  const rig = await newRig()
  await rig.prepare(['there'])
  const strict = await openForTest({ ...rig.settings, createTopics: false })
  const prefix = rig.settings.topicPrefix
  await expect(strict.prepare(['a', 'there', 'b'])).rejects.toThrow(
    new RegExp(`"${prefix}a".*"${prefix}b"`, 's'),
  )
  const [missing, fine] = [strict.append([message('a', 1)]), strict.append([message('there', 1)])]
  await expect(missing).rejects.toThrow(`missing-topic: the topic "${prefix}a"`)
  expect(await fine).toEqual([])
  expect(await strict.log.end(['a', 'b'])).toBe(START)
})

test('a topic that cannot be made says why', async () => {
  const rig = await newRig({ replicas: 99 })
  await expect(rig.prepare(['a'])).rejects.toThrow(/make the topic "test\w+\.a".*INVALID_REPLICATION_FACTOR/)
})

test('streams that share a topic each read all of it', async () => {
  const topicPrefix = `${uniqueName()}.`
  const shared = { name: `${topicPrefix}shared` }
  const rig = await newRig({ topicPrefix, topics: { a: shared, b: shared } })
  await rig.append([message('a', 1, 0), message('b', 1, 1), message('a', 1, 2)])
  const both = byKey([...versions('a', 3), ...versions('b', 3)])
  expect(byKey(await readAll(rig.log, ['a', 'b']))).toEqual(both)
  expect(byKey(await (await follow(rig.log, ['a', 'b'])).take(6))).toEqual(both)
  expect(Object.fromEntries(await rig.log.totals())).toEqual({ a: 3, b: 3 })
})

test('a topic with a small limit takes every message that fits by itself', async () => {
  const rig = await newRig()
  const configs = [{ name: 'max.message.bytes', value: '5000' }]
  const name = `${rig.settings.topicPrefix}a`
  await rig.ask(
    createTopicsV7.api,
    [{ name, numPartitions: 1, replicationFactor: -1, assignments: [], configs }],
    10_000,
    false,
  )
  const sent = Array.from({ length: 40 }, (_, id) =>
    message('a', id, randomBytes(id === 17 ? 6000 : 900).toString('base64')),
  )
  expect((await rig.append(sent)).map(({ message }) => message)).toEqual([sent[17]])
  expect(await readAll(rig.log, ['a'])).toEqual(sent.toSpliced(17, 1))
})

test('a reader notices added partitions', async () => {
  const rig = await newRig({ partitions: 1 })
  await rig.prepare(['a'])
  const { reader, take } = await follow(rig.log, ['a'], START, { index: 1, count: 2 })
  expect(reader.position).toBe(START)
  await rig.ask(
    createPartitionsV3.api,
    [{ name: `${rig.settings.topicPrefix}a`, count: 4, assignments: null }],
    10_000,
    false,
  )
  await expect.poll(() => rig.partitions('a')).toBe(4)
  await rig.append(numbered('a', 0, 10))
  const own = offsetsOf(await rig.log.end(['a'])).filter(({ partition }) => partition % 2 === 1)
  expect(await take(own.reduce((sum, { offset }) => sum + offset, 0))).not.toEqual([])
  expect(offsetsOf(reader.position)).toEqual(own)
})

test('a topic that is made again is read from its start', async () => {
  const rig = await newRig()
  await rig.append(numbered('a', 0, 10))
  const { reader, take } = await follow(rig.log, ['a'])
  await take(10)
  const old = reader.position
  await removeTopics(rig.settings)
  await expect.poll(() => rig.log.end(['a'])).toBe(START)
  const later = numbered('a', 100, 30)
  await rig.append(later)
  expect(byKey(await take(30))).toEqual(byKey(later))
  expect(byKey(await readAll(rig.log, ['a'], old))).toEqual(byKey(later))
  expect(rig.log.distance('a', old, await rig.log.end(['a']))).toBe(30)
})

test('what retention dropped is skipped and told, also under a reader that is behind', async () => {
  const { log, append, ask, settings } = await newRig({ partitions: 1 })
  const dropBefore = (offset: bigint): Promise<unknown> =>
    ask(
      deleteRecordsV2.api,
      [{ name: `${settings.topicPrefix}a`, partitions: [{ partitionIndex: 0, offset }] }],
      10_000,
    )
  const sent = Array.from({ length: 12 }, (_, id) =>
    message('a', id, randomBytes(500_000).toString('base64')),
  )
  await append(sent)
  const behind = await follow(log, ['a'])
  expect(behind.reader.missed).toEqual([])
  await dropBefore(10n)

  expect(log.distance('a', START, await log.end(['a']))).toBe(2)
  expect(log.distance('a', START, await log.skipDropped(START, ['a']))).toBe(10)
  expect(await readAll(log, ['a'])).toEqual(sent.slice(10))
  expect((await follow(log, ['a'])).reader.missed).toEqual(['a'])
  expect((await follow(log, ['a'], await log.end(['a']))).reader.missed).toEqual([])
  let count = 0
  while (offsetsOf(behind.reader.position)[0]?.offset !== 12) count += (await behind.take(1)).length
  expect([count < 12, behind.reader.missed]).toEqual([true, ['a']])
})

test('a reader tells of an outage, and goes on after it', async () => {
  const rig = await newRig()
  await rig.append(numbered('a', 0, 10))
  const { reader, take, until } = await follow(rig.log, ['a'])
  await take(10)
  let isDown = true
  intercept((_, send) => (isDown ? Promise.reject(NO_ANSWER_ERROR) : send()))
  expect(await until(() => reader.next(ROOMY).catch((error) => error))).toBe(NO_ANSWER_ERROR)
  isDown = false
  await until(() =>
    reader.next(ROOMY).then(
      () => true,
      () => false,
    ),
  )
  await rig.append(numbered('a', 10, 10))
  expect(byKey(await take(10))).toEqual(byKey(numbered('a', 10, 10)))
})
