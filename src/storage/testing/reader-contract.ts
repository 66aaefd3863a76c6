import { randomBytes } from 'node:crypto'
import { expect, test } from 'vitest'
import type { Message } from '../../model/message.ts'
import { START } from '../log.ts'
import { follow } from './follower.ts'
import { append, byKey, message, ROOMY, readAll, untimed, versions } from './messages.ts'
import { newSite, type OpenStorage } from './site.ts'

/** Twenty keys, with several versions of each. */
function spread(stream: string, count: number): Message[] {
  return Array.from({ length: count }, (_, index) => message(stream, index % 20, index))
}

/** The part of the log's contract that is about `openReader`. */
export function readerContract(open: OpenStorage): void {
  test('gives what is there, and wakes for what comes, also in a stream that is new', async () => {
    const storage = await newSite(open).open()
    await append(storage, [...spread('a', 50), message('other', 1)])
    const { reader, take } = await follow(storage.log, ['a', 'b'])
    expect(byKey(await take(50))).toEqual(byKey(spread('a', 50)))
    expect(await reader.next(ROOMY)).toBeUndefined()
    const later = [message('a', 1), ...spread('b', 30)]
    const [taken] = await Promise.all([take(later.length), append(storage, later)])
    expect(byKey(taken)).toEqual(byKey(later))
    expect(reader.missed).toEqual([])
  })

  test('keeps to the limits, and its position is after what it has given', async () => {
    const storage = await newSite(open).open()
    const sent = [...spread('a', 40), ...spread('b', 10)]
    await append(storage, sent)
    const { reader, batch } = await follow(storage.log, ['a', 'b'])
    const read: Message[] = []
    while (read.length < sent.length) {
      const next = await batch({ ...ROOMY, messagesMax: 7 })
      expect(next.messages.length).toBeLessThanOrEqual(7)
      const afterOne = await readAll(storage.log, ['a', 'b'], next.positionAfter(1))
      expect(byKey([...read, ...untimed(next).slice(0, 1), ...afterOne])).toEqual(byKey(sent))
      read.push(...untimed(next))
      const rest = await readAll(storage.log, ['a', 'b'], reader.position)
      expect(byKey([...read, ...rest])).toEqual(byKey(sent))
    }
  })

  test("goes on from another reader's position, and covers only its own streams", async () => {
    const storage = await newSite(open).open()
    const { log } = storage
    await append(storage, [...versions('a', 5), ...versions('b', 2)])
    const first = await follow(log, ['a'], await log.end(['b']))
    await first.take(2, { ...ROOMY, messagesMax: 1 })
    expect(await readAll(log, ['b'], first.reader.position)).toEqual(versions('b', 2))
    const second = await follow(log, ['a'], first.reader.position)
    expect(await second.take(3)).toEqual(versions('a', 5).slice(2))
  })

  test('shards share out the keys, and their merged positions reach the end', async () => {
    const storage = await newSite(open).open()
    const { log } = storage
    const sent = spread('a', 100)
    await append(storage, sent)
    const end = await log.end(['a'])
    const shards = await Promise.all([0, 1, 2].map((index) => follow(log, ['a'], START, { index, count: 3 })))
    const lags = shards.map(({ reader }) => log.distance('a', log.merge([end, reader.position]), end))
    const parts = await Promise.all(shards.map(({ take }, index) => take(lags[index] as number)))
    expect(parts.map(({ length }) => length)).toEqual(lags)
    expect(new Map(parts.flatMap((part) => [...byKey(part)]))).toEqual(byKey(sent))
    expect(log.distance('a', log.merge(shards.map(({ reader }) => reader.position)), end)).toBe(0)
  })

  test('gives more than it would hold at once, with large messages among it', async () => {
    const storage = await newSite(open).open()
    const noise = (bytes: number): string => randomBytes(bytes).toString('base64')
    const sent = Array.from({ length: 120 }, (_, id) =>
      message('a', id % 9, noise(id % 50 ? 40_000 : 2 ** 21)),
    )
    await append(storage, sent)
    const { take } = await follow(storage.log, ['a'])
    expect(byKey(await take(sent.length, { ...ROOMY, bytesMax: 500_000 }))).toEqual(byKey(sent))
  })
}
