import { describe, expect, test } from 'vitest'
import { ProcessorRig } from './testing/rig.ts'

const COUNTER = `export default async ({ key, payload }, caches) => {
  const counts = caches('counts')
  const found = await counts.get('all')
  const { v } = await (found ? counts.update('all', found.value + 1, found.v) : counts.set('all', 1))
  if (payload.after.bad) throw new Error('bad')
  return [{ key, payload: { count: v } }]
}`
const caches = { counts: { type: 'durable' } }
const countsIn = (output) => output.map(({ payload }) => payload.count)

describe('rewinding', () => {
  test('reads the stream again while the stage runs, and keeps the state unless told', async () => {
    const rig = new ProcessorRig(COUNTER, { caches })
    expect(countsIn(await rig.process([{ id: 1 }, { id: 2, bad: true }, { id: 3 }]))).toEqual([1, 2])

    const rewound = await rig.call((millrace) => millrace.rewind({ processor: 'p' }))
    expect(rewound).toMatchObject({ unqueued: 1, warnings: [{ code: 'kept-state' }] })
    await rig.idle()
    expect(countsIn(await rig.read())).toEqual([1, 2, 3, 4])
    expect(await rig.queued()).toHaveLength(1)

    await rig.call((millrace) => millrace.rewind({ processor: 'p', reset: true }))
    const output = await rig.process([{ id: 4 }])
    expect(countsIn(output)).toEqual([1, 2, 3, 4, 1, 2, 3])
    expect(output.flatMap(({ headers }, at) => (headers?.backfill ? at : []))).toEqual([2, 3, 4, 5])
    const tables = await rig.use(({ context }) => context.runtime.storage.store.tables())
    expect(tables.filter((name) => name.includes('state'))).toHaveLength(1)
  })

  test('shows as lag at once, and a command that reads the output does the work', async () => {
    const rig = new ProcessorRig(undefined)
    await rig.process([{ id: 1 }, { id: 2 }])
    await rig.stop()
    await rig.call((millrace) => millrace.rewind({ processor: 'p' }))
    expect(await rig.status()).toMatchObject({ lag: 2, warnings: [], counts: { received: 2 } })
    const keys = await rig.call(async (millrace) => {
      const all = []
      for await (const { key } of millrace.read({ stream: 'out' })) all.push(key.id)
      return all
    })
    expect(keys).toEqual([1, 2, 1, 2])
    await expect(rig.call((millrace) => millrace.rewind({ processor: 'q' }))).rejects.toThrow(
      'no processor "q"',
    )
  })
})

test('a changed processor goes on from where it was', async () => {
  const rig = new ProcessorRig(undefined)
  await rig.process([{ id: 1, secret: 'a' }])
  await rig.stop()
  rig.configure({ drop: ['secret'] })
  const output = await rig.process([{ id: 2, secret: 'b' }])
  expect(output.map(({ payload }) => payload.after)).toEqual([{ id: 1, secret: 'a' }, { id: 2 }])
})

test("caches have Mia's errors, and md5", async () => {
  const rig = new ProcessorRig(
    `export default async ({ key }, caches) => {
      const counts = caches('counts')
      const told = (promise) => promise.catch((error) => [error instanceof CacheError, error.cause, error.payload])
      await counts.set({ a: 1, b: 2 }, 9007199254740993n)
      return [{ key, payload: {
        unknown: await (async () => caches('constructor'))().catch((error) => error.message),
        again: await told(counts.set({ b: 2, a: 1 }, 0)),
        noKey: await told(counts.get()),
        noVersion: await told(counts.update(1, 2)),
        longKey: await told(counts.get('x'.repeat(2000))),
        digests: await Promise.all(['abc', new Uint8Array([97, 98, 99]), new Uint8Array([97, 98, 99]).buffer].map(caches.hash.md5.digest)),
      } }, { key, payload: key.id === 1 ? {} : await counts.update('none', 1, 1) }]
    }`,
    { caches },
  )
  const [{ payload }] = await rig.process([{ id: 1 }, { id: 2 }])
  expect(JSON.parse(JSON.stringify(payload))).toEqual({
    unknown: 'the processor has no cache "constructor". Its "caches" are: counts',
    again: [true, 'AlreadyExists', { value: '9007199254740993', v: 1 }],
    noKey: [true, 'Unhandled', 'the key is undefined'],
    noVersion: [true, 'Unhandled', expect.stringContaining('"v"')],
    longKey: [true, 'Unhandled', expect.stringContaining('larger than 1 KiB')],
    digests: Array(3).fill('900150983cd24fb0d6963f7d28e17f72'),
  })
  expect(await rig.queued()).toMatchObject([
    { reason: expect.stringMatching(/^p\.js:4:\d+: .*set on the cache "counts" failed with AlreadyExists/) },
  ])
})

describe('a view that is looked up', () => {
  const LOOK_UP = `export default async ({ key }, caches) => [{ key, payload: { found: (await caches('docs').get(key))?.value ?? null } }]`
  const docs = { docs: { type: 'view', view: 'v' } }

  test('catches up first, also for a command, and holds the processor while it is paused', async () => {
    const rig = new ProcessorRig(
      LOOK_UP,
      { caches: docs },
      {
        streams: { raw: { key: 'id' } },
        processors: { feed: { from: 'raw', to: 'people' } },
        views: { v: { from: 'people' } },
      },
    )
    const people = Array.from({ length: 3000 }, (_, id) => ({ id }))
    await rig.send([{ id: 2999 }])
    await rig.send(people, 'raw')
    await rig.use(({ context }) => context.runtime.catchUp(['p']))
    expect(await rig.read()).toMatchObject([{ payload: { found: { id: 2999 } } }])

    await rig.call((millrace) => millrace.pause({ name: 'v' }))
    await rig.send([{ id: 3000 }], 'raw')
    await expect(rig.process([{ id: 3000 }])).rejects.toThrow('"p" waits for what it looks up: "v" is paused')
    await rig.call((millrace) => millrace.resume({ name: 'v' }))
    await expect.poll(async () => (await rig.read())[1]).toMatchObject({ payload: { found: { id: 3000 } } })
  })

  test('makes a key-only view usable, and is not waited for if the processor feeds it', async () => {
    const script = `export default async ({ key }, caches) => {
      await caches('later').get(key)
      return [{ key, payload: { op: 'r', after: (await caches('docs').get(key)).value } }]
    }`
    const rig = new ProcessorRig(
      script,
      { from: 'v', caches: { ...docs, later: { type: 'view', view: 'w' } } },
      {
        views: { v: { from: 'in', mode: 'key-only' }, w: { from: 'out' } },
      },
    )
    await rig.process([{ id: 1, name: 'Ada' }])
    expect(await rig.call((millrace) => millrace.get({ view: 'w', key: 1 }))).toEqual({ id: 1, name: 'Ada' })
  })
})
