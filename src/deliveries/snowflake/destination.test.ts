import { randomBytes } from 'node:crypto'
import { describe, expect, test } from 'vitest'
import { Refused } from '../destination.ts'
import { parcelOf, rowOf } from '../testing/rows.ts'
import { channelName } from './channel.ts'
import { newRig, outage, TRACK } from './testing/rig.ts'

describe('a commit', () => {
  test('is awaited, for all that was written', async () => {
    const { double, open, ids } = await newRig()
    const { mark, write, settle } = open()
    const commit = () => double.table('orders').commitNext(channelName(TRACK), double.checkRow)
    const polled = async () => {
      const { length } = double.calls
      await expect.poll(() => double.calls.length, { interval: 5 }).toBeGreaterThan(length + 1)
    }
    double.commitDelayMs = Infinity
    await mark()
    await write(undefined, 'a', { id: 1 })
    await write('a', 'b', { id: 2 })
    const settled = settle().then(ids)
    await polled()
    commit()
    await polled()
    commit()
    expect(await settled).toEqual([1, 2])
  })

  test('that never comes is an outage, and the rows are then written once', async () => {
    const { double, clock, open, ids } = await newRig()
    const [first, second] = [open({ clock }), open()]
    double.commitDelayMs = Infinity
    await first.mark()
    await first.write(undefined, 'a', { id: 1 })
    await expect(first.settle()).rejects.toMatchObject(outage('Connectivity', 'has not committed'))
    double.commitDelayMs = 0
    expect(await second.mark()).toBeUndefined()
    await second.write(undefined, 'a', { id: 1 })
    await second.settle()
    expect(await ids()).toEqual([1])
  })

  test('tells of all the rows that the channel has ever dropped', async () => {
    const { double, open, ids } = await newRig()
    double.checkRow = ({ id }) => (Number(id) < 0 ? 'Failed to cast\na value' : undefined)
    const [first, second] = [open(), open()]
    await first.mark()
    await first.write(undefined, 'a', { id: -1 }, { id: 1 })
    expect((await first.settle()).count).toBe(1)
    await second.write(await second.mark(), 'b', { id: -2 }, { id: 2 })
    expect(await second.settle()).toEqual({
      count: 2,
      reason: expect.stringMatching(
        /\(Failed to cast a value\).*ERROR_TABLE\("ANALYTICS"."PUBLIC"."ORDERS"\)/,
      ),
    })
    expect(await ids()).toEqual([1, 2])
  })

  test('is not awaited on a channel that has failed or gone', async () => {
    const { double, open } = await newRig()
    const { mark, settle } = open()
    await mark()
    const failed = { [channelName(TRACK)]: { channel_status_code: 'ERR_CHANNEL_MUST_BE_REOPENED' } }
    double.fail('status', { status: 200, body: { channel_statuses: failed } })
    await expect(settle()).rejects.toMatchObject(outage('Connectivity', 'MUST_BE_REOPENED'))
    double.fail('status', { status: 200, body: { channel_statuses: {} } })
    await expect(settle()).rejects.toMatchObject(outage('Connectivity', 'it was dropped'))
  })
})

describe('a writer that another has replaced', () => {
  test('cannot append', async () => {
    const { open, ids } = await newRig()
    const old = open()
    await old.mark()
    await open().mark()
    await expect(old.write(undefined, 'a', { id: 1 })).rejects.toMatchObject(outage('Connectivity', 'STALE'))
    expect(await ids()).toEqual([])
  })

  test("does not take the other's commit for its own", async () => {
    const { double, open, ids } = await newRig()
    const [old, young] = [open(), open()]
    double.commitDelayMs = Infinity
    await old.write(await old.mark(), 'a', { id: 1 })
    double.commitDelayMs = 0
    await young.write(await young.mark(), 'b', { id: 2 })
    await young.settle()
    await expect(old.settle()).rejects.toMatchObject(outage('Connectivity', 'has moved'))
    expect(await ids()).toEqual([2])
  })
})

describe('an append', () => {
  test.each([true, false])('whose answer is lost is made once (committed: %s)', async (committed) => {
    const { double, open, ids } = await newRig()
    const [first, second] = [open(), open()]
    double.commitDelayMs = Infinity
    double.fail('append', 'hang up')
    await first.mark()
    await expect(first.write(undefined, 'a', { id: 1 })).rejects.toMatchObject(
      outage('Connectivity', 'no answer'),
    )
    if (committed) double.table('orders').commitNext(channelName(TRACK), double.checkRow)
    double.commitDelayMs = 0
    expect(await second.mark()).toBe(committed ? 'a' : undefined)
    if (!committed) await second.write(undefined, 'a', { id: 1 })
    await second.settle()
    expect(await ids()).toEqual([1])
  })

  test.each([
    [{ status: 500, body: 'Oops' }, '500 (Oops)'],
    [{ status: 404, body: '<html>' }, '404 (<html>)'],
    [{ status: 200, body: '<html>' }, 'without a continuation token'],
  ])('answered with %j is an outage', async (answer, words) => {
    const { double, open } = await newRig()
    const { mark, write } = open()
    double.fail('append', answer)
    await expect(write(await mark(), 'a', { id: 1 })).rejects.toMatchObject(outage('Connectivity', words))
  })

  test('waits out a short throttling', async () => {
    const { double, clock, open } = await newRig()
    const { mark, write } = open({ clock })
    double.throttle('append', 1, '2')
    double.fail('append', { status: 503 }, 2)
    await write(await mark(), 'a', { id: 1 })
    expect(clock.waitsMs).toEqual([2000, 200, 400])
    await expect.poll(() => double.table('orders').rows).toHaveLength(1)
  })

  test.each([undefined, '60'])('gives up on a long one (Retry-After: %s)', async (retryAfter) => {
    const { double, clock, open } = await newRig()
    const { mark, write } = open({ clock })
    double.throttle('append', 100, retryAfter)
    await expect(write(await mark(), 'a', { id: 1 })).rejects.toMatchObject(outage('Connectivity', '429'))
    expect(clock.monotonicMs()).toBeLessThanOrEqual(5000)
  })

  test('over 4 MB once compressed is refused unsent, and the channel goes on', async () => {
    const { double, open, ids } = await newRig()
    const { mark, write, settle } = open()
    const noise = randomBytes(4_000_000).toString('base64')
    const error = await write(await mark(), 'a', { id: 1, noise }).catch((thrown) => thrown)
    expect(error).toBeInstanceOf(Refused)
    expect(error).toMatchObject({ group: 'Data validation', message: expect.stringContaining('4 MB') })
    expect(double.calls).not.toContain('append')
    await write(undefined, 'a', { id: 2, text: 'a'.repeat(4_500_000) })
    await settle()
    expect(await ids()).toEqual([2])
  })

  test('that Snowflake finds too large is refused', async () => {
    const { double, open } = await newRig()
    const { mark, write } = open()
    double.fail('append', { status: 413 })
    await expect(write(await mark(), 'a', { id: 1 })).rejects.toBeInstanceOf(Refused)
  })

  test('keeps a value with line breaks between its tokens on one line', async () => {
    const { site, target, open } = await newRig()
    const { destination, mark, settle } = open()
    const row = { ...rowOf(target, 'put', { id: 1, list: 0 }), values: ['1', '[\r\n "a b"\n]', '1', 'false'] }
    await destination.write(parcelOf([row], { advance: { track: TRACK, from: await mark(), to: 'a' } }))
    await settle()
    expect(await site.rows('orders')).toEqual([{ id: 1, list: ['a b'], version: 1, _deleted: false }])
  })
})

describe('a missing table', () => {
  test('comes with the statements that make it', async () => {
    const { double, open } = await newRig({ types: { 'or"der': 'string', at: 'timestamp' } })
    const { destination, mark } = open({ settings: { role: 'loading' } })
    double.missingTables.add('ORDERS')
    const table = '"ANALYTICS"."PUBLIC"."ORDERS"'
    const cause = expect.stringContaining(`no table ${table}`)
    const fix = [
      'Run in Snowflake:',
      `CREATE TABLE IF NOT EXISTS ${table} ("ID" NUMBER(38, 0), "VERSION" NUMBER(38, 0), "OR""DER" VARCHAR, ` +
        '"AT" TIMESTAMP_TZ(6), "_DELETED" BOOLEAN) ENABLE_SCHEMA_EVOLUTION = TRUE ERROR_LOGGING = TRUE;',
      'GRANT USAGE ON DATABASE "ANALYTICS" TO ROLE "LOADING";',
      'GRANT USAGE ON SCHEMA "ANALYTICS"."PUBLIC" TO ROLE "LOADING";',
      `GRANT INSERT, EVOLVE SCHEMA ON TABLE ${table} TO ROLE "LOADING";`,
    ].join('\n  ')
    expect(await destination.inspect()).toEqual([{ code: 'missing-table', cause, fix }])
    await expect(mark()).rejects.toMatchObject({ problems: [{ code: 'Schema', cause, fix }] })
  })

  test.each([
    { status: 404, body: { error_code: 'ERR_PIPE_DOES_NOT_EXIST_OR_NOT_AUTHORIZED' } },
    {
      status: 200,
      body: { channel_status: { channel_status_code: 'ERR_TABLE_DOES_NOT_EXIST_NOT_AUTHORIZED' } },
    },
  ])('is also told by %j', async (answer) => {
    const { double, open } = await newRig()
    double.fail('open', answer)
    await expect(open().mark()).rejects.toMatchObject(outage('Schema', 'no table'))
  })
})

describe('an inspection', () => {
  test('leaves a running delivery alone', async () => {
    const { double, open, ids } = await newRig()
    const { mark, write, settle } = open()
    await write(await mark(), 'a', { id: 1 })
    expect(await open().destination.inspect()).toEqual([])
    await write('a', 'b', { id: 2 })
    await settle()
    expect(await ids()).toEqual([1, 2])
    expect(double.calls.filter((call) => call === 'open')).toHaveLength(1)
  })

  test('finds a table that has no pipe yet, and leaves no channel', async () => {
    const { double, open } = await newRig()
    expect(await open().destination.inspect()).toEqual([])
    expect(double.table('orders').channels.size).toBe(0)
  })
})
