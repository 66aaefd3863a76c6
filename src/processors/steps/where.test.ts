import { expect, it } from 'vitest'
import { openSqliteStorage } from '../../storage/sqlite/sqlite-storage.ts'
import { newSite } from '../../storage/testing/site.ts'
import { Caller, logged, planned, resultOf } from './testing/rig.ts'

const where = { open: true }
const VERSIONED = { variation: ['v'] }

const change = (op, before, after) => JSON.stringify({ op, before, after })
const open = (v) => ({ id: 1, v, open: true })
const shut = (v) => ({ id: 1, v, open: false, note: 'private' })
const create = (record) => change('c', null, record)
const remove = (record) => change('d', record, null)

async function opened(input = {}, settings = {}) {
  const storage = await newSite(openSqliteStorage).open()
  const caller = await Caller.open(storage, planned({ where, ...settings }, input))
  const take = async (payloads, isReplay = false) => {
    const results = await caller.take(
      payloads.map((payload) => logged(payload)),
      payloads.length,
      isReplay,
    )
    return results.map((result) => result && ('reason' in result ? result.group : result.payload))
  }
  const keptRows = async () => {
    const table = await storage.store.table({ name: 'processor/tidy/passed' })
    return (await table.keys({ rowsMax: 100 })).filter((key) => !key.startsWith('#')).length
  }
  return { caller, take, keptRows }
}

it.each([
  [
    'deletes a record that stops passing, once',
    {},
    [create(open(1)), create(shut(2)), create(shut(3)), remove(shut(3))],
    [create(open(1)), remove({ id: 1 }), undefined, undefined],
  ],
  [
    'shows a "before" only if it passes',
    {},
    [change('u', shut(1), open(2)), change('u', open(2), shut(3))],
    [change('u', null, open(2)), remove(open(2))],
  ],
  [
    'cuts a failing "before" of a delete down to key and variation',
    VERSIONED,
    [create(open(1)), remove(shut(2))],
    [create(open(1)), remove({ id: 1, v: 2 })],
  ],
  [
    'deletes the version that was shown',
    VERSIONED,
    [create(open(1)), create(shut(5))],
    [create(open(1)), remove({ id: 1, v: 1 })],
  ],
  [
    'lets no late version bring a record in',
    VERSIONED,
    [create(shut(5)), create(open(4)), create(open(5))],
    [undefined, undefined, undefined],
  ],
  [
    'passes on a late version of a record that is shown',
    VERSIONED,
    [create(open(5)), create(open(4)), create(shut(3))],
    [create(open(5)), create(open(4)), undefined],
  ],
  ['refuses a record without its variation', VERSIONED, [create(open('soon'))], ['Data validation']],
  ['passes tombstones that mean nothing', {}, [null], [null]],
  [
    'passes the tombstone behind a delete that it passed',
    { tombstones: 'delete' },
    [create(open(1)), remove(open(1)), null, null],
    [create(open(1)), remove(open(1)), null, undefined],
  ],
  [
    'only filters payloads that are no change events',
    {},
    ['{"open":true}', '{"open":false}'],
    ['{"open":true}', undefined],
  ],
])('%s', async (_, input, payloads, expected) => {
  expect(await (await opened(input)).take(payloads)).toEqual(expected)
})

it('gives the delete again on replay, as a script may have failed on it', async () => {
  const { take } = await opened(VERSIONED)
  await take([create(open(1)), create(shut(2))])
  expect(await take([create(shut(2))], true)).toEqual([remove({ id: 1, v: 2 })])
  await take([create(open(3))])
  expect(await take([create(open(3))], true)).toEqual([create(open(3))])
  await take([remove(open(3))])
  expect(await take([remove(open(3))], true)).toEqual([remove(open(3))])
})

it('takes a record as gone once its shown version fails on replay', async () => {
  const { take } = await opened(VERSIONED)
  await take([create(open(1))])
  expect(await take([create(shut(1))], true)).toEqual([remove({ id: 1, v: 1 })])
  expect(await take([create(shut(2))])).toEqual([undefined])
})

it('forgets the variations that it has seen when the stream gets another', async () => {
  const storage = await newSite(openSqliteStorage).open()
  await (await Caller.open(storage, planned({ where }, VERSIONED))).take([logged(create(open(100)))])
  const caller = await Caller.open(storage, planned({ where }, { variation: ['w'] }), { isNew: false })
  expect(await caller.take([logged(create({ ...shut(100), w: 1 }))])).toMatchObject([
    { payload: remove({ id: 1, w: 1 }) },
  ])
})

it('does not count an invalid record as shown or seen, and validates none that fails', async () => {
  const { take } = await opened(VERSIONED, { validate: { properties: { v: { maximum: 4 } } } })
  const results = await take([create(open(9)), create(shut(2)), create(open(3)), create(shut(8))])
  expect(results).toEqual(['Data validation', undefined, create(open(3)), remove({ id: 1, v: 3 })])
})

it('puts the delete that it makes through the later steps, without the values of the update', async () => {
  const { caller } = await opened({ variation: ['meta', 'at'] }, { hash: ['id'], rename: { meta: 'm' } })
  const update =
    '{"op":"u","after":{"id":1,"meta":{"at":"2026-01-02"}},"updateDescription":{"a":1},"ts_ms":7}'
  const [put, deleted] = await caller.take([
    logged(create({ ...open(1), meta: { at: '2026-01-01' } })),
    logged(update),
  ])
  expect(deleted.key).toBe(put.key)
  expect(JSON.parse(deleted.payload)).toEqual({
    op: 'd',
    before: { ...JSON.parse(put.key), m: { at: '2026-01-01' } },
    after: null,
    ts_ms: 7,
  })
  expect(put.key).toMatch(/^\{"id":"[0-9a-f]{64}"\}$/)
})

it('keeps a row only while a record is shown', async () => {
  const { take, keptRows } = await opened({ tombstones: 'delete' })
  const counts = []
  for (const payloads of [
    [create(shut(1))],
    [create(open(2))],
    [create(shut(3))],
    [create(open(4)), remove(null), null],
  ]) {
    await take(payloads)
    counts.push(await keptRows())
  }
  expect(counts).toEqual([0, 1, 0, 0])
})

it('tells keys apart by value and by HEAD, however they are spelt', async () => {
  const { caller } = await opened({ derivation: { heads: ['a', 'b'], added: [], keyOnly: false } })
  const under = (head, record, key) => ({ ...logged(create(record), key), headers: { head } })
  const results = await caller.take([
    under('a', open(1), '{"id":1,"n":2}'),
    under('b', shut(2), '{"id":1,"n":2}'),
    under('a', shut(2), '{"id":"1","n":2}'),
    under('a', shut(2), '{"n":2,"id":1.0}'),
  ])
  expect(results.map((result) => result && JSON.parse(result.payload).op)).toEqual([
    'c',
    undefined,
    undefined,
    'd',
  ])
})

it.each([
  [create(open(1)), create(open(1))],
  [create(shut(1)), undefined],
  [remove(open(1)), remove(open(1))],
  [remove(shut(1)), undefined],
  [remove({ id: 1 }), remove({ id: 1 })],
])('needs no state for %s on a keyless stream', async (payload, expected) => {
  expect((await resultOf({ where }, logged(payload), { keyless: true }))?.payload).toBe(expected)
})

it('compares timestamps as instants, and long numbers exactly', async () => {
  const settings = { where: { at: { $gt: '2026-01-01T02:00:00+02:00' }, n: { $gt: 2 ** 53 } } }
  const input = { keyless: true, fields: new Map([['at', 'timestamp']]) }
  const message = logged('{"at":"2026-01-01T01:00:00.000000Z","n":9007199254740993}')
  expect(await resultOf(settings, message, input)).toBe(message)
})
