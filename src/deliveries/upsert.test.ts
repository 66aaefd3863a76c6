import { describe, expect, test } from 'vitest'
import { ExactNumber } from '../model/exact-number.ts'
import { Refused } from './destination.ts'
import { DeliveryRig, put, refusing, remove, tombstone, VERSIONED } from './testing/rig.ts'

const BAD = refusing('bad', new Refused('Data type', 'It is bad.'))

describe('variations', () => {
  test('of a batch, only the highest of each key is sent, and an ignored one counts as delivered', async () => {
    const rig = await DeliveryRig.onSqlite()
    await rig.deliver(
      put({ id: 1, v: 9 }),
      put({ id: 2, v: 10 }),
      put({ id: 2, v: 9 }),
      put({ id: 2, v: 10 }),
    )
    await rig.deliver(put({ id: 1, v: 8 }))
    expect(rig.parcels.map(({ rows }) => rows.length)).toEqual([2, 1])
    expect(await rig.site.rows('out')).toMatchObject([
      { id: 1, v: 9 },
      { id: 2, v: 10 },
    ])
    expect((await rig.status()).counts).toMatchObject({ processed: 5, delivered: 3, excluded: 2, errors: 0 })
  })

  test.each([1, 1000])(
    'times compare as instants, and long numbers exactly, in batches of %i',
    async (batchSize) => {
      const times = await DeliveryRig.onSqlite({ deliveries: { out: { batchSize } } })
      await times.deliver(
        put({ id: 1, v: '2026-01-01T09:30:00Z' }),
        put({ id: 1, v: '2026-01-01T11:00:00+02:00' }),
      )
      expect(await times.site.rows('out')).toMatchObject([{ v: '2026-01-01T09:30:00.000000Z' }])
      const numbers = await DeliveryRig.onSqlite({ deliveries: { out: { batchSize } } })
      await numbers.deliver(put({ id: 1, v: 9007199254740992n }), put({ id: 1, v: 9007199254740993n }))
      expect((await numbers.site.rows('out'))[0]?.v).toEqual(new ExactNumber('9007199254740993'))
    },
  )

  test('a supplied one rises when the log is made anew', async () => {
    const setup = { stream: { key: 'id' } }
    const first = await DeliveryRig.onSqlite(setup)
    await first.deliver(...['a', 'b', 'c'].map((name) => put({ id: 1, name })))
    const second = await DeliveryRig.on(first.site, { ...setup, deliveries: {} })
    second.base.clock.advance(1)
    await second.restart(setup)
    await second.deliver(put({ id: 1, name: 'anew' }))
    expect(await first.site.rows('out')).toMatchObject([{ name: 'anew' }])
  })

  test('a renamed delivery supplies the same ones', async () => {
    const rig = await DeliveryRig.onSqlite({ stream: { key: 'id' } })
    await rig.deliver(put({ id: 1 }), put({ id: 2 }))
    const before = await rig.site.rows('out')
    rig.base.clock.advance(5000)
    await rig.restart({ stream: { key: 'id' }, deliveries: { renamed: { table: 'out' } } })
    await rig.runtime.idle()
    expect(await rig.site.rows('out')).toEqual(before)
  })

  test('a stream that a delivery comes back to gets higher ones than the other had', async () => {
    const rig = await DeliveryRig.onSqlite({ stream: { key: 'id' } })
    for (const [from, name] of [
      ['in', 'first'],
      ['other', 'second'],
      ['in', 'third'],
    ] as const) {
      rig.base.clock.advance(1000)
      await rig.restart({ stream: { key: 'id' }, deliveries: { out: { from } } })
      await rig.deliver({ ...put({ id: 1, name }), stream: from })
      expect(await rig.site.rows('out')).toMatchObject([{ name }])
    }
  })

  test('a record from before the stream had one is queued', async () => {
    const rig = await DeliveryRig.onSqlite()
    await rig.deliver(put({ id: 1 }), put({ id: 2, v: 'soon' }), put({ id: 3, v: 1 }))
    const reason = expect.stringContaining('streams.in.variation')
    expect(await rig.entries()).toMatchObject([{ reason }, { reason }])
    expect(await rig.site.rows('out')).toMatchObject([{ id: 3 }])
  })
})

describe.each([1, 1000])('deletes, in batches of %i,', (batchSize) => {
  const open = (stream: object = VERSIONED, own = {}) =>
    DeliveryRig.onSqlite({ stream, deliveries: { out: { batchSize, ...own } } })

  test.each([
    ['its own variation', { id: 1, v: 2 }],
    ['no variation', { id: 1 }],
    ['no record', null],
  ])('with %s set the flag, keep the columns, and keep older changes out', async (_, before) => {
    const rig = await open()
    await rig.deliver(put({ id: 1, v: 2, name: 'a' }), remove(1, before), put({ id: 1, v: 2, name: 'late' }))
    expect(await rig.site.rows('out')).toEqual([{ id: 1, v: 2, name: 'a', _deleted: true }])
    await rig.deliver(put({ id: 1, v: 3, name: 'again' }))
    expect(await rig.site.rows('out')).toEqual([{ id: 1, v: 3, name: 'again', _deleted: false }])
  })

  test.each([
    [{ deleted: 'gone' }, false, true],
    [{ deleted: 'gone', fields: { gone: 'integer' } }, undefined, 1],
    [{ deleted: 'gone', fields: { gone: 'timestamp' } }, undefined, '2026-01-01T00:00:00.000000Z'],
    [{ deleted: { field: 'gone', value: 'D' } }, undefined, 'D'],
  ])("use the stream's own flag: %j", async (flag, unset, set) => {
    const rig = await open({ ...VERSIONED, ...flag })
    await rig.deliver(put({ id: 1, v: 1 }), put({ id: 2, v: 1 }), remove(2))
    expect(await rig.site.rows('out')).toEqual([
      { id: 1, v: 1, gone: unset },
      { id: 2, v: 1, gone: set },
    ])
  })

  test('remove rows only when asked to, flagged records too', async () => {
    const messages = [1, 2, 3].map((id) => put({ id, v: 1, old: id === 3 }))
    messages.push(remove(1), put({ id: 2, v: 2, gone: true }))
    const stream = { ...VERSIONED, deleted: 'gone', archived: 'old' }
    const [kept, removed] = [await open(stream), await open(stream, { onDelete: 'delete' })]
    await Promise.all([kept.deliver(...messages), removed.deliver(...messages)])
    expect((await kept.site.rows('out')).map(({ gone, old }) => [gone, old])).toEqual([
      [true, false],
      [true, undefined],
      [false, true],
    ])
    expect(await removed.site.rows('out')).toEqual([{ id: 3, v: 1, old: true, gone: false }])
  })

  test('include tombstones only where the stream says so', async () => {
    const [ignoring, deleting] = [await open(), await open({ ...VERSIONED, tombstones: 'delete' })]
    for (const rig of [ignoring, deleting]) await rig.deliver(put({ id: 1, v: 1 }), tombstone(1))
    expect(await ignoring.site.rows('out')).toMatchObject([{ _deleted: false }])
    expect(await deleting.site.rows('out')).toMatchObject([{ _deleted: true }])
  })

  test('and records that stop passing `where` flag the rows that there are, and make none', async () => {
    const rig = await open(VERSIONED, { where: { state: 'open' } })
    const states = [
      [1, 'open'],
      [2, 'shut'],
      [3, 'open'],
      [1, 'shut'],
    ] as const
    await rig.deliver(...states.map(([id, state], v) => put({ id, v, state })), remove(2), remove(3))
    expect(await rig.site.rows('out')).toMatchObject([
      { id: 1, _deleted: true },
      { id: 3, _deleted: true },
    ])
    await rig.deliver(put({ id: 1, v: 2, state: 'open' }), put({ id: 3, v: 9, state: 'open' }))
    expect((await rig.site.rows('out')).map(({ _deleted }) => _deleted)).toEqual([true, false])
    expect((await rig.status()).counts).toMatchObject({ processed: 6, filtered: 2 })
  })
})

describe('columns', () => {
  test('that are listed take their paths, and the key, the variation and the flags come too', async () => {
    const rig = await DeliveryRig.onSqlite({
      stream: { key: 'id', variation: 'meta.v', archived: 'old' },
      deliveries: {
        out: { columns: { order_id: 'id', city: 'to.city', first: 'tags.0', none: 'to.city.x' } },
      },
    })
    await rig.deliver(
      put({ id: 1, meta: { v: 4 }, to: { city: 'Oslo' }, tags: [{ a: 1 }], old: true, secret: 1 }),
    )
    expect(await rig.site.rows('out')).toEqual([
      { order_id: 1, city: 'Oslo', first: { a: 1 }, meta_v: 4, old: true, _deleted: false },
    ])
  })

  test('are emptied when a record lacks their field, also after a restart', async () => {
    const rig = await DeliveryRig.onSqlite()
    await rig.deliver(put({ id: 1, v: 1, a: 1, b: 1 }))
    await rig.restart({})
    await rig.deliver(put({ id: 1, v: 2, b: null }))
    expect(await rig.site.rows('out')).toEqual([{ id: 1, v: 2, _deleted: false }])
  })

  test('take the key from the message, and one that does not fit the table holds up no other', async () => {
    const rig = await DeliveryRig.onSqlite({ stream: {} })
    await rig.site.sql('CREATE TABLE out (a, b, name TEXT, _variation, PRIMARY KEY (a, b))')
    const keyed = (key: string) => ({ ...put({ id: undefined, name: key }), key })
    await rig.deliver(...['{"a":1}', '{"b":1,"a":2}', '{"a":2.0,"b":1}', '{"a":1,"b":null}', '7'].map(keyed))
    expect(await rig.site.rows('out')).toMatchObject([{ a: 2, b: 1, name: '{"a":2.0,"b":1}' }])
    expect((await rig.entries()).map(({ reason }) => reason.split(/[.:]/)[0])).toEqual([
      "The record's key does not fit",
      'The key field "b" is null',
      'The key is not an object with a field',
    ])
  })

  test('of the key are those that the catalog names', async () => {
    const rig = await DeliveryRig.onSqlite()
    await rig.deliver({ ...put({ id: 1, v: 1 }), key: '{"other":1}' })
    expect(await rig.entries()).toMatchObject([{ reason: expect.stringContaining('is keyed by ["id"]') }])
  })

  test("never let a record's field stand in for one that is supplied", async () => {
    const rig = await DeliveryRig.onSqlite({ stream: { key: 'id' } })
    await rig.deliver(put({ id: 1, _variation: 5 }))
    expect(await rig.entries()).toMatchObject([{ reason: expect.stringContaining('"_variation"') }])
  })
})

describe('a refused row', () => {
  test('goes to the queue alone, and does not take an older change of its key with it', async () => {
    const rig = await DeliveryRig.onSqlite()
    rig.aroundWrite = BAD
    const good = Array.from({ length: 1500 }, (_, id) => put({ id, v: 1, name: 'good' }))
    await rig.deliver(...good.toSpliced(700, 0, put({ id: 5, v: 2, name: 'bad' })))
    expect((await rig.site.rows('out')).filter(({ name }) => name === 'good')).toHaveLength(1500)
    expect(await rig.entries()).toMatchObject([{ stage: 'out', group: 'Data type', reason: 'It is bad.' }])
    expect(await rig.replay()).toMatchObject({ replayed: 0, failed: 1 })
  })

  test('is superseded by a newer change, not by one that merely came later, and never wins over it', async () => {
    const rig = await DeliveryRig.onSqlite()
    rig.aroundWrite = BAD
    await rig.deliver(put({ id: 1, v: 5, name: 'bad' }), put({ id: 2, v: 5, name: 'bad' }))
    await rig.deliver(put({ id: 1, v: 4, name: 'older' }), put({ id: 2, v: 6, name: 'newer' }))
    rig.aroundWrite = (write) => write()
    expect(await rig.replay()).toEqual({ replayed: 1, failed: 0, superseded: 1 })
    expect(await rig.replay({}, true)).toMatchObject({ replayed: 1 })
    expect((await rig.site.rows('out')).map(({ name }) => name)).toEqual(['bad', 'newer'])
  })
})

test.each([VERSIONED, { key: 'id' }])(
  'a queued delete is not superseded by its tombstone: %j',
  async (stream) => {
    const rig = await DeliveryRig.onSqlite({ stream })
    await rig.site.sql('CREATE TABLE out (id PRIMARY KEY, v, _variation)')
    await rig.deliver(put({ id: 1, v: 1 }), remove(1), tombstone(1))
    await rig.site.sql('ALTER TABLE out ADD COLUMN _deleted BOOLEAN')
    expect(await rig.replay()).toMatchObject({ replayed: 1 })
    expect(await rig.site.rows('out')).toMatchObject([{ _deleted: true }])
  },
)
