import { describe, expect, test } from 'vitest'
import { START } from '../storage/log.ts'
import { MODES } from './definition/settings.ts'
import { CUSTOMERS, emitted, put, read, remove, running, snapshot, texts } from './testing/shorthand.ts'

const EMPTY = '{"id":1,"orders":[]}'
const FULL = '{"id":1,"orders":[{"id":7,"customerId":1}]}'

describe('modes', () => {
  test.each([
    ['read-delete', [read(EMPTY), read(FULL), `{"op":"d","before":${FULL},"after":null}`, null]],
    ['key-only', [read('null'), read('null'), '{"op":"d","before":null,"after":null}', null]],
    [
      'operation-forwarding',
      [
        `{"op":"c","before":null,"after":${EMPTY}}`,
        `{"op":"u","before":${EMPTY},"after":${FULL}}`,
        `{"op":"d","before":${FULL},"after":null}`,
        null,
      ],
    ],
  ] as const)('%s tells the life of a document', async (mode, payloads) => {
    const rig = await running({ views: { view: { ...CUSTOMERS, mode } } }, [put('customers', { id: 1 })])
    await rig.settle([put('orders', { id: 7, customerId: 1 })])
    expect(await emitted(rig, [remove('customers', 1)])).toEqual(payloads)
  })

  test('operation-forwarding gives each HEAD change of a batch its own message', async () => {
    const rig = await running({ views: { view: { from: 'customers', mode: 'operation-forwarding' } } })
    const changes = [
      snapshot('customers', { id: 1 }),
      put('customers', { id: 1, n: 2 }),
      remove('customers', 1),
    ]
    expect(await emitted(rig, changes)).toEqual([
      '{"op":"r","before":null,"after":{"id":1}}',
      '{"op":"u","before":{"id":1},"after":{"id":1,"n":2}}',
      '{"op":"d","before":{"id":1,"n":2},"after":null}',
      null,
    ])
  })

  test('a document is backfill only if every change behind it was', async () => {
    const rig = await running({ views: { view: CUSTOMERS } }, [
      snapshot('customers', { id: 1 }),
      snapshot('customers', { id: 2 }),
      put('orders', { id: 7, customerId: 2 }),
    ])
    expect((await rig.news('view')).map(({ key, headers }) => [key, headers])).toEqual([
      ['{"id":2}', { head: 'customers' }],
      ['{"id":1}', { head: 'customers', backfill: 'true' }],
    ])
  })
})

test('a node with two parents appears under each, and each HEAD gives documents', async () => {
  const nodes = [
    { id: 'users', edges: { out: ['wrote'] } },
    { id: 'blogs', edges: { out: ['all'] } },
    { id: 'posts', edges: { in: ['wrote', 'all'] } },
  ]
  const edges = [{ id: 'wrote', filter: { $eq: [{ foreign: ['by'] }, { local: ['id'] }] } }, { id: 'all' }]
  const rig = await running({ views: { view: { graph: { nodes, edges }, shape: 'nested' } } }, [
    put('users', { id: 1 }),
    put('blogs', { id: 1 }),
    put('posts', { id: 5, by: 1 }),
  ])
  const document = '{"value":{"id":1},"dependencies":{"posts":[{"value":{"id":5,"by":1},"dependencies":{}}]}}'
  expect((await rig.news('view')).map(({ headers, payload }) => [headers?.head, payload])).toEqual([
    ['blogs', read(document)],
    ['users', read(document)],
  ])
})

test('a view that reads a view follows its changes and deletes, and passes backfill on', async () => {
  const view = { from: 'regions', join: { inner: { on: { id: 'id' } } } }
  const rig = await running({ views: { inner: CUSTOMERS, view } }, [snapshot('regions', { id: 1 })])
  await rig.settle([snapshot('customers', { id: 1 })])
  await rig.settle([put('orders', { id: 7, customerId: 1 })])
  await rig.settle([remove('customers', 1)])
  expect((await rig.news('view')).map(({ payload, headers }) => [payload, headers?.backfill])).toEqual([
    [read('{"id":1,"inner":[]}'), 'true'],
    [read(`{"id":1,"inner":[${EMPTY}]}`), 'true'],
    [read(`{"id":1,"inner":[${FULL}]}`), undefined],
    [read('{"id":1,"inner":[]}'), undefined],
  ])
})

test.each(MODES)('documents outlive the compaction of their stream, in %s mode', async (mode) => {
  const setup = { views: { view: { from: 'customers', mode } } }
  const rig = await running(setup, [put('customers', { id: 1 }), put('customers', { id: 2 })])
  for (const n of [1, 2, 3]) await rig.settle([put('customers', { id: 2, n })])
  expect(await emitted(rig)).toHaveLength(5)
  rig.clock.advance(2 * 86_400_000)
  await rig.start(setup)
  await rig.settle()

  const kept = await rig.storage.log.read(['view'], START, { messagesMax: 100, bytesMax: 2 ** 20 })
  expect(kept?.messages.map(({ key }) => key)).toEqual(['{"id":1}', '{"id":2}'])
  expect(await texts(rig)).toEqual(['{"id":1}', '{"id":2,"n":3}'])
  expect(await emitted(rig, [remove('customers', 1)])).toEqual([
    `{"op":"d","before":${mode === 'key-only' ? null : '{"id":1}'},"after":null}`,
    null,
  ])
})
