import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { deleteGroupsV2 } from '@platformatic/kafka'
import { expect, onTestFinished, test } from 'vitest'
import { systemClock as clock } from '../../../model/clock.ts'
import type { Message } from '../../../model/message.ts'
import { Halted as Halt } from '../../../runtime/stage.ts'
import { START, WHOLE } from '../../log.ts'
import { embeddedHalf } from '../../paired/embedded-half.ts'
import { PairedStorage } from '../../paired/paired-storage.ts'
import { SMALL_PAGE_CACHE_BYTES } from '../../sqlite/database.ts'
import { openSqliteStorage } from '../../sqlite/sqlite-storage.ts'
import { message } from '../../testing/messages.ts'
import { uniqueName } from '../../testing/services.ts'
import { KafkaClient } from '../client.ts'
import { Group } from '../groups/group.ts'
import { newRig, numbered, openForTest } from '../testing/rig.ts'
import { committedOffsets } from './group-position.ts'
import { successorHalves } from './open.ts'
import type { Succession } from './settings.ts'

const LIMITS = { messagesMax: 100, bytesMax: 2 ** 20 }
const logger = { info() {}, warn() {}, error() {} }

/** Three messages to read, and replicas that say where they began, and end with a message in their outbox. */
async function newSite() {
  const group = uniqueName()
  const rig = await newRig(
    { partitions: 1, compression: 'none', topics: { in: { group } } },
    { messageBytesMax: 1 },
  )
  const folder = mkdtempSync(join(tmpdir(), 'millrace-'))
  const client = new KafkaClient(rig.settings)
  onTestFinished(async () => {
    client.close()
    rmSync(folder, { recursive: true })
    await rig.ask(deleteGroupsV2.api, [group]).catch(() => {})
  })
  await rig.prepare(['in', 'out'])
  await rig.append(numbered('in', 0, 3))

  async function work(
    replica: string,
    offsetReset: Succession['offsetReset'] = 'earliest',
    more: Message[] = [],
  ): Promise<unknown> {
    const store = embeddedHalf(await openSqliteStorage(join(folder, replica), clock, SMALL_PAGE_CACHE_BYTES))
    const succession = { input: 'in', offsetReset, placements: new Map() }
    const settings = { ...rig.settings, succession }
    const log = await openForTest(settings)
    const halves = await successorHalves({ log, store, settings, succession, Halt, clock, logger })
    const storage = new PairedStorage(halves)
    try {
      const job = { name: 'job', reads: ['in'], shardCount: 1, fingerprint: 'a', onAssigned() {} }
      const membership = halves.cluster.join(job)
      await expect.poll(() => membership.confirm(0)).toBe(true)
      const owner = await storage.claim('job', 0)
      await owner.recover()
      const reader = await storage.log.openReader({ streams: ['in'], from: START, shard: WHOLE, wake() {} })
      const begun = log.log.locate('in', reader.position).offsets.get(0)
      await owner.commit({ writes: [], messages: [message('out', 1, replica), ...more] })
      membership.report(await log.log.end(['in']))
      const committed = () => committedOffsets(new Group(client, group), `${settings.topicPrefix}in`, [0])
      const [signature] = await (await store.store.table({ name: 'runtime' })).get(['signature'])
      await expect.poll(committed).toMatchObject([{ offset: 3, metadata: signature.value }])
      return begun
    } finally {
      await storage.close()
    }
  }
  const written = async () =>
    (await rig.log.read(['out'], START, LIMITS))?.messages.map(({ payload }) => JSON.parse(payload))
  return { work, written }
}

test("a store goes by its own position and outbox only while the group's offsets are its own", async () => {
  const { work, written } = await newSite()
  // Each replica claims to have stored the start, and commits the end.
  expect([await work('a'), await work('a'), await work('b'), await work('a')]).toEqual([0, 0, 3, 3])
  await expect.poll(written).toEqual(['a', 'a', 'a', 'b', 'a'])
})

test('of a batch that the topic refuses in part nothing is written, and it is made anew', async () => {
  const { work, written } = await newSite()
  await work('a')
  const refusal = await work('a', 'earliest', [message('out', 2, 'x'.repeat(2 ** 21))]).catch(
    (error) => error,
  )
  expect(refusal).toBeInstanceOf(Halt)
  expect(refusal.message).toMatch(/^output-refused: .*2.*max\.message\.bytes/)
  // It begins at the group's offset, and not at the start that it has stored.
  expect(await work('a')).toBe(3)
  await expect.poll(written).toEqual(['a', 'a', 'a'])
})

test('without an offset, "error" begins nowhere and "latest" at the end', async () => {
  const { work } = await newSite()
  await expect(work('a', 'error')).rejects.toThrow('has no offset within partition 0')
  expect(await work('a', 'latest')).toBe(3)
})
