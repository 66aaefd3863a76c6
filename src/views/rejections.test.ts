import { describe, expect, test } from 'vitest'
import type { ReplayCounts } from '../runtime/replay.ts'
import { stream } from './testing/plan.ts'
import type { Rig } from './testing/rig.ts'
import { CUSTOMERS, emitted, put, read, remove, running, texts } from './testing/shorthand.ts'

function replayAll(rig: Rig): Promise<ReplayCounts> {
  return rig.runtime.replay({}, { retry: () => Promise.reject(new Error('No intake is queued')) })
}

async function queuedMessages(rig: Rig): Promise<string[]> {
  return (await rig.queued()).map(({ message }) => message)
}

describe('a document over the size limit', () => {
  const setup = { views: { view: CUSTOMERS }, documentBytesMax: 100 }
  const customers = [put('customers', { id: 1 }), put('customers', { id: 2 })]
  const longOrder = put('orders', { id: 7, customerId: 1, note: 'x'.repeat(100) })

  test('goes alone to the replay queue, once, and readers keep its last version', async () => {
    const rig = await running(setup, customers)
    await rig.news('view')
    expect(await emitted(rig, [longOrder, put('customers', { id: 2, n: 1 })])).toEqual([
      read('{"id":2,"n":1,"orders":[]}'),
    ])
    expect(await emitted(rig, [put('customers', { id: 1, n: 1 })])).toEqual([])
    expect(await texts(rig)).toEqual(['{"id":1,"orders":[]}', '{"id":2,"n":1,"orders":[]}'])
    expect(await rig.queued()).toMatchObject([
      {
        stage: 'view',
        group: 'Data validation',
        message: '{"key":{"id":1},"payload":null}',
        reason: expect.stringMatching(/\{"id":1\} is larger than 100 B.*limits\.documentSize/),
      },
    ])
  })

  test('stays queued after a replay while it does not fit', async () => {
    const rig = await running(setup, [...customers, longOrder])
    expect(await replayAll(rig)).toEqual({ replayed: 0, failed: 1, superseded: 0 })
    expect(await queuedMessages(rig)).toEqual(['{"key":{"id":1},"payload":null}'])
    expect(await emitted(rig)).toEqual([read('{"id":2,"orders":[]}')])
  })

  test.each([false, true])('comes back by itself once it fits (entry discarded: %s)', async (discarded) => {
    const rig = await running(setup, [...customers, longOrder])
    await rig.news('view')
    if (discarded) await rig.runtime.discard({})
    expect(await emitted(rig, [remove('orders', 7)])).toEqual([read('{"id":1,"orders":[]}')])
    expect(await rig.queued()).toEqual([])
  })

  test('comes back when the limit is raised', async () => {
    const rig = await running(setup, [...customers, longOrder])
    await rig.news('view')
    await rig.start({ ...setup, documentBytesMax: 200 })
    expect(await emitted(rig)).toEqual([
      read(`{"id":1,"orders":[{"id":7,"customerId":1,"note":"${'x'.repeat(100)}"}]}`),
    ])
    expect(await rig.queued()).toEqual([])
  })

  test('leaves the queue when its record is deleted, with no delete if it was never emitted', async () => {
    const rig = await running(setup, [put('customers', { id: 1 }), longOrder])
    expect(await emitted(rig, [remove('customers', 1)])).toEqual([])
    expect(await rig.queued()).toEqual([])
  })

  test('is not left in the queue by a rebuild that renames its HEAD', async () => {
    const rig = await running(setup, [...customers, longOrder, put('clients', { id: 1 })])
    await rig.start({ ...setup, views: { view: { from: 'clients' } } })
    await rig.settle()
    expect(await texts(rig)).toEqual(['{"id":1}'])
    expect(await rig.queued()).toEqual([])
  })

  test('is measured in bytes, and may be exactly at the limit', async () => {
    const rig = await running({ views: { view: { from: 'notes' } }, documentBytesMax: 19 }, [
      put('notes', { id: 1, t: 'éé' }),
      put('notes', { id: 2, t: 'ééa' }),
    ])
    expect(await texts(rig)).toEqual(['{"id":1,"t":"éé"}'])
    expect(await queuedMessages(rig)).toEqual(['{"key":{"id":2},"payload":null}'])
  })
})

describe('an unusable message', () => {
  const views = { view: { from: 'customers' } }

  test.each([
    ['{"id":2}', '{"id":2}', 'The payload is not a change event'],
    ['{"id":2}', '{"op":"c","after":null}', 'The payload is not a change event'],
    ['{"id":2}', '{"op":"c","after":{"id":}}', 'The message is not JSON'],
    ['2', '{"op":"c","after":{"id":2}}', 'The key is not a JSON object'],
  ])('with key %s and payload %s is queued, and its neighbours go on', async (key, payload, reason) => {
    const bad = { stream: 'customers', key, payload }
    const rig = await running({ views }, [put('customers', { id: 1 }), bad, put('customers', { id: 3 })])
    expect(await texts(rig)).toEqual(['{"id":1}', '{"id":3}'])
    expect(await replayAll(rig)).toEqual({ replayed: 0, failed: 1, superseded: 0 })
    expect(await rig.queued()).toMatchObject([
      { message: `{"key":${key},"payload":${payload}}`, reason: expect.stringContaining(reason) },
    ])
  })

  test('is applied by a replay once the settings fit it', async () => {
    const retention = { keepMs: 86_400_000, compact: false }
    const streamsBy = (field: string) => [stream('customers', { variation: [field], retention })]
    const rig = await running({ views, streams: streamsBy('verison') }, [
      put('customers', { id: 1, version: 1 }),
    ])
    expect((await rig.queued())[0]?.reason).toContain(
      'The variation "verison" is not a number or an ISO time',
    )
    await rig.start({ views, streams: streamsBy('version') })
    await rig.settle()
    expect(await replayAll(rig)).toEqual({ replayed: 1, failed: 0, superseded: 0 })
    expect(await texts(rig)).toEqual(['{"id":1,"version":1}'])
    expect(await rig.queued()).toEqual([])
  })
})

test('a join that compares numbers with text is reported, across restarts, until the types agree', async () => {
  const setup = { views: { view: CUSTOMERS } }
  const rig = await running(setup, [put('customers', { id: 1 }), put('orders', { id: 7, customerId: '1' })])
  await rig.start(setup)
  await rig.settle([remove('orders', 99)])
  expect((await rig.status('view')).warnings).toMatchObject([
    {
      code: 'type-mismatch',
      cause: expect.stringMatching(
        /customers\.id, which holds numbers, with orders\.customerId, which holds text/,
      ),
    },
  ])
  await rig.settle([put('orders', { id: 7, customerId: 1 })])
  expect((await rig.status('view')).warnings).toEqual([])
})
