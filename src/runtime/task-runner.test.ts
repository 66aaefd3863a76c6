import { expect, test, vi } from 'vitest'
import { MillraceError } from '../model/problem.ts'
import { message } from '../storage/testing/messages.ts'
import { Rig, statusOf, until, valuesIn } from './testing/rig.ts'
import { toyStage, toyTask } from './testing/toys.ts'

/** Emits the number of each step, and rests as long as the list says. After that it rests for good. */
function ticker(...restsMs: number[]) {
  let steps = 0
  return toyTask('ticker', async (effects) => {
    effects.messages.push(message('ticks', ++steps))
    return restsMs[steps - 1] ?? Number.POSITIVE_INFINITY
  })
}

test('a task steps when it is due, and not before', async () => {
  const rig = new Rig()
  const runtime = await rig.start([toyStage('out', ['ticks'])], { tasks: [ticker(0, 0, 5000, 1000)] })
  const ticksAfter = async (durationMs: number): Promise<number> => {
    rig.clock.advance(durationMs)
    await runtime.idle()
    return (await valuesIn(runtime, 'out')).length
  }
  expect(await ticksAfter(0)).toBe(3)
  expect(await ticksAfter(4999)).toBe(3)
  expect(await ticksAfter(1)).toBe(4)
  expect(await ticksAfter(1000)).toBe(5)
  expect(await ticksAfter(1e9)).toBe(5)
  expect(await statusOf(runtime, 'ticker')).toMatchObject({
    kind: 'source',
    busy: false,
    counts: { sent: 5 },
  })
})

test('a paused task waits, and holds nobody up', async () => {
  const runtime = await new Rig().open([], { tasks: [ticker()] })
  await runtime.setPaused('ticker', true)
  await runtime.start()
  await runtime.idle()
  expect(await valuesIn(runtime, 'ticks')).toEqual([])
  await runtime.setPaused('ticker', false)
  await runtime.idle()
  expect(await valuesIn(runtime, 'ticks')).toEqual([1])
})

test('a failed step leaves nothing, and is retried by a new worker', async () => {
  const rig = new Rig()
  const task = ticker()
  const broken = toyTask('ticker', async (effects) => {
    effects.messages.push(message('ticks', 0))
    throw new Error('no route')
  })
  const open = vi.fn(task.open).mockImplementationOnce(broken.open)
  const runtime = await rig.start([], { tasks: [{ ...task, open }] })
  await until(async () => (await statusOf(runtime, 'ticker'))?.state === 'failing')
  await rig.whileTimePasses(runtime.idle())
  expect(await valuesIn(runtime, 'ticks')).toEqual([1])
  expect(await statusOf(runtime, 'ticker')).toMatchObject({ state: 'running', failure: undefined })
})

test('a task without a kind runs, but is neither shown nor paused', async () => {
  const { name, open } = ticker()
  const runtime = await new Rig().start([], { tasks: [{ name, open }] })
  await runtime.idle()
  expect([await valuesIn(runtime, 'ticks'), (await runtime.status()).stages]).toEqual([[1], []])
  await expect(runtime.setPaused(name, true)).rejects.toThrow('unknown-stage')
})

test('a task that waits for the outside world is not idle, and steps when it wakes itself', async () => {
  const outside = { isBusy: true, wake: () => {}, closed: 0 }
  const open = async ({ wake }) => {
    outside.wake = wake
    return {
      step: async (effects) => {
        if (!outside.isBusy) effects.messages.push(message('ticks', 1))
        return Number.POSITIVE_INFINITY
      },
      isBusy: () => outside.isBusy,
      close: async () => void outside.closed++,
    }
  }
  const runtime = await new Rig().start([], { tasks: [{ name: 'ticker', kind: 'source', open }] })
  const ticksAtIdle = runtime.idle().then(() => valuesIn(runtime, 'ticks'))
  await until(async () => (await statusOf(runtime, 'ticker'))?.busy === true)
  outside.isBusy = false
  outside.wake()
  expect(await ticksAtIdle).toEqual([1])
  await runtime.setPaused('ticker', true)
  outside.wake()
  await expect.poll(() => outside.closed).toBe(1)
})

test('a failure that needs somebody to act ends the wait for idleness', async () => {
  const task = toyTask('ticker', async () => {
    throw new MillraceError('failed', { code: 'position-lost', cause: 'the log is gone.' })
  })
  const runtime = await new Rig().start([], { tasks: [task] })
  await expect(runtime.idle()).rejects.toThrow('ticker position-lost: the log is gone.')
})
