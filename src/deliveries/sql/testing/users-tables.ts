import { expect, test } from 'vitest'
import { flagged, live, rowsFor } from '../../testing/rows.ts'
import { failureOf, type SqlRigs, sqlIn } from './sql-rig.ts'

export const KEYED = 'id BIGINT PRIMARY KEY, version BIGINT'
export const FLAGGED = `${KEYED}, _deleted BOOLEAN`

export function usersTablesContract({ own, users, site }: SqlRigs): void {
  test('the table and its columns are found in any letter case', async () => {
    await site().sql('CREATE TABLE "MiXed" ("ID" BIGINT PRIMARY KEY, "Version" BIGINT, "ORDER" TEXT)')
    const { write, put } = own({ table: 'mixED' })
    await write([put({ id: 1, version: 1, Order: 'x' })])
    expect(await site().rows('MiXed')).toEqual([{ ID: 1, Version: 1, ORDER: 'x' }])
  })

  test('a field without a column is refused with SQL, after which it goes in', async () => {
    const { write, put, sql, stored } = await users(FLAGGED)
    const record = { id: 1, version: 1, a: 'x', b: 2 }
    await write([put({ id: 1, version: 0, a: null })])
    const failure = await failureOf(write([put(record)]))
    expect(failure).toMatch(/^Refused as Schema: .* no column for "a", "b"/)
    await sql(sqlIn(failure))
    await write([put(record)])
    expect(await stored()).toEqual([live(record)])
  })

  test('a lacking field takes its default, a null is NULL, and other columns stay', async () => {
    const { write, put, sql, stored } = await users(
      `${KEYED}, a INT DEFAULT 7, b INT, mine INT DEFAULT 1, twice BIGINT GENERATED ALWAYS AS (version * 2) STORED`,
    )
    await write([1, 2].map((id) => put({ id, version: 1, a: 1, b: 1 })))
    await sql('UPDATE $t SET mine = 2')
    await write([put({ id: 1, version: 2 }), put({ id: 2, version: 2, a: null })], {
      known: ['a', 'b', 'twice'],
    })
    expect(await stored()).toEqual([
      { id: 1, version: 2, a: 7, mine: 2, twice: 4 },
      { id: 2, version: 2, mine: 2, twice: 4 },
    ])
    expect(await failureOf(write([put({ id: 1, version: 3, twice: 1 })]))).toMatch(/Schema.*generated column/)
  })

  test('an insert keeps its order across rows that take defaults', async () => {
    const { write, put, appended } = await users('id BIGINT, version BIGINT, a INT DEFAULT 7', {
      method: 'insert',
    })
    await write([put({ id: 3, a: 1 }), put({ id: 2 }), put({ id: 1, a: 2 })])
    expect((await appended()).map(({ a }) => a)).toEqual([1, 7, 2])
  })

  test('a key alone deletes a row with NOT NULL columns, but cannot make one', async () => {
    const { write, put, del, stored } = await users(`${FLAGGED}, name TEXT NOT NULL`)
    await write([put({ id: 1, version: 1, name: 'Ada' }), del({ id: 1, version: 1 })])
    await write([del({ id: 2, version: 1, name: 'Bob', unknown: 1 })])
    expect(await failureOf(write([del({ id: 3, version: 1 })]))).toMatch(/^Refused as Data validation/)
    expect(await stored()).toEqual(
      ['Ada', 'Bob'].map((name, at) => flagged({ id: at + 1, version: 1, name })),
    )
  })

  test('without a column for the flag, it warns and refuses only what would set it', async () => {
    const { write, put, del, retire, sql, stored, destination } = await users(KEYED)
    const remarks = await destination.inspect()
    expect(remarks).toMatchObject([{ code: 'no-deleted-column', warning: true }])
    await write([put({ id: 1, version: 1 }), retire({ id: 2, version: 2 })])
    for (const row of [del({ id: 1, version: 2 }), retire({ id: 1, version: 2 })])
      expect(await failureOf(write([row]))).toMatch(/^Refused as Schema/)
    expect(await stored()).toEqual([{ id: 1, version: 1 }])
    await sql(sqlIn(remarks[0]?.fix))
    await write([retire({ id: 1, version: 2 })])
    expect(await stored()).toEqual([flagged({ id: 1, version: 2 })])
  })

  test('onDelete: delete needs no flag', async () => {
    const { write, put, del, stored, destination } = await users(KEYED, { onDelete: 'delete' })
    await write([put({ id: 1, version: 1 }), del({ id: 1, version: 1 })])
    expect([await destination.inspect(), await stored()]).toEqual([[], []])
  })

  test.each([
    ['SMALLINT', [0, 1]],
    ['VARCHAR(5)', ['false', 'true']],
    ['TIMESTAMP NULL', [undefined, expect.stringMatching(/^\d{4}-/)]],
  ])('the flag fits a column of %s', async (type, flags) => {
    const { write, put, del, stored } = await users(`${KEYED}, _deleted ${type}`)
    await write([put({ id: 1, version: 1 }), put({ id: 2, version: 1 }), del({ id: 2, version: 1 })])
    expect((await stored()).map(({ _deleted }) => _deleted)).toEqual(flags)
  })

  test.each([
    ['id BIGINT, version BIGINT', 'no-unique-key'],
    ['id BIGINT, version BIGINT, PRIMARY KEY (id, version)', 'no-unique-key'],
    ['version BIGINT', 'no-unique-key'],
    ['id BIGINT PRIMARY KEY', 'no-variation-column'],
  ])('an upsert into (%s) waits for the SQL that it gives', async (columns, code) => {
    const { write, put, sql, destination } = await users(`_deleted BOOLEAN, ${columns}`)
    const remarks = await destination.inspect()
    expect(remarks.map((remark) => [remark.code, remark.warning])).toEqual([[code, undefined]])
    expect(await failureOf(write([put({ id: 1, version: 1 })]))).toMatch(/^Outage of Schema/)
    await sql(sqlIn(remarks[0]?.fix))
    await write([put({ id: 1, version: 1 })])
    expect(await destination.inspect()).toEqual([])
  })

  test('where messages bring their keys, a row whose key has no index is refused, with SQL', async () => {
    const { write, sql, target, destination } = await users(`${FLAGGED}, code BIGINT`, { key: [] })
    const row = rowsFor(target, ['code']).put({ code: 1, id: 1, version: 1 })
    expect(await destination.inspect()).toEqual([])
    const failure = await failureOf(write([row]))
    expect(failure).toMatch(/^Refused as Schema/)
    await sql(sqlIn(failure))
    await write([row])
    const stray = rowsFor(target, ['other']).put({ other: 1, version: 1 })
    expect(await failureOf(write([stray]))).toMatch(/^Refused as Schema/)
  })

  test('an insert warns of a unique key, with SQL', async () => {
    const { sql, destination } = await users(FLAGGED, { method: 'insert' })
    const remarks = await destination.inspect()
    expect(remarks).toMatchObject([{ code: 'unique-key', warning: true }])
    await sql(sqlIn(remarks[0]?.fix))
    expect(await destination.inspect()).toEqual([])
  })

  test('a number is no variation for a text column', async () => {
    const declared = await users('id BIGINT PRIMARY KEY, version TEXT, _deleted BOOLEAN')
    expect(await declared.destination.inspect()).toMatchObject([{ code: 'text-variation' }])
    const { write, put } = await users(`${FLAGGED}, v TEXT`, { variation: 'v' })
    expect(await failureOf(write([put({ id: 1, v: 9 })]))).toMatch(/^Refused as Data type/)
  })

  test('a second unique key never lets another row be overwritten', async () => {
    const { write, put, del, stored } = await users(`${FLAGGED}, email VARCHAR(20) UNIQUE`)
    const records = ['a', 'b'].map((email, id) => ({ id, version: 1, email }))
    await write(records.map(put))
    for (const row of [
      put({ id: 2, version: 9, email: 'a' }),
      put({ id: 1, version: 9, email: 'a' }),
      del({ id: 2, version: 0, email: 'a' }),
    ]) {
      expect(await failureOf(write([row]))).toMatch(/^Refused as Data validation.*(unique|duplicate)/i)
    }
    expect(await stored()).toEqual(records.map(live))
  })

  test.each([
    ['INT', 1.5, 'Data type'],
    ['INT', 'many', 'Data type'],
    ['INT', '007', 'Data type'],
    ['BOOLEAN', 'perhaps', 'Data type'],
    ['DATE', '2026-02-30', 'Data type'],
    ['DATE', '2026-02-03T10:00:00Z', 'Data type'],
    ['INT NOT NULL', null, 'Data validation'],
    ['INT CHECK (a > 0)', 0, 'Data validation'],
  ])('a column of %s refuses %j as %s', async (type, a, group) => {
    const { write, put, stored } = await users(`${KEYED}, a ${type}`)
    expect(await failureOf(write([put({ id: 1, version: 1, a })]))).toMatch(`Refused as ${group}:`)
    expect(await stored()).toEqual([])
  })

  test('a column that is dropped while it runs is noticed', async () => {
    const { write, put, sql, stored } = await users(`${KEYED}, a INT`)
    await write([put({ id: 1, version: 1, a: 1 })])
    await sql('ALTER TABLE $t DROP COLUMN a')
    await write([put({ id: 1, version: 2, a: null })])
    expect(await stored()).toEqual([{ id: 1, version: 2 }])
  })
}
