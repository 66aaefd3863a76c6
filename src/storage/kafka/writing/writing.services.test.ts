import { randomBytes } from 'node:crypto'
import { beforeEach, describe, expect, test } from 'vitest'
import type { Message } from '../../../model/message.ts'
import { START } from '../../log.ts'
import { Fenced } from '../../storage.ts'
import { follow } from '../../testing/follower.ts'
import { byKey, message, ROOMY, readAll, untimed } from '../../testing/messages.ts'
import { refused } from '../errors.ts'
import { intercept, NO_ANSWER_ERROR, newRig, numbered, type Rig, seemOld } from '../testing/rig.ts'
import { testKafkaSettings } from '../testing/settings.ts'
import { endTransaction } from '../wire/end-transaction.ts'
import { produce } from '../wire/produce.ts'

/** Larger than a topic made for `messageBytesMax: 0` takes, however it is compressed. */
const huge = (id: number): Message => message('a', id, randomBytes(1_200_000).toString('base64'))

/** The broker acts on the next request of each of these kinds, but its answer is lost. */
function loseAnswers(...keys: number[]): Set<number> {
  const left = new Set(keys)
  intercept(async (key, send) => {
    const answer = await send()
    if (left.delete(key)) throw NO_ANSWER_ERROR
    return answer
  })
  return left
}

/** Waits until a reader has come to the end, and checks all that it met. */
async function expectHeld({ log }: Rig, expected: readonly Message[]): Promise<void> {
  const { reader, until } = await follow(log, ['a'])
  const end = await log.end(['a'])
  const read: Message[] = []
  await until(async () => {
    for (let batch = await reader.next(ROOMY); batch; batch = await reader.next(ROOMY))
      read.push(...untimed(batch))
    return log.distance('a', reader.position, end) === 0
  })
  expect(byKey(read)).toEqual(byKey(expected))
  expect(byKey(await readAll(log, ['a']))).toEqual(byKey(expected))
}

describe('append', () => {
  test('keeps the order of calls that overlap, and repeats nothing when an answer is lost', async () => {
    const rig = await newRig()
    await rig.append(numbered('a', 0, 10))
    const left = loseAnswers(produce.key)
    const calls = []
    for (let from = 10; from < 200; from += 10) {
      calls.push(rig.append(numbered('a', from, 10)))
      await new Promise(setImmediate)
    }
    expect((await Promise.all(calls)).flat()).toEqual([])
    expect(left.size).toBe(0)
    await expectHeld(rig, numbered('a', 0, 200))
  })

  test('does not take the next write for a repeat of one that failed', async () => {
    const rig = await newRig()
    await rig.prepare(['a'])
    await rig.log.end(['a'])
    let failures = 1
    intercept(async (key, send) => {
      const answer = await send()
      if (key === produce.key && failures-- > 0) throw refused(-1, 'answer')
      return answer
    })
    await expect(rig.append([message('a', 1, 'first')])).rejects.toThrow('UNKNOWN_SERVER_ERROR')
    await rig.append([message('a', 1, 'second')])
    await expectHeld(rig, [message('a', 1, 'first'), message('a', 1, 'second')])
  })

  test('gives each call its own refusals, and writes the rest in order', async () => {
    const rig = await newRig({}, { messageBytesMax: 0 })
    const large = huge(1)
    const [first, second] = await Promise.all([
      rig.append(numbered('a', 0, 20)),
      rig.append([...numbered('a', 20, 20), large, ...numbered('a', 40, 20)]),
    ])
    expect(first).toEqual([])
    expect(second.map(({ message }) => message === large)).toEqual([true])
    expect(second[0]?.reason).toMatch(/topic "test\w+\.a" takes no message of \d+ bytes.*max\.message\.bytes/)
    await expectHeld(rig, numbered('a', 0, 60))
  })
})

describe.each(['new', 'old'])('a publisher on a cluster that is %s', (age) => {
  beforeEach(() => {
    if (age === 'old') seemOld()
  })

  test('commits one transaction after another, and a reader passes their markers by itself', async () => {
    const rig = await newRig()
    const publisher = await rig.openPublisher('view', 0)
    for (let from = 0; from < 100; from += 10) await publisher.publish(numbered('a', from, 10))
    loseAnswers(produce.key, endTransaction.key)
    await publisher.publish(numbered('a', 100, 10))
    await publisher.publish(numbered('a', 110, 10))
    await expectHeld(rig, numbered('a', 0, 120))
    expect(rig.log.distance('a', START, await rig.log.end(['a']))).toBeGreaterThan(120)
  })

  test('is fenced by a successor, but not by another shard', async () => {
    const rig = await newRig()
    const first = await rig.openPublisher('view', 0)
    await rig.openPublisher('view', 1)
    await first.publish(numbered('a', 0, 10))
    const second = await rig.openPublisher('view', 0)
    await expect(first.publish(numbered('a', 500, 10))).rejects.toThrow(Fenced)
    await expect(first.publish(numbered('a', 500, 10))).rejects.toThrow(Fenced)
    await second.publish(numbered('a', 10, 10))
    await expectHeld(rig, numbered('a', 0, 20))
  })

  test('that froze before its commit shows nothing, before or after its successor aborts it', async () => {
    const rig = await newRig()
    const first = await rig.openPublisher('view', 0)
    await first.publish(numbered('a', 0, 10))
    const { reader, take } = await follow(rig.log, ['a'])
    await take(10)
    let thaw: (() => void) | undefined
    intercept(async (key, send) => {
      if (key === endTransaction.key && !thaw)
        await new Promise<void>((resolve) => {
          thaw = resolve
        })
      return send()
    })
    const frozen = first.publish(numbered('a', 500, 10))
    await expect.poll(() => thaw).toBeDefined()
    await rig.append(numbered('a', 10, 10))
    expect(await readAll(rig.log, ['a'])).toHaveLength(10)
    expect(await reader.next(ROOMY)).toBeUndefined()
    expect(rig.log.distance('a', reader.position, await rig.log.end(['a']))).toBeGreaterThanOrEqual(20)

    const second = await rig.openPublisher('view', 0)
    await second.publish(numbered('a', 20, 10))
    thaw?.()
    await expect(frozen).rejects.toThrow(Fenced)
    expect(byKey(await take(20))).toEqual(byKey(numbered('a', 10, 20)))
    await expectHeld(rig, numbered('a', 0, 30))
  })

  test('returns what the topic will not take, also if that is all', async () => {
    const rig = await newRig({}, { messageBytesMax: 0 })
    const publisher = await rig.openPublisher('view', 0)
    expect(await publisher.publish([huge(1)])).toHaveLength(1)
    const refusals = await publisher.publish([
      huge(3),
      ...numbered('a', 0, 20),
      huge(2),
      ...numbered('a', 20, 20),
    ])
    expect(refusals.map(({ message }) => message.key)).toEqual(['{"id":3}', '{"id":2}'])
    await expectHeld(rig, numbered('a', 0, 40))
  })

  test('aborts what it wrote when it fails', async () => {
    const rig = await newRig()
    const publisher = await rig.openPublisher('view', 0)
    await publisher.publish(numbered('a', 0, 10))
    intercept(async (key, send) => {
      const answer = await send()
      if (key === produce.key) throw refused(-1, 'answer')
      return answer
    })
    await expect(publisher.publish(numbered('a', 500, 10))).rejects.toThrow('UNKNOWN_SERVER_ERROR')
    await expectHeld(rig, numbered('a', 0, 10))
  })
})

test('a publisher writes through two connections to one cluster, and is fenced on both', async () => {
  const { brokers } = testKafkaSettings()
  const rig = await newRig({ topics: { a: { connection: { brokers, clientId: 'other' } } } })
  const first = await rig.openPublisher('view', 0)
  await first.publish([...numbered('a', 0, 10), message('b', 1)])
  await rig.openPublisher('view', 0)
  await expect(first.publish(numbered('a', 500, 10))).rejects.toThrow(Fenced)
  await expectHeld(rig, numbered('a', 0, 10))
  expect(await (await follow(rig.log, ['b'])).take(1)).toEqual([message('b', 1)])
})
