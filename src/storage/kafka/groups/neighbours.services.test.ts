// What other programs see of a group, and what happens when they are in it.

import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import { Consumer, consumerGroupHeartbeatV0 } from '@platformatic/kafka'
import { expect, onTestFinished, test } from 'vitest'
import { services } from '../../testing/services.ts'
import { retrying } from '../client.ts'
import { ALL, JOB, Site } from './testing/site.ts'

async function siteWithTopic() {
  const site = new Site()
  await site.createTopic()
  return site
}

/** Joins with the driver's own consumer, and gives the way to leave. */
async function classicReader(site, group) {
  const consumer = new Consumer({
    clientId: 'foreign',
    bootstrapBrokers: site.brokers.split(','),
    groupId: site.prefix + group,
  })
  onTestFinished(() => consumer.close(true))
  consumer.topics.track(`${site.prefix}in`)
  await consumer.joinGroup({})
  return () => consumer.close(true)
}

/** Joins by the protocol of Kafka 4, in which the broker hands out the partitions. */
async function modernReader(site, name) {
  const group = site.group(name)
  const beat = (memberId, epoch) =>
    group.send(
      consumerGroupHeartbeatV0.api,
      group.name,
      memberId,
      epoch,
      null,
      null,
      60_000,
      [`${site.prefix}in`],
      null,
      null,
      [],
    )
  const { memberId } = await retrying(10_000, () => beat('', 0))
  return () => beat(memberId, -1)
}

test("Kafka's own tool shows each partition's offset, lag and worker", async () => {
  const site = await siteWithTopic()
  const a = await site.joined({ settings: { clientId: 'a' } })
  const b = await site.joined({ settings: { clientId: 'b' } })
  await expect.poll(() => a.shards).toEqual([0, 1])
  // The topic is empty, so the lag is the offset's negative.
  for (const { member } of [a, b]) member.report(site.position({ 0: 10, 1: 11, 2: 12, 3: 13 }))
  await expect.poll(() => site.offsets()).toEqual({ 0: 10, 1: 11, 2: 12, 3: 13 })

  const { KAFKA_JAVA, KAFKA_CLASSPATH } = services()
  const { stdout } = await promisify(execFile)(KAFKA_JAVA, [
    ...['-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC', '-cp', KAFKA_CLASSPATH],
    'org.apache.kafka.tools.consumer.group.ConsumerGroupCommand',
    ...['--bootstrap-server', site.brokers, '--timeout', '60000', '--describe', '--group', site.group().name],
  ])
  const rows = stdout
    .split('\n')
    .filter((line) => line.startsWith(site.prefix))
    .map((line) => line.trim().split(/ +/))
    .map(([, , partition, offset, , lag, ...rest]) => [partition, offset, lag, rest.at(-1)].join(' '))
  expect(rows.sort()).toEqual(['0 10 -10 a', '1 11 -11 a', '2 12 -12 b', '3 13 -13 b'])
})

test('reports wait for their interval, and the last ones reach both groups on leaving', async () => {
  const site = await siteWithTopic()
  const topics = { in: { group: `${site.prefix}named` } }
  const { member } = await site.joined({ settings: { topics, commitInterval: '1h' } })
  member.report(site.position({ 0: 1, 1: 2 }))
  member.report(site.position({ 0: 5 }))
  await member.confirm(0)
  expect(await site.offsets()).toEqual({})
  await member.leave()
  await expect.poll(() => site.offsets()).toEqual({ 0: 5, 1: 2 })
  await expect.poll(() => site.offsets('named')).toEqual({ 0: 5, 1: 2 })
})

test('offsets are committed before a shard moves, and not by its old owner afterwards', async () => {
  const site = await siteWithTopic()
  const a = await site.joined({ settings: { commitInterval: '1h' } })
  a.member.report(site.position({ 0: 1, 3: 1 }))
  await site.joined()
  await expect.poll(() => a.shards).toEqual([0, 1])
  a.member.report(site.position({ 0: 2, 3: 2 }))
  await a.member.leave()
  await expect.poll(() => site.offsets()).toEqual({ 0: 2, 3: 1 })
})

test('a stream with a connection of its own shows in the same group, and a bad position harms nothing', async () => {
  const site = await siteWithTopic()
  const connection = { brokers: site.brokers.split(','), clientId: 'other' }
  const { member, warnings } = await site.joined({ settings: { topics: { in: { connection } } } })
  member.report('not a position')
  member.report(site.position({ 2: 7 }))
  await expect.poll(() => site.offsets()).toEqual({ 2: 7 })
  expect(warnings).toContainEqual(expect.stringContaining('was not made by a Kafka log'))
})

test.for([
  ['classic', classicReader],
  ['modern', modernReader],
])('a reader of the %s protocol in the group is named until it goes', async ([, join]) => {
  const site = await siteWithTopic()
  const stop = await join(site, JOB.name)
  const worker = site.start()
  await expect
    .poll(() => worker.member.failure)
    .toContain(
      `another program, such as Farm Data or a Stream Processor, is reading in the consumer group "${site.prefix}view"`,
    )
  expect(worker.history).toEqual([])
  expect(await worker.cluster.working(JOB)).not.toBeTypeOf('string')
  await stop()
  await expect.poll(() => worker.shards).toEqual(ALL)
  expect(worker.member.failure).toBeUndefined()
})

test("a reader in a stream's group is warned of, and keeps its offsets until it goes", async () => {
  const site = await siteWithTopic()
  const stop = await classicReader(site, 'named')
  const topics = { in: { group: `${site.prefix}named` } }
  const { member, warnings } = await site.joined({ settings: { topics, commitInterval: '50ms' } })
  member.report(site.position({ 0: 3 }))
  await expect.poll(() => warnings).toContainEqual(expect.stringMatching(/named" does not show .* Farm Data/))
  await expect.poll(() => site.offsets()).toEqual({ 0: 3 })
  expect(await site.offsets('named')).toEqual({})
  await stop()
  await expect.poll(() => site.offsets('named')).toEqual({ 0: 3 })
})
