import { expect, test } from 'vitest'
import { numberFrom } from '../../../model/exact-number.ts'
import { live, parcelOf } from '../../testing/rows.ts'
import { openRelay } from './relay.ts'
import { failureOf, type SqlRigs, sqlIn } from './sql-rig.ts'
import { FLAGGED, KEYED } from './users-tables.ts'

/** What holds for PostgreSQL and MySQL, and not for SQLite. */
export function serversContract({ own, users, url }: SqlRigs): void {
  test.each([
    ['VARCHAR(3)', 'abc ', 'Data validation'],
    ['SMALLINT', 40_000, 'Data validation'],
    ['DECIMAL(4,2)', 100, 'Data validation'],
    ['DECIMAL(4,2)', 1.005, 'Data type'],
    ['FLOAT(24)', 16_777_217, 'Data type'],
    ['DOUBLE PRECISION', numberFrom('9007199254740993'), 'Data type'],
    ['TIMESTAMP(3) NULL', '2026-01-01T00:00:00.0005Z', 'Data type'],
  ])('a column of %s refuses %j as %s', async (type, a, group) => {
    const { write, put } = await users(`${KEYED}, a ${type}`)
    expect(await failureOf(write([put({ id: 1, version: 1, a })]))).toMatch(`Refused as ${group}:`)
  })

  test('values are converted where nothing is lost', async () => {
    const { write, put, stored } = await users(
      `${KEYED}, a VARCHAR(2), b DECIMAL(4,2), c FLOAT(24), d TIMESTAMP(3) NULL, e TEXT, f DATE`,
    )
    const d = '2026-01-01T02:00:00.5+02:00'
    for (const version of [1, 2]) {
      await write([
        put({ id: 1, version, a: '😀😀', b: '12.500', c: 0.1, d, e: { x: 1 }, f: '2026-01-31T00:00:00Z' }),
      ])
    }
    expect(await stored()).toEqual([
      {
        id: 1,
        version: 2,
        a: '😀😀',
        b: 12.5,
        c: 0.1,
        d: '2026-01-01T00:00:00.500000Z',
        e: '{"x":1}',
        f: '2026-01-31',
      },
    ])
  })

  test('the flag fits a bit', async () => {
    const { write, put, del, sql } = await users(`${KEYED}, _deleted BIT(1)`)
    for (const version of [1, 2, 1]) await write([put({ id: 1, version }), put({ id: 2, version })])
    await write([del({ id: 2, version: 2 }), del({ id: 3, version: 2 })])
    await write([put({ id: 2, version: 1 })])
    expect(await sql(`SELECT id FROM $t WHERE _deleted = B'1' ORDER BY id`)).toEqual([{ id: 2 }, { id: 3 }])
  })

  test('a variation without microseconds is warned of, and never rounded up', async () => {
    const { write, put, sql, stored, destination } = await users(`${FLAGGED}, t TIMESTAMP(0) NULL`, {
      variation: 't',
    })
    const remarks = await destination.inspect()
    expect(remarks).toMatchObject([{ code: 'coarse-variation', warning: true }])
    await write([put({ id: 1, t: '2026-01-01T00:00:00.900000Z' })])
    expect(await stored()).toEqual([live({ id: 1, t: '2026-01-01T00:00:00.000000Z' })])
    await sql(sqlIn(remarks[0]?.fix))
    expect(await destination.inspect()).toEqual([])
  })

  test('a serial is filled, left alone, and no reason to warn', async () => {
    const columns = 'n SERIAL PRIMARY KEY, id BIGINT, version BIGINT, _deleted BOOLEAN'
    expect(await (await users(columns, { method: 'insert' })).destination.inspect()).toEqual([])
    const { write, put, stored } = await users(`${columns}, UNIQUE (id)`)
    for (const version of [1, 2]) await write([put({ id: 5, version })])
    expect(await stored()).toEqual([live({ n: 1, id: 5, version: 2 })])
  })

  test('a name that the server cannot hold refuses the row, or the table', async () => {
    const { write, put } = own()
    const long = 'n'.repeat(65)
    expect(await failureOf(write([put({ id: 1, version: 1, [long]: 1 })]))).toMatch(
      /Refused as Schema.*longer/,
    )
    expect(await own({ table: long }).destination.inspect()).toMatchObject([{ code: 'bad-table-name' }])
  })

  test('a missing schema is waited for', async () => {
    const { write, put } = own({ table: 'no_such_schema.orders' })
    expect(await failureOf(write([put({ id: 1, version: 1 })]))).toMatch(/^Outage of Schema.*CREATE SCHEMA/s)
  })

  test.each(['upsert', 'insert'] as const)('an idle connection that ends is replaced: %s', async (method) => {
    const relay = await openRelay(url())
    const { write, put, stored } = own({ method }, { url: relay.url })
    for (const id of [1, 2, 3]) {
      await write([put({ id, version: 1 })])
      relay.cut()
      if (id === 1) await stored()
    }
    expect(await stored()).toHaveLength(3)
  })

  test('an insert whose commit goes unanswered is not made twice', async () => {
    const relay = await openRelay(url())
    const { write, put, stored, reopen, destination } = own({ method: 'insert' }, { url: relay.url })
    await write([put({ id: 1, version: 1 })])
    relay.cutAfter('COMMIT')
    expect(await failureOf(write([put({ id: 2, version: 1 })]))).toMatch(/^Outage of Connectivity/)
    expect(await reopen().destination.mark?.('live.0')).toBe('2')
    relay.cutAfter('COMMIT')
    const unmarked = parcelOf([put({ id: 3, version: 1 })])
    expect(await failureOf(destination.write(unmarked))).toMatch(/^Outage of Connectivity/)
    expect(await stored()).toHaveLength(3)
  })

  test('a server that is down or a wrong password is an outage, which tells no secret', async () => {
    const relay = await openRelay(url())
    relay.stop()
    const wrong = new URL(url())
    wrong.password = 'not-the-password'
    for (const address of [relay.url, wrong.href]) {
      const failure = await failureOf(own({}, { url: address }).destination.inspect())
      expect(failure).toMatch(/^Outage of Connectivity: the connection "outside"/)
      expect(failure).not.toContain(new URL(address).password)
    }
  })
}
