import { describe, expect, test, vi } from 'vitest'
import { until, upTo } from '../runtime/testing/rig.ts'
import { Outage, Refused } from './destination.ts'
import { openSite as openSnowflake } from './snowflake/testing/site.ts'
import { DeliveryRig, put, refusing, remove, tombstone, VERSIONED } from './testing/rig.ts'
import { openSite as openWebhook } from './webhook/testing/site.ts'

const INSERT = { deliveries: { out: { method: 'insert' } } }
const puts = (count: number, name = 'good') => upTo(count).map((id) => put({ id, v: 1, name }))
const down = () => Promise.reject(new Outage('Connectivity', 'it is down.'))

describe('a batch', () => {
  const gathering = { deliveries: { out: { batchWindow: '100ms', batchSize: 5 } } }

  test('closes when its window ends', async () => {
    const rig = await DeliveryRig.onSqlite(gathering)
    const { clock } = rig.base
    await rig.send(put({ id: 1, v: 1 }))
    await until(() => clock.delaysMs.includes(100))
    clock.advance(99)
    await rig.send(put({ id: 2, v: 1 }))
    await until(() => clock.delaysMs.includes(1))
    expect(rig.parcels).toEqual([])
    clock.advance(1)
    await rig.runtime.idle()
    expect(rig.parcels.map(({ rows }) => rows.length)).toEqual([2])
  })

  test('closes when it is full, with no time passing', async () => {
    const rig = await DeliveryRig.onSqlite(gathering)
    await rig.send(...puts(4))
    await until(() => rig.base.clock.delaysMs.includes(100))
    await rig.deliver(put({ id: 5, v: 1 }))
    await rig.deliver(...puts(10))
    expect(rig.parcels.map(({ rows }) => rows.length)).toEqual([5, 5, 5])
  })
})

describe('an outage', () => {
  test('shows all along, is retried ever more slowly up to 30 s, and costs no message', async () => {
    const rig = await DeliveryRig.onSqlite({ deliveries: { out: { batchWindow: '100ms' } } })
    const timers = vi.spyOn(rig.base.clock, 'after')
    let attempts = 0
    rig.aroundWrite = () => {
      attempts++
      return down()
    }
    await rig.send(...puts(3))
    const failures = new Set<unknown>()
    const watch = async () => {
      if (attempts > 1) failures.add((await rig.status()).failure)
      return attempts > 12
    }
    await rig.base.whileTimePasses(until(watch))
    // Only jitter gives fractions.
    const pauses = timers.mock.calls
      .map(([delayMs]) => delayMs)
      .filter((delayMs) => !Number.isInteger(delayMs))
    expect([pauses[0], ...pauses.slice(9, 12)].map((ms = 0) => Math.ceil(ms / 15_000))).toEqual([1, 2, 2, 2])
    expect([...failures]).toEqual(['Connectivity: it is down.'])
    rig.aroundWrite = (write) => write()
    await rig.idle()
    expect(await rig.status()).toMatchObject({
      state: 'running',
      queued: 0,
      counts: { processed: 3, delivered: 3 },
    })
  })

  test('is what a silent destination amounts to', async () => {
    const rig = await DeliveryRig.onSqlite({ deliveries: { out: { timeout: '45s' } } })
    rig.aroundWrite = () => new Promise(() => {})
    await rig.send(...puts(1))
    await until(
      () =>
        rig.base.clock.delaysMs.includes(45_000) && rig.status().then(({ counts }) => 'processed' in counts),
    )
    await rig.base.whileTimePasses(until(async () => (await rig.status()).state === 'failing'))
    expect((await rig.status()).failure).toContain('"db" did not answer within 45 s')
    await rig.base.whileTimePasses(rig.runtime.close())
  })

  test('in the middle of a backlog keeps what was written before it', async () => {
    const rig = await DeliveryRig.onSqlite({ deliveries: { out: { batchSize: 10 } } })
    rig.aroundWrite = (write) => (rig.parcels.length < 2 ? write() : down())
    await rig.send(...puts(50))
    await until(async () => (await rig.status()).state === 'failing')
    expect(await rig.status()).toMatchObject({ lag: 30, counts: { delivered: 20 } })
  })
})

describe('an insert', () => {
  test('appends every change in order, and a delete once though a tombstone follows it', async () => {
    const rig = await DeliveryRig.onSqlite({ ...INSERT, stream: { ...VERSIONED, tombstones: 'delete' } })
    await rig.deliver(
      put({ id: 1, v: 2 }),
      put({ id: 1, v: 1 }),
      put({ id: 1, v: 1 }),
      remove(1, { id: 1, v: 2 }),
    )
    await rig.deliver(tombstone(1), tombstone(2))
    expect((await rig.site.rows('out')).map(({ id, v, _deleted }) => [id, v, _deleted])).toEqual([
      [1, 2, false],
      [1, 1, false],
      [1, 1, false],
      [1, 2, true],
      [2, undefined, true],
    ])
  })

  test('under `where` leaves out the deletes of records that fail it, but not those that cannot tell', async () => {
    const rig = await DeliveryRig.onSqlite({ deliveries: { out: { method: 'insert', where: { v: 1 } } } })
    await rig.deliver(
      put({ id: 1, v: 1 }),
      put({ id: 2, v: 2 }),
      remove(2, { id: 2, v: 2 }),
      remove(3, { id: 3, v: null }),
    )
    expect((await rig.site.rows('out')).map(({ id }) => id)).toEqual([1, 3])
  })

  test('keeps its mark short however many rows are refused, and replays each once', async () => {
    const rig = await DeliveryRig.onSqlite(INSERT)
    rig.aroundWrite = refusing('bad', new Refused('Schema', 'It is bad.'))
    await rig.deliver(...upTo(300).map((id) => put({ id, v: 1, name: id % 10 ? 'bad' : 'good' })))
    rig.aroundWrite = (write) => write()
    expect(await rig.replay({ group: 'Data type' })).toMatchObject({ replayed: 0 })
    expect(await rig.replay({ group: 'Schema' })).toMatchObject({ replayed: 270 })
    expect((await rig.site.rows('out')).map(({ id }) => Number(id)).sort((a, b) => a - b)).toEqual(upTo(300))
    expect(Math.max(...rig.parcels.map(({ advance }) => advance?.to.length ?? 0))).toBeLessThan(1100)
  })

  test('into Snowflake counts the rows that it drops as errors, once, and says when they arrived', async () => {
    const rig = await DeliveryRig.on(await openSnowflake(), INSERT)
    rig.site.double.checkRow = (row) => (row.name === 'bad' ? 'It is bad' : undefined)
    await rig.deliver(...puts(3), ...puts(2, 'bad'))
    await rig.restart(INSERT)
    await rig.deliver(...puts(1))
    expect((await rig.status()).counts).toMatchObject({ processed: 6, delivered: 4, errors: 2 })
    expect(await rig.entries()).toMatchObject([
      {
        reason: expect.stringMatching(/^Snowflake dropped 2 rows.*It is bad/),
        message: '{"stream":"in","from":"2026-01-01T00:00:00.000Z","to":"2026-01-01T00:00:00.001Z"}',
      },
    ])
  })
})

test('after a crash a webhook gets the same request again, though more has arrived since', async () => {
  const rig = await DeliveryRig.on(await openWebhook(), {})
  rig.beforeCommit = () => {
    throw new Error('a planned crash')
  }
  await rig.send(...puts(2))
  await until(async () => (await rig.status()).state === 'failing')
  await rig.send(put({ id: 3, v: 1 }))
  rig.beforeCommit = () => {}
  await rig.restart({})
  await rig.runtime.idle()
  const [first, second, third] = rig.site.requests.map(({ headers, body }) => [
    headers['idempotency-key'],
    body,
  ])
  expect(second).toEqual(first)
  expect(third?.[0]).not.toBe(first?.[0])
  expect(await rig.site.rows('out')).toHaveLength(3)
})

test('a changed delivery goes on where it was, unless it has another table or method', async () => {
  const rig = await DeliveryRig.onSqlite(INSERT)
  await rig.deliver(...puts(2))
  await rig.restart({ deliveries: { out: { method: 'insert', where: { id: { $gt: 0 } } } } })
  await rig.deliver(...puts(1))
  await rig.restart({ deliveries: { out: { table: 'other' } } })
  await rig.runtime.idle()
  expect([(await rig.site.rows('out')).length, (await rig.site.rows('other')).length]).toEqual([3, 2])
})

test('an insert that begins again is not held back by its earlier place', async () => {
  const rig = await DeliveryRig.on(await openSnowflake(), INSERT)
  await rig.deliver(...puts(2))
  for (const table of ['other', 'out']) {
    await rig.restart({ deliveries: { out: { table } } })
    await rig.runtime.idle()
  }
  expect(await rig.site.rows('out')).toHaveLength(4)
})

test('nothing is written before the log is durable', async () => {
  const rig = await DeliveryRig.onSqlite({ stream: { key: 'id' } })
  await rig.runtime.idle()
  const flush = vi.spyOn(rig.runtime.storage, 'flush')
  const flushes: unknown[] = []
  rig.aroundWrite = (write) => {
    flushes.push(...flush.mock.settledResults)
    return write()
  }
  await rig.deliver(...puts(1))
  expect(flushes).toMatchObject([{ type: 'fulfilled' }])
})

test('a webhook that refuses some events is not sent the whole backlog after each', async () => {
  const rig = await DeliveryRig.on(await openWebhook(), {})
  const refuse = refusing('bad', new Refused('Data validation', 'It is bad.'))
  let rowsSent = 0
  rig.aroundWrite = (write, parcel) => {
    rowsSent += parcel.rows.length
    return refuse(write, parcel)
  }
  await rig.deliver(...upTo(200).map((id) => put({ id, v: 1, name: id % 20 ? 'good' : 'bad' })))
  expect(await rig.site.rows('out')).toHaveLength(190)
  expect(rowsSent).toBeLessThan(6 * 200)
})
