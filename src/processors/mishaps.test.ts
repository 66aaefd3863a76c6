// Failures that meet a rewind, a `where`, or another stage.

import { expect, test, vi } from 'vitest'
import { rejectedMessage } from '../runtime/replay-queue.ts'
import { ProcessorRig } from './testing/rig.ts'

const IDENTITY = 'export default (message) => [message]'

test('a delete that "where" made and the script failed on is replayed, though its record has changed since', async () => {
  const rig = new ProcessorRig(
    'export default ({ key, payload }) => [{ key, payload: { ...payload, n: payload.after.n } }]',
    { where: { open: true } },
  )
  const row = (id, open) => ({ id, open })
  await rig.process([row(1, true), row(1, false), row(1, false), row(2, true), row(2, false), row(2, true)])
  rig.write('p.js', IDENTITY)
  expect(await rig.call((millrace) => millrace.replay({ all: true }))).toMatchObject({
    replayed: 1,
    superseded: 1,
  })
  const output = await rig.read()
  expect(output.map(({ key, payload }) => payload.op + key.id)).toEqual(['c1', 'c2', 'c2', 'd1'])
})

test('a stop that the state caused ends with a rewind that resets it', async () => {
  const rig = new ProcessorRig(
    `export default async (message, caches) => (await caches('seen').set(message.key, 1), [message])`,
    { onError: 'stop', caches: { seen: { type: 'durable' } } },
  )
  await rig.process([{ id: 1 }])
  await rig.call((millrace) => millrace.rewind({ processor: 'p' }))
  await expect(rig.idle()).rejects.toThrow('AlreadyExists')
  await rig.call((millrace) => millrace.rewind({ processor: 'p', reset: true }))
  await expect.poll(() => rig.read()).toHaveLength(2)
})

test('a rewind takes the script as it is on disk, and waits for one that loads', async () => {
  const rig = new ProcessorRig('export default () => []')
  await rig.process([{ id: 1 }])
  rig.write('p.js', 'export default (')
  await rig.call((millrace) => millrace.rewind({ processor: 'p' }))
  await expect(rig.idle()).rejects.toThrow('p.js:1:')
  rig.write('p.js', IDENTITY)
  await expect.poll(() => rig.read()).toHaveLength(1)
})

test('the wait for idleness ends when a processor looks up a view behind one that has stopped', async () => {
  const feed = { from: 'raw', to: 'people', validate: { required: ['name'] }, onError: 'stop' }
  const rig = new ProcessorRig(
    IDENTITY,
    { caches: { docs: { type: 'view', view: 'v' } } },
    { streams: { raw: { key: 'id' } }, processors: { feed }, views: { v: { from: 'people' } } },
  )
  await rig.send([{ id: 1 }], 'raw')
  await expect(rig.process([{ id: 1 }])).rejects.toThrow(/"p" waits for what it looks up: "feed"/)
})

test('a schema that is spoilt while the project runs halts its processor', async () => {
  const rig = new ProcessorRig(undefined, { validate: 'rules.json' })
  rig.write('rules.json', '{}')
  await rig.process([{ id: 1 }])
  rig.write('rules.json', '{')
  await rig.call((millrace) => millrace.rewind({ processor: 'p' }))
  await expect(rig.idle()).rejects.toThrow('rules.json')
})

test('the turn that a rewind overtakes is read again as backfill, and queues nothing twice', async () => {
  const rig = new ProcessorRig(undefined, { validate: { required: ['name'] } })
  const rewind = () => rig.call((millrace) => millrace.rewind({ processor: 'p' }))
  await rig.idle()
  await rig.use(async ({ context }) => {
    const { storage } = context.runtime
    const commit = storage.commit.bind(storage)
    let rewinds = 2
    vi.spyOn(storage, 'commit').mockImplementation(async (request) => {
      if (request.messages[0]?.stream === 'out' && rewinds-- > 0) await rewind()
      return commit(request)
    })
  })
  await rig.process([{ id: 1, name: 'Ada' }, { id: 2 }])
  const output = await rig.process([{ id: 3, name: 'Bo' }])
  expect(output.map(({ headers }) => headers?.backfill)).toEqual([undefined, 'true', 'true', undefined])
  expect((await rig.queued()).map(rejectedMessage)).toMatchObject([{ headers: { backfill: 'true' } }])
})

test('an update whose key is not made of its fields is held to the types all the same', async () => {
  const out = { key: 'mail', fields: { at: 'timestamp' } }
  const rig = new ProcessorRig(
    'export default ({ payload }) => [{ key: { mail: payload.after.mail.toUpperCase() }, payload }]',
    {},
    { streams: { out } },
  )
  const after = { id: 1, mail: 'b', at: '2026-03-04T10:30:00+01:00' }
  expect(await rig.process([{ op: 'u', before: { id: 1, mail: 'a' }, after }])).toMatchObject([
    { key: { mail: 'B' }, payload: { op: 'u', after: { at: '2026-03-04T09:30:00.000000Z' } } },
  ])
})
