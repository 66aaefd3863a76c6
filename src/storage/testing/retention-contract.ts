import fc from 'fast-check'
import { expect, test } from 'vitest'
import type { Message } from '../../model/message.ts'
import { type Position, START } from '../log.ts'
import { follow } from './follower.ts'
import { append, byKey, message, readAll, readBatch, trimFully, versions } from './messages.ts'
import { newSite, type OpenStorage } from './site.ts'

const KEEP_MS = 1000

/** The part of the log's contract that is about `trim`. */
export function retentionContract(open: OpenStorage): void {
  async function setUp(compact: boolean) {
    const site = newSite(open)
    const storage = await site.open()
    const retention = { keepMs: KEEP_MS, compact }
    const trim = (stream: string, ...readers: Position[]): Promise<void> =>
      trimFully(storage.log, { stream, retention, readers, nowMs: site.clock.nowMs() })
    return { storage, log: storage.log, clock: site.clock, trim }
  }

  test("drops one stream's old messages, and keeps the young", async () => {
    const { storage, log, clock, trim } = await setUp(false)
    await append(storage, [...versions('a', 20_000), message('b', 1)])
    clock.advance(2)
    await append(storage, [message('a', 2)])
    clock.advance(KEEP_MS - 1)
    await trim('a')
    await trim('never-written')
    expect(await readAll(log, ['a'])).toEqual([message('a', 2)])
    expect(await readAll(log, ['b'])).toEqual([message('b', 1)])
    expect((await log.totals()).get('a')).toBe(20_001)
  })

  test('a reader can skip what was dropped, and old positions stay good', async () => {
    const { storage, log, clock, trim } = await setUp(false)
    await append(storage, versions('a', 3))
    const before = await log.end(['a'])
    clock.advance(KEEP_MS + 1)
    await trim('a', before)
    const after = await log.end(['a'])
    expect(log.distance('a', START, after)).toBe(3)
    const skipped = await log.skipDropped(START, ['a', 'b'])
    expect([log.distance('a', skipped, after), log.distance('a', START, skipped)]).toEqual([0, 3])
    await append(storage, [message('a', 2)])
    for (const from of [START, before, after])
      expect(await readAll(log, ['a'], from)).toEqual([message('a', 2)])
  })

  test('a reader tells which streams lost messages before it came to them', async () => {
    const { storage, log, clock, trim } = await setUp(false)
    await append(storage, [...versions('a', 3), message('b', 1)])
    const end = await log.end(['a'])
    clock.advance(KEEP_MS + 1)
    await trim('a')
    expect((await follow(log, ['a', 'b'])).reader.missed).toEqual(['a'])
    expect((await follow(log, ['a', 'b'], end)).reader.missed).toEqual([])
  })

  test('a message that a row refers to outlives a retention that does not compact', async () => {
    const { storage, log, clock, trim } = await setUp(false)
    const table = await storage.store.table({ name: 'documents' })
    const [older, newer] = versions('a', 2) as [Message, Message]
    for (const value of [older, newer]) {
      await storage.commit({ writes: [{ table, key: 'k', value }], messages: [value] })
    }
    clock.advance(KEEP_MS + 1)
    await trim('a')
    expect((await table.get(['k']))[0]?.value).toBe(newer.payload)
    expect(await readAll(log, ['a'])).toEqual([newer])
  })

  test.each([false, true])('keeps what the slowest reader has yet to read (compact: %s)', async (compact) => {
    const { storage, log, clock, trim } = await setUp(compact)
    for (const version of versions('a', 4)) await append(storage, [version])
    const slow = (await readBatch(log, ['a'])).positionAfter(2)
    clock.advance(KEEP_MS + 1)
    await trim('a', slow, START)
    expect(await readAll(log, ['a'])).toEqual(versions('a', 4))
    await trim('a', await log.end(['a']), slow)
    expect(await readAll(log, ['a'], slow)).toEqual(versions('a', 4).slice(2))
    expect(await readAll(log, ['a'])).not.toContainEqual(message('a', 1, 0))
  })

  test('compaction keeps the newest message of each key, however the key is spelt', async () => {
    const { storage, log, clock, trim } = await setUp(true)
    const keyed = (key: string, payload: string | null): Message => ({ stream: 'a', key, payload })
    const older = [keyed('{"x":1,"y":2}', '1'), keyed('{"x":3}', '2')]
    const newest = [
      { ...keyed('{"y":2, "x":1.0}', '3'), headers: { kept: 'yes' } },
      keyed('{"x":3}', null),
      keyed('{"x":"3"}', '4'),
      keyed('{"x":9007199254740992}', '5'),
      keyed('{"x":9007199254740993}', '6'),
    ]
    await append(storage, [...older, ...newest])
    clock.advance(KEEP_MS + 1)
    await trim('a')
    expect(byKey(await readAll(log, ['a']))).toEqual(byKey(newest))
  })

  test('compaction never loses what is young, unread, newest or held by a row', async () => {
    const { storage, log, clock, trim } = await setUp(true)
    const round = fc.record({
      ids: fc.array(fc.nat(9), { maxLength: 30, size: 'max' }),
      size: fc.constantFrom(1, 500, 9000),
      waitMs: fc.constantFrom(0, 400, 1200),
      reads: fc.boolean(),
    })
    let runs = 0
    const property = fc.asyncProperty(fc.array(round, { maxLength: 8 }), async (rounds) => {
      const stream = `run${runs++}`
      const table = await storage.store.table({ name: stream })
      const sent: { message: Message; timeMs: number }[] = []
      const newest = new Map<string, Message>()
      let reader = { position: START, count: 0 }
      for (const { ids, size, waitMs, reads } of rounds) {
        const messages = ids.map((id, index) => message(stream, id, `${sent.length + index}`.padEnd(size)))
        await storage.commit({
          messages,
          writes: messages.map((value) => ({ table, key: value.key, value })),
        })
        for (const message of messages) {
          sent.push({ message, timeMs: clock.nowMs() })
          newest.set(message.key, message)
        }
        if (reads) reader = { position: await log.end([stream]), count: sent.length }
        clock.advance(waitMs)
        await trim(stream, reader.position)

        const unread = sent.slice(reader.count).map(({ message }) => message)
        expect(byKey(await readAll(log, [stream], reader.position))).toEqual(byKey(unread))
        const young = sent
          .filter(({ timeMs }) => timeMs > clock.nowMs() - KEEP_MS)
          .map(({ message }) => message)
        const kept = new Set((await readAll(log, [stream])).map(({ payload }) => payload))
        expect([...young, ...newest.values()].filter(({ payload }) => !kept.has(payload))).toEqual([])
        const rows = await table.get([...newest.keys()])
        expect(rows.map((row) => row?.value)).toEqual([...newest.values()].map(({ payload }) => payload))
      }
      clock.advance(KEEP_MS + 1)
      await trim(stream)
      expect(byKey(await readAll(log, [stream]))).toEqual(byKey([...newest.values()]))
    })
    await fc.assert(property, { seed: 2, numRuns: 50 })
  })
}
