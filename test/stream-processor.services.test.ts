// `run -c` on a Stream Processor's folder, between clients that share no code for records with Millrace.

import { crc32 } from 'node:zlib'
import { Admin, Consumer, Producer } from '@platformatic/kafka'
import { expect, onTestFinished, test, vi } from 'vitest'
import { SCRIPT } from '../src/compat/stream-processor/config/processor.ts'
import { configWith } from '../src/compat/stream-processor/testing/folder.ts'
import { get } from './support/http.ts'
import { sendOnce } from './support/send-once.js'
import { ServerProject } from './support/server-project.ts'
import { startWorker } from './support/workers.ts'
import { parseLines, Workspace } from './support/workspace.ts'

const COUNTING = `
export default async function count({ key, payload }, caches) {
  if (payload === null) return [{ key, payload }]
  if (payload.poison) throw new Error('poisoned')
  const counts = caches('counts')
  const known = await counts.get('all')
  const nth = (known?.value.nth ?? 0) + 1
  await (known ? counts.update('all', { nth }, known.v) : counts.set('all', { nth }))
  return [{ key, payload: { id: payload.id, nth } }]
}`

/** Bytes are spelt in Latin-1. */
interface Record {
  readonly key: string | null
  readonly value: string | null
  readonly headers?: object
  readonly partition?: number
}

test("takes a Stream Processor's place in its group, and hands it on without loss or repeat", async () => {
  const project = new ServerProject()
  const topics = new Topics(project)
  const file = (processor: object): string =>
    configWith({
      'connections/main/config/bootstrap.servers': project.kafka.brokers.join(),
      'connections/state': { type: 'mongodb', config: { ...project.mongodb, type: undefined } },
      'consumer/topic': project.topicOf('in'),
      'consumer/commitIntervalMs': 20,
      'consumer/config': {
        'group.id': topics.group,
        'auto.offset.reset': 'latest',
        'session.timeout.ms': '30000',
      },
      'producer/topic': project.topicOf('out'),
      caches: { counts: { type: 'mongodb', connectionName: 'state', collection: 'counts' } },
      processor: { type: 'javascript', ...processor },
    })
  const dlq = { type: 'kafka', connectionName: 'main', topic: project.topicOf('dlq') }
  const space = new Workspace({ 'sp/config.json': file({ onError: 'dlq', dlq }), [`sp/${SCRIPT}`]: COUNTING })
  const row = (id: number, key: string | null = `key ${id}`): Record => ({ key, value: `{"id":${id}}` })
  const junk = { key: null, value: '\xff\xfe', headers: { trace: '\x80' } }
  const poison = { key: '{"id": 9}', value: '{"poison":true}' }

  // The predecessor has read one message of partition 0, and has no offset for partition 1.
  await project.makeTopics({ in: 2, out: 5, dlq: 1 })
  await topics.produce([row(-1), { ...row(-2), partition: 1 }])
  await topics.setOffset(1)
  await topics.produce([row(1), row(2, null), row(3, '\xc3\x28'), row(4, ''), junk, poison])
  await topics.produce([{ key: 'key 1', value: null }])
  const first = await startWorker(space, '-c sp --data first')
  await expect.poll(() => topics.offsets()).toEqual([8, 1])
  const metrics = (await get(`${first.url}/-/metrics`)).text
  const labels = `topic="${project.topicOf('in')}",partition="0"`
  expect(metrics).toContain(`sp_processed_messages{${labels},result="ok"} 5\n`)
  expect(metrics).toContain(`sp_processed_messages{${labels},result="err"} 2\n`)
  expect(metrics).toContain(`kafka_consumer_group_lag{${labels}} 0\n`)

  // A second replica stands by until the first ends.
  const second = await startWorker(space, '-c sp --data second')
  await expect.poll(() => second.server.stderr).toContain('"shards":[]')
  await topics.produce([row(5)])
  await expect.poll(() => topics.offsets()).toEqual([9, 1])
  expect((await get(`${second.url}/-/metrics`)).text).not.toContain('kafka_consumer_group_lag{')
  expect((await first.server.stop()).status).toBe(0)
  await topics.produce([row(6)])
  await expect.poll(() => topics.offsets()).toEqual([10, 1])
  await second.server.stop()

  // The first goes on where the second ended, and with failFast ends at a message that fails.
  space.write('sp/config.json', file({}))
  await topics.produce([row(7), poison, row(8)])
  expect(await space.run('run -c sp --data first --port 0')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/index\.js:4:\d+: Error: poisoned/),
  })
  await expect.poll(() => topics.offsets()).toEqual([11, 1])

  // An offset that is set by hand holds, be it ahead of the stored position or behind it.
  for (const _ of ['ahead', 'behind']) {
    await topics.setOffset(12)
    expect((await space.run('run -c sp --data first --until-idle')).status).toBe(0)
  }

  const keys = ['key 1', null, '\xc3\x28', '', 'key 5', 'key 6', 'key 7', 'key 8']
  const counted = keys.map((key, at) => ({ key, value: `{"id":${at + 1},"nth":${at + 1}}` }))
  const expected = [
    ...counted,
    { key: 'key 8', value: '{"id":8,"nth":9}' },
    { key: 'key 1', value: null },
  ].map(({ key, value }) => ({
    key,
    value,
    headers: {},
    partition: key ? crc32(Buffer.from(key, 'latin1')) % 5 : expect.any(Number),
  }))
  const [output, dead] = await Promise.all([topics.consume('out', 10), topics.consume('dlq', 2)])
  expect(output).toEqual(expect.arrayContaining(expected))
  expect(dead).toMatchObject([junk, poison])
  expect(parseLines((await space.run('read output -c sp --data first')).stdout)).toHaveLength(10)
})

class Topics {
  readonly group: string
  readonly #project: ServerProject
  readonly #reach: { clientId: string; bootstrapBrokers: string[] }
  readonly #admin: Admin
  readonly #producer: Producer

  constructor(project: ServerProject) {
    this.group = project.topicOf('group')
    this.#project = project
    this.#reach = { clientId: 'test', bootstrapBrokers: [...project.kafka.brokers] }
    this.#admin = new Admin(this.#reach)
    this.#producer = new Producer(this.#reach)
    onTestFinished(async () => {
      await this.#admin.deleteGroups({ groups: [this.group] }).catch(() => {})
      await Promise.all([this.#admin.close(), this.#producer.close()])
    })
  }

  async produce(records: readonly Record[]): Promise<void> {
    const bytes = (text: string | null) => (text === null ? undefined : Buffer.from(text, 'latin1'))
    const messages = records.map(({ key, value, headers = {}, partition = 0 }) => ({
      topic: this.#project.topicOf('in'),
      partition,
      key: bytes(key),
      value: bytes(value),
      headers: new Map(Object.entries(headers).map(([name, text]) => [bytes(name), bytes(text)])),
    }))
    await sendOnce(this.#producer, messages)
  }

  /** Of partition 0, as Kafka's own tool would. */
  async setOffset(offset: number): Promise<void> {
    const partitionOffsets = [{ partition: 0, offset: BigInt(offset) }]
    const topics = [{ name: this.#project.topicOf('in'), partitionOffsets }]
    const alter = () => this.#admin.alterConsumerGroupOffsets({ groupId: this.group, topics })
    // It is refused until the last member's leaving has arrived.
    await vi.waitFor(alter, { timeout: 60_000 })
  }

  async offsets(): Promise<number[]> {
    const topics = [{ name: this.#project.topicOf('in'), partitionIndexes: [0, 1] }]
    const [group] = await this.#admin.listConsumerGroupOffsets({ groups: [{ groupId: this.group, topics }] })
    return group.topics[0].partitions.map(({ committedOffset }) => Number(committedOffset))
  }

  async consume(stream: string, count: number): Promise<Record[]> {
    const consumer = new Consumer({ ...this.#reach, groupId: `${this.group}.${stream}`, maxWaitTime: 100 })
    const text = (bytes?: Buffer | null) => bytes?.toString('latin1') ?? null
    const records: Record[] = []
    try {
      const topics = [this.#project.topicOf(stream)]
      for await (const each of await consumer.consume({ topics, mode: 'earliest', autocommit: false })) {
        const headers = Object.fromEntries([...each.headers].map((pair) => pair.map(text)))
        const { key, value, partition } = each
        if (records.push({ key: text(key), value: text(value), headers, partition }) === count) break
      }
      return records
    } finally {
      await consumer.close(true)
    }
  }
}
