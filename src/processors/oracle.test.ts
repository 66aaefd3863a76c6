// Each message holds a little program of cache calls and an ending. The oracle runs them one by one on a Map.

import { expect, test } from 'vitest'
import { MillraceError } from '../model/problem.ts'
import { Dice } from '../model/testing/dice.ts'
import { rejectMessage } from '../runtime/replay-queue.ts'
import { Effects, Halted } from '../runtime/stage.ts'
import { workerRig } from './testing/worker-rig.ts'

const SEEDS = Number(process.env.SEEDS ?? 4)

const main = async ({ key, payload: { calls, ending } }, caches) => {
  const seen = []
  for (const [op, cache, ...values] of calls)
    seen.push(
      await caches(cache)
        [op](...values)
        .then(
          (result) => result ?? null,
          (error) => error.cause,
        ),
    )
  if (ending === 'throws') throw new Error('planned')
  if (ending === 'misshapen') return [{ key, payload: { seen } }, 7]
  return Array.from({ length: ending }, (_, copy) => ({ key, payload: { seen, copy } }))
}

function randomMessages(dice, faultPercent) {
  let offset = 0
  let isSecond = true
  return Array.from({ length: 200 }, (_, id) => {
    const [cache, key] = [() => dice.pick(['a', 'b']), () => dice.pick([1, '1', { n: 1 }])]
    const calls = dice.list(0, 4, () =>
      dice.oneOf(
        () => ['get', cache(), key()],
        () => ['set', cache(), key(), id],
        () => ['update', cache(), key(), id, 1 + dice.below(2)],
        () => ['delete', cache(), key()],
        () => ['get', 'far', 1],
      ),
    )
    const ending = dice.chance(faultPercent) ? dice.pick(['throws', 'misshapen']) : dice.below(3)
    // As the two halves of an update that changes its key.
    isSecond = !isSecond && dice.chance(30)
    if (!isSecond) offset++
    return {
      stream: 'in',
      key: `{"id":${id}}`,
      payload: JSON.stringify({ calls, ending }),
      timeMs: 0,
      offset,
    }
  })
}

function oracle(messages) {
  let state = new Map()
  const [sent, rejected] = [[], []]
  for (const { key, payload } of messages) {
    const { calls, ending } = JSON.parse(payload)
    const draft = new Map(state)
    const seen = calls.map(([op, cache, name, value, v]) => {
      const id = JSON.stringify([cache, name])
      const found = draft.get(id)
      if (op === 'get') return found ? { op, ...found } : null
      if (op === 'delete') return draft.delete(id) ? { op, value: found.value } : null
      if (op === 'set' && found) return 'AlreadyExists'
      if (op === 'update' && found?.v !== v) return found ? 'ConcurrentModification' : 'NotFound'
      draft.set(id, { value, v: (found?.v ?? 0) + 1 })
      return { op, v: draft.get(id).v }
    })
    if (typeof ending === 'string') rejected.push(key)
    else state = draft
    for (let copy = 0; copy < ending; copy++) sent.push([key, { seen, copy }])
  }
  return { sent, rejected }
}

/** Both halves of an update have the id of the one entry that holds it. Says how many were tried. */
async function replay(worker, batch, effects) {
  const entries = batch.messages.map(({ offset }, at) => ({
    ...rejectMessage(batch, at, '', ''),
    id: `e${offset}`,
  }))
  await worker.replay(entries, effects)
  const ids = effects.rejections.flatMap(({ id }) => id ?? [])
  expect(ids).toEqual([...new Set(ids)])
  return entries.filter(({ id }) => !effects.postponed.includes(id)).length
}

/** Works the messages in random batches and stints, with outages and failed commits. Each costs a real sandbox its thread. */
async function work(messages, dice, onError, isReal = false) {
  const caches = { a: { type: 'durable' }, b: { type: 'durable' }, far: { type: 'durable' } }
  const options = { settings: { caches, onError }, isReal, endsStint: () => dice.chance(15) }
  const { processor, storage, open } = await workerRig(main, options)
  const outage = new MillraceError('unavailable', { code: 'planned', cause: 'planned' })
  let outages = 0
  const get = async () =>
    (!isReal || outages < 2) && dice.chance(20) && ++outages ? Promise.reject(outage) : undefined
  processor.caches.set('far', { open: async () => ({ get }) })
  const [sent, rejected] = [[], []]
  let [worker, halt] = []
  for (let done = 0; done < messages.length && !halt; ) {
    const effects = new Effects()
    worker ??= await open()
    let end = done + 1 + dice.below(30)
    if (messages[end] && messages[end].offset === messages[end - 1].offset) end++
    const batch = { messages: messages.slice(done, end), backlog: 0, positionAfter: () => '' }
    const isReplay = onError === 'queue' && !isReal && dice.chance(30)
    const taken = await (isReplay ? replay(worker, batch, effects) : worker.take(batch, effects)).catch(
      (error) => {
        if (error instanceof Halted) halt = error
        else if (error !== outage) throw error
      },
    )
    if (taken === undefined) continue
    if (!isReal && dice.chance(10)) {
      await worker.close()
      worker = undefined
      continue
    }
    await storage.commit(effects)
    sent.push(...effects.messages.map(({ key, payload }) => [key, JSON.parse(payload)]))
    rejected.push(...effects.rejections.map(({ message }) => JSON.stringify(JSON.parse(message).key)))
    done += taken
    expect(messages[done]?.offset).not.toBe(messages[done - 1].offset)
  }
  await worker?.close()
  return { sent, rejected, outages, halt }
}

const seeds = Array.from({ length: SEEDS }, (_, seed) => seed + 1)

test.each([[0, 'real'], ...seeds.map((seed) => [seed, 'model'])])(
  'output and state are those of one message after another (seed %i, %s sandbox)',
  async (seed, sandbox) => {
    const dice = new Dice(seed)
    const messages = randomMessages(dice, 20)
    const { outages, ...result } = await work(messages, dice, 'queue', sandbox === 'real')
    expect(result).toEqual(oracle(messages))
    expect(outages).toBeGreaterThan(0)
  },
)

test.each(seeds)('a stop comes just before the place of the first fault (seed %i)', async (seed) => {
  const dice = new Dice(seed)
  const messages = randomMessages(dice, 0)
  const [lone, second] = [false, true].map((isSecond) =>
    messages.findIndex(({ offset }, at) => at > 40 && isSecond === (offset === messages[at - 1].offset)),
  )
  const faulty = messages[seed % 2 ? lone : second]
  faulty.payload = JSON.stringify({ calls: [], ending: 'throws' })
  const { sent, halt } = await work(messages, dice, 'stop')
  expect(sent).toEqual(oracle(messages.filter(({ offset }) => offset < faulty.offset)).sent)
  expect(halt.message).toContain(`offset ${faulty.offset} of "in"`)
})
