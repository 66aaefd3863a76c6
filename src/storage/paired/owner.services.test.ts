import { describe, expect, onTestFinished, test } from 'vitest'
import type { Message } from '../../model/message.ts'
import { Fenced, MessagesRefused } from '../storage.ts'
import { message, readAll } from '../testing/messages.ts'
import { ServerSite, type SiteOptions, STORES, type StoreType } from '../testing/server-site.ts'
import { type Moment, Tripwire } from '../testing/tripwire.ts'
import { PairedStorage } from './paired-storage.ts'

function setUp(type: StoreType, options?: SiteOptions) {
  const site = new ServerSite(type, options)
  const opened: PairedStorage[] = []
  onTestFinished(async () => {
    await Promise.all(opened.map((storage) => storage.close()))
    await site.remove()
  })
  /** A new process, which takes the shard over. */
  return async () => {
    const tripwire = new Tripwire(await site.halves())
    const storage = new PairedStorage(tripwire.halves)
    opened.push(storage)
    const table = await storage.store.table({ name: 'state' })
    const owner = await storage.claim('stage', 0)
    const refusals = await owner.recover()
    const put = (sent: Message) => ({ table, key: `k${sent.key}`, value: sent })
    return {
      storage,
      tripwire,
      owner,
      refusals,
      commit: (...messages: Message[]) => owner.commit({ writes: messages.map(put), messages }),
      state: async () => (await table.scan({ rowsMax: 9 })).map(({ value }) => value),
      output: async () => (await readAll(storage.log, ['out'])).map(({ payload }) => payload),
    }
  }
}

const version = (number: number) => message('out', 1, number)

describe.each(STORES)('on Kafka with the %s store', (type) => {
  test.each<[Moment, string, string[]]>([
    ['before the store', '1', ['1', '1']],
    ['after the store', '2', ['1', '2']],
    ['before the log', '2', ['1', '2']],
    ['after the log', '2', ['1', '2', '2']],
  ])('after a crash %s, the output ends with what is stored', async (moment, state, output) => {
    const takeOver = setUp(type)
    const first = await takeOver()
    await first.commit(version(1))
    first.tripwire.at(moment, () => Promise.reject(new Error('crash')))
    await expect(first.commit(version(2))).rejects.toThrow('crash')
    await expect(first.commit(version(3))).rejects.toThrow('owes')
    const second = await takeOver()
    expect(await second.state()).toEqual([state])
    await expect.poll(second.output).toEqual(output)
  })

  test('a commit without messages ends the debt of the one before', async () => {
    const takeOver = setUp(type)
    const first = await takeOver()
    await first.commit(version(1))
    await first.commit()
    const second = await takeOver()
    await second.commit(version(2))
    await expect.poll(second.output).toEqual(['1', '2'])
  })

  test('an owner that lets go after its messages are out leaves none to repeat', async () => {
    const takeOver = setUp(type)
    const first = await takeOver()
    await first.commit(version(1))
    await first.owner.release()
    const second = await takeOver()
    second.tripwire.at('before the log', () => Promise.reject(new Error('outage')))
    await expect(second.commit(version(2))).rejects.toThrow('outage')
    await second.owner.release()
    await expect.poll((await takeOver()).output).toEqual(['1', '2'])
  })

  test('a refused message is reported until a later commit, and stops no other', async () => {
    const takeOver = setUp(type, { messageBytesMax: 1000 })
    const large = message('out', 2, crypto.getRandomValues(new Uint32Array(16_000)).join().repeat(24))
    const first = await takeOver()
    expect((await first.commit(large, version(1))).map((refusal) => refusal.message.key)).toEqual([large.key])
    await first.owner.release()
    const second = await takeOver()
    expect(second.refusals).toMatchObject([
      { message: { key: large.key }, reason: expect.stringMatching(/max\.message\.bytes/) },
    ])
    await expect.poll(second.output).toEqual(['1', '1'])
    await expect(second.storage.commit({ writes: [], messages: [large] })).rejects.toThrow(MessagesRefused)
  })
})

test.each<[Moment, string[]]>([
  ['before the store', ['1', '1', '3']],
  ['before the log', ['1', '2', '3']],
])('an owner that froze %s can neither write nor emit after its successor', async (moment, output) => {
  const takeOver = setUp('mongodb')
  const first = await takeOver()
  await first.commit(version(1))
  let second = first
  first.tripwire.at(moment, async () => {
    second = await takeOver()
    await second.commit(version(3))
  })
  await expect(first.commit(version(2))).rejects.toThrow(Fenced)
  await expect(
    first.owner.note([{ table: await first.storage.store.table({ name: 'state' }), key: 'k', value: '' }]),
  ).rejects.toThrow(Fenced)
  expect(await second.state()).toEqual(['3'])
  await expect.poll(second.output).toEqual(output)
})
