import { describe, expect, test } from 'vitest'
import type { Message } from '../model/message.ts'
import { append, message, readAll, trimFully } from '../storage/testing/messages.ts'
import type { Intake, ReplayCounts } from './replay.ts'
import { type Rejection, rejectedMessage } from './replay-queue.ts'
import type { Runtime } from './runtime.ts'
import { entriesOf, Rig, send, statusOf, upTo, valuesIn } from './testing/rig.ts'
import { pickyStage, toyStage } from './testing/toys.ts'

const ALL = {}
const WILLING: Intake = { retry: async (entry) => [JSON.parse(entry.message)] }

function counts(some: Partial<ReplayCounts>): ReplayCounts {
  return { replayed: 0, failed: 0, superseded: 0, ...some }
}

/** Queues a message as the way into its stream would. */
async function rejectOnTheWayIn(
  { storage, queue }: Runtime,
  sent: Message,
  details: Partial<Rejection> = {},
) {
  const standing = { stream: sent.stream, position: await storage.log.end([sent.stream]), skip: 0 }
  const rejection: Rejection = { group: 'Schema', reason: 'odd', message: JSON.stringify(sent), standing }
  const write = queue.add({ stage: sent.stream, intake: true }, { ...rejection, ...details })
  await storage.commit({ writes: [write], messages: [] })
  return write.key
}

/** The stage `out` has rejected these numbers, and copied 0. */
async function withRejected(...numbers: number[]) {
  const refused = new Set(numbers.map(String))
  const rig = new Rig()
  const runtime = await rig.open([pickyStage('out', 'in', refused)])
  await send(runtime, 'in', ...numbers, 0)
  await runtime.catchUp(['out'])
  return { rig, runtime, refused }
}

describe('the queue', () => {
  test('takes a bad message with its stage and reason, while its neighbours go on', async () => {
    const { rig, runtime } = await withRejected(1)
    const entry = { stage: 'out', group: 'Data validation', reason: 'refused', timeMs: rig.clock.nowMs() }
    expect(await entriesOf(runtime)).toMatchObject([{ ...entry, message: '{"key":{"id":1},"payload":1}' }])
    expect(await statusOf(runtime, 'out')).toMatchObject({ queued: 1, counts: { sent: 1, rejected: 1 } })
  })

  test('gives a message back as it was', async () => {
    const sent = [
      { stream: 'in', key: '{"id":9007199254740993}', payload: '{"n": 1.50}', headers: { a: 'b' } },
      message('in', 2, null),
    ]
    const runtime = await new Rig().open([
      pickyStage('out', 'in', new Set(sent.map(({ payload }) => payload))),
    ])
    await append(runtime.storage, sent)
    await runtime.catchUp(['out'])
    expect((await entriesOf(runtime)).map(rejectedMessage)).toEqual(
      sent.map((each, offset) => ({ ...each, offset, timeMs: runtime.clock.nowMs() })),
    )
  })

  test('lists in order: everything, one stage, or what follows an id', async () => {
    const { runtime } = await withRejected(...upTo(600))
    await rejectOnTheWayIn(runtime, message('other', 1))
    const all = await entriesOf(runtime)
    expect(all.map((entry) => JSON.parse(entry.message).payload)).toEqual([...upTo(600), '1'])
    expect(await entriesOf(runtime, 'out')).toEqual(all.slice(0, 600))
    expect(await entriesOf(runtime, 'out', all[99]?.id)).toEqual(all.slice(100, 600))
    expect(await entriesOf(runtime, undefined, all[99]?.id)).toEqual(all.slice(100))
  })

  test('holds one entry for a subject, until that is resolved', async () => {
    const stage = toyStage('out', ['in'], () => ({
      async take({ messages: [first] }, effects) {
        const reason = `${first?.payload}`
        if (reason === '0') effects.resolved.push('document', 'never rejected')
        else effects.rejections.push({ group: 'Data validation', reason, message: '{}', subject: 'document' })
        return 1
      },
    }))
    const runtime = await new Rig().start([stage])
    await send(runtime, 'in', 1, 2)
    await runtime.idle()
    expect(await entriesOf(runtime)).toMatchObject([{ reason: '2' }])
    await send(runtime, 'in', 0)
    await runtime.idle()
    expect(await entriesOf(runtime)).toEqual([])
  })
})

describe('discard', () => {
  test('takes ids, a stage or everything', async () => {
    const { runtime } = await withRejected(...upTo(600))
    const id = await rejectOnTheWayIn(runtime, message('other', 1))
    await rejectOnTheWayIn(runtime, message('other', 2))
    expect(await runtime.discard({ ids: [id, id] })).toBe(1)
    expect(await runtime.discard({ stage: 'out' })).toBe(600)
    expect(await runtime.discard(ALL)).toBe(1)
    expect(await entriesOf(runtime)).toEqual([])
  })

  test.each(['nope', '', 'a\0😀'])('does nothing if it is given the unknown id %j', async (unknown) => {
    const { runtime } = await withRejected()
    const id = await rejectOnTheWayIn(runtime, message('in', 1))
    await expect(runtime.discard({ ids: [id, unknown] })).rejects.toThrow(
      `no entry ${JSON.stringify(unknown)}.`,
    )
    expect(await entriesOf(runtime)).toHaveLength(1)
  })
})

describe("replaying a stage's entries", () => {
  test('one that fails again keeps its id', async () => {
    const { runtime, refused } = await withRejected(1, 2)
    const [, second] = await entriesOf(runtime)
    refused.delete('1')
    expect(await runtime.replay(ALL, WILLING)).toEqual(counts({ replayed: 1, failed: 1 }))
    expect(await entriesOf(runtime)).toMatchObject([{ id: second?.id, reason: 'refused again' }])
    expect(await valuesIn(runtime, 'out')).toEqual([0, 1])
  })

  test('goes through many pages in order, also when the run is elsewhere', async () => {
    const { rig, runtime, refused } = await withRejected(...upTo(600))
    await rig.start(runtime.stages)
    refused.clear()
    const command = await rig.open(runtime.stages, { batchLimits: { messagesMax: 300, bytesMax: 2 ** 20 } })
    expect(await command.replay({ stage: 'out' }, WILLING)).toEqual(counts({ replayed: 600 }))
    expect(await valuesIn(runtime, 'out')).toEqual([0, ...upTo(600)])
  })

  test('skips a change whose key has moved on, unless forced', async () => {
    const { runtime, refused } = await withRejected(1)
    await append(runtime.storage, [{ stream: 'in', key: '{ "id": 1.0 }', payload: '"newer"' }])
    await runtime.catchUp(['out'])
    refused.clear()
    expect(await runtime.replay(ALL, WILLING)).toEqual(counts({ superseded: 1 }))
    expect(await entriesOf(runtime)).toMatchObject([{ superseded: true }])
    expect(await runtime.replay(ALL, WILLING, true)).toEqual(counts({ replayed: 1 }))
    expect(await valuesIn(runtime, 'out')).toEqual([0, 'newer', 1])
  })

  test('a paused stage takes them when it resumes, before newer changes', async () => {
    const { runtime, refused } = await withRejected(1)
    await runtime.setPaused('out', true)
    refused.clear()
    expect(await runtime.replay(ALL, WILLING)).toEqual({ ...counts({ replayed: 1 }), waiting: 1 })
    await append(runtime.storage, [message('in', 1, 'newer')])
    await runtime.setPaused('out', false)
    await runtime.catchUp(['out'])
    expect([await valuesIn(runtime, 'out'), await entriesOf(runtime)]).toEqual([[0, 1, 'newer'], []])
  })

  test('one that its stage takes during a second request is replayed once', async () => {
    const { runtime, refused } = await withRejected(1)
    await runtime.setPaused('out', true)
    refused.clear()
    await runtime.replay(ALL, WILLING)
    await rejectOnTheWayIn(runtime, message('other', 2))
    const slow: Intake = {
      async retry(entry) {
        await runtime.setPaused('out', false)
        await runtime.catchUp(['out'])
        return WILLING.retry(entry)
      },
    }
    expect(await runtime.replay(ALL, slow)).toEqual(counts({ replayed: 2 }))
    expect([await valuesIn(runtime, 'out'), await entriesOf(runtime)]).toEqual([[0, 1], []])
  })

  test('those of a stage that is gone stay', async () => {
    const { rig } = await withRejected(1)
    const runtime = await rig.open([])
    expect(await runtime.replay(ALL, WILLING)).toEqual(counts({ failed: 1 }))
    expect(await entriesOf(runtime)).toHaveLength(1)
  })
})

describe('replaying what was rejected on the way in', () => {
  test('puts it into its stream, marked as a replay', async () => {
    const runtime = await new Rig().open([])
    const id = await rejectOnTheWayIn(runtime, { ...message('in', 1), headers: { a: 'b' } })
    expect(await runtime.replay({ ids: [id] }, WILLING)).toEqual(counts({ replayed: 1 }))
    expect(await readAll(runtime.storage.log, ['in'])).toMatchObject([{ headers: { a: 'b', replay: id } }])
    expect(await entriesOf(runtime)).toEqual([])
  })

  test('keeps what still fails, with the new reason, and never tries what can only be discarded', async () => {
    const runtime = await new Rig().open([])
    const id = await rejectOnTheWayIn(runtime, message('in', 1))
    await rejectOnTheWayIn(runtime, message('in', 2), { group: 'Discard only' })
    const unwilling: Intake = { retry: async () => ({ group: 'Data type', reason: 'still odd' }) }
    expect(await runtime.replay(ALL, unwilling)).toEqual(counts({ failed: 2 }))
    expect(await entriesOf(runtime)).toMatchObject([
      { id, group: 'Data type', reason: 'still odd' },
      { reason: 'odd' },
    ])
  })

  test('a later change supersedes it even after retention has dropped that change', async () => {
    const runtime = await new Rig().open([])
    await rejectOnTheWayIn(runtime, message('in', 1, 'stale'))
    await append(runtime.storage, [message('in', 1, 'later')])
    const retention = { keepMs: 0, compact: false }
    await trimFully(runtime.storage.log, {
      stream: 'in',
      retention,
      readers: [],
      nowMs: runtime.clock.nowMs(),
    })
    await rejectOnTheWayIn(runtime, message('in', 2, 'current'))
    expect(await runtime.replay(ALL, WILLING)).toEqual(counts({ replayed: 1, superseded: 1 }))
    expect(await valuesIn(runtime, 'in')).toEqual(['current'])
  })

  test('only changes that came after it supersede it', async () => {
    const runtime = await new Rig().open([])
    const standing = { stream: 'in', position: await runtime.storage.log.end(['in']), skip: 1 }
    await rejectOnTheWayIn(runtime, message('in', 1, 'replayed'), { standing })
    await rejectOnTheWayIn(runtime, message('in', 2, 'stale'), { standing })
    await append(runtime.storage, [message('in', 1, 'earlier'), message('in', 2, 'later')])
    expect(await runtime.replay(ALL, WILLING)).toEqual(counts({ replayed: 1, superseded: 1 }))
    expect(await valuesIn(runtime, 'in')).toEqual(['earlier', 'later', 'replayed'])
  })

  test.each([
    [
      [0, 1],
      ['older', 'newer'],
    ],
    [[1, 0], ['newer']],
  ])('two changes of one key, replayed in the order %j, give %j', async (order, expected) => {
    const runtime = await new Rig().open([])
    const ids: string[] = []
    for (const value of ['older', 'newer']) ids.push(await rejectOnTheWayIn(runtime, message('in', 1, value)))
    for (const index of order) await runtime.replay({ ids: [ids[index] as string] }, WILLING)
    expect(await valuesIn(runtime, 'in')).toEqual(expected)
  })

  test('two replays at once send it once', async () => {
    const rig = new Rig()
    const [one, other] = [await rig.open([]), await rig.open([])]
    await rejectOnTheWayIn(one, message('in', 1))
    await rig.whileTimePasses(Promise.all([one.replay(ALL, WILLING), other.replay(ALL, WILLING)]))
    expect(await valuesIn(one, 'in')).toEqual([1])
  })
})
