import { expect, test } from 'vitest'
import { Effects } from '../runtime/stage.ts'
import { workerRig } from './testing/worker-rig.ts'

const identity = async (message) => [message]

function logged(offset, payload = '{}', stream = 'in') {
  return { stream, key: '{"id":1}', payload, timeMs: 0, offset }
}

async function take({ open }, messages) {
  const effects = new Effects()
  const taken = await (await open()).take({ messages, backlog: 0, positionAfter: () => '' }, effects)
  return { taken, ...effects }
}

test('a turn takes a bounded part of its batch, and never half of an update', async () => {
  const messages = Array.from({ length: 3000 }, (_, at) => logged(Math.ceil(at / 2)))
  expect(await take(await workerRig(identity), messages)).toMatchObject({ taken: 1025 })
})

test('a turn ends once its output is large', async () => {
  const rig = await workerRig(async ({ key }) => [{ key, payload: { text: 'x'.repeat(3 * 2 ** 20) } }])
  const { taken } = await take(
    rig,
    [0, 1, 2, 3, 4].map((offset) => logged(offset)),
  )
  expect(taken).toBe(3)
})

test('a tombstone that passes leaves nothing of its call in the state', async () => {
  const main = async ({ payload }, caches) => [await caches('seen').set(1, 1), payload.after]
  const rig = await workerRig(main, { settings: { caches: { seen: { type: 'durable' } } } })
  expect(await take(rig, [logged(0, null)])).toMatchObject({ messages: [{ payload: null }], writes: [] })
})

test.each([
  [{ type: 'durable' }, 0],
  [{ type: 'http', url: 'http://127.0.0.1:9' }, 1],
])('input is made durable first only if the script can reach out: %j', async (cache, times) => {
  const rig = await workerRig(identity, { settings: { caches: { cache } } })
  await take(rig, [logged(0)])
  expect(rig.secure).toHaveBeenCalledTimes(times)
})

test("refused output is superseded by the rules of its own stream, and not of the processor's input", async () => {
  const { stage } = await workerRig(identity, { streams: { in: { key: 'id', variation: 'v' } } })
  const supersedesIn = (stream) => {
    const [queued, later] = [0, 1].map((offset) => logged(offset, '{"op":"c","after":{"v":1}}', stream))
    return stage.superseding(later, queued, queued)
  }
  expect(['in', 'out'].map(supersedesIn)).toEqual([false, true])
})
