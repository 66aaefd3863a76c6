import { expect, test } from 'vitest'
import { numberFrom } from '../../../model/exact-number.ts'
import { range } from '../../testing/contract/rig.ts'
import { flagged, live, rowsFor } from '../../testing/rows.ts'
import { failureOf, type SqlRigs } from './sql-rig.ts'

export function ownTablesContract({ own, site }: SqlRigs): void {
  test('an inferred integer later takes a fraction, and more than 64 bits', async () => {
    const { write, put, stored } = own()
    const records = [10, 10.5, numberFrom('18446744073709551616')].map((n, id) => ({ id, version: 1, n }))
    for (const record of records) await write([put(record)])
    expect(await stored()).toEqual(records.map(live))
  })

  test('a record with too many fields adds no column', async () => {
    const { write, put, stored } = own()
    const wide = Object.fromEntries(range(2100).map((at) => [`f${at}`, at]))
    const refusal = () => failureOf(write([put({ id: 2, version: 1, ...wide })]))
    expect(await refusal()).toMatch(/^Refused as Schema.* columns/)
    await write([put({ id: 1, version: 1 })])
    expect(await refusal()).toMatch(/^Refused as Schema.* columns/)
    await write([put({ id: 1, version: 2, fresh: 1 })])
    expect(await stored()).toEqual([live({ id: 1, version: 2, fresh: 1 })])
  })

  test('a declared integer takes neither', async () => {
    const { write, put } = own({ types: { n: 'integer' } })
    const failure = (n: string) => failureOf(write([put({ id: 1, version: 1, n: numberFrom(n) })]))
    expect(await failure('10.5')).toMatch(/^Refused as Data type: The value 10.5 .*"n".* rounded/)
    expect(await failure('9223372036854775808')).toMatch(/^Refused as Data validation/)
  })

  test('a field that has only been null gets no column, and an excluded row tells a type', async () => {
    const { write, put, sql, stored } = own()
    await write([put({ id: 1, version: 2, a: null, b: null })], {
      excluded: [put({ id: 1, version: 1, b: 5 })],
    })
    await sql('ALTER TABLE $t ADD COLUMN a TEXT')
    expect(await failureOf(write([put({ id: 2, version: 1, b: 'five' })]))).toMatch(/^Refused as Data type/)
    expect(await stored()).toEqual([live({ id: 1, version: 2 })])
  })

  test('values of mixed types make a column that holds them all', async () => {
    const { write, put, stored } = own()
    await write([put({ id: 1, version: 1, a: 1, b: 'x' }), put({ id: 2, version: 1, a: '007', b: [1] })])
    expect(await stored()).toMatchObject([
      { a: '1', b: 'x' },
      { a: '007', b: [1] },
    ])
  })

  test('an undeclared variation gets its column late, and as text is a time', async () => {
    const { write, put, del, stored, destination } = own({ variation: 'at' })
    await write([del({ id: 1 })])
    expect(await destination.inspect()).toEqual([])
    const at = '2026-01-31T10:00:00.000001Z'
    await write([put({ id: 1, at })])
    expect(await failureOf(write([put({ id: 1, at: 7 })]))).toMatch(/^Refused as Data type/)
    expect(await stored()).toEqual([live({ id: 1, at })])
  })

  test('long decimal variations compare as numbers', async () => {
    const { write, put, stored } = own({ types: { version: 'decimal' } })
    const versions = ['9.00000000000000000001', '10', '10.00000000000000000001', '9.5', '10'].map(numberFrom)
    for (const version of versions) await write([put({ id: 1, version })])
    expect(await stored()).toEqual([live({ id: 1, version: versions[2] ?? null })])
  })

  test('the keys 1 and "1" never share a row', async () => {
    const { write, target, destination } = own({ key: ['code'] })
    const { put } = rowsFor(target)
    const mixed = [1, 'stray'].map((code) => put({ code, version: 1 }))
    expect(await failureOf(write(mixed))).toMatch(/^Refused as Data type: The value "stray"/)
    for (const code of [1, 1.5]) await write([put({ code, version: 1 })])
    expect(await failureOf(write([put({ code: '1', version: 2 })]))).toMatch(/^Refused as Data type/)
    expect(await destination.variations?.([put({ code: '1' }), put({ code: 1 })])).toEqual(['null', '1'])
  })

  test('a delete of a row that exists adds no column, whatever it holds', async () => {
    const { write, put, del, stored, sql } = own()
    await write([put({ id: 1, version: 1, n: 1 })])
    await write([del({ id: 1, version: 2, n: 'one', N: 1, extra: 1, '': 1 })])
    await sql('ALTER TABLE $t ADD COLUMN extra TEXT')
    expect(await stored()).toEqual([flagged({ id: 1, version: 2, n: 1 })])
  })

  test.each([
    [{ '': 1 }, /name is empty/],
    [{ 'a\0b': 1 }, /name holds/],
    [{ name: 1, NAME: 2 }, /both go to the column/],
  ])('refuses the fields %j, and goes on', async (fields, reason) => {
    const { write, put, stored } = own()
    const failure = await failureOf(write([put({ id: 1, version: 1, ...fields })]))
    expect(failure).toMatch(/^Refused as Schema/)
    expect(failure).toMatch(reason)
    await write([put({ id: 2, version: 1, '': null })])
    expect(await stored()).toEqual([live({ id: 2, version: 1 })])
  })

  test('half a character is refused', async () => {
    const { write, put } = own()
    expect(await failureOf(write([put({ id: 1, version: 1, a: 'x\ud800' })]))).toMatch(
      /Data type.*half a char/,
    )
  })

  test('a dropped table is made again, and one that the user makes in its place is not ours', async () => {
    const { write, put, sql, stored } = own()
    await write([put({ id: 1, version: 1 })])
    await sql('DROP TABLE $t')
    await write([put({ id: 2, version: 1 })])
    expect(await stored()).toEqual([live({ id: 2, version: 1 })])
    await sql('DROP TABLE $t; CREATE TABLE $t (id BIGINT PRIMARY KEY, version BIGINT)')
    expect(await failureOf(write([put({ id: 3, version: 1, a: 1 })]))).toMatch(/^Refused as Schema/)
  })

  test('a null empties a column that another worker has added meanwhile', async () => {
    const { write, put, reopen, stored } = own()
    await write([put({ id: 1, version: 1, a: null })])
    await reopen().write([put({ id: 1, version: 2, a: 'x' })])
    await write([put({ id: 1, version: 3, a: null })])
    expect(await stored()).toEqual([live({ id: 1, version: 3 })])
  })

  test('workers make, widen and extend it at once, over the same keys in any order', async () => {
    const { put, del, reopen, stored } = own()
    const ids = range(50)
    const work = async (worker: number) => {
      const { write } = reopen()
      for (const round of range(3)) {
        const version = round * 4 + worker
        const rows = ids.map((id) =>
          put({ id, version, n: round / 2, [`w${worker}`]: null, [`r${round}`]: 1 }),
        )
        await write(worker % 2 ? rows : rows.reverse(), { known: ['r0', 'r1', 'r2'] })
        await write(ids.map((id) => del({ id, version: version - 1 })))
      }
    }
    await Promise.all(range(4).map(work))
    expect(await stored()).toEqual(ids.map((id) => live({ id, version: 11, n: 1, r2: 1 })))
  })

  test('may be named with its schema, and keeps its marks there', async () => {
    const { write, put, destination } = own({ table: `${site().schema}.Qualified`, method: 'insert' })
    await write([put({ id: 1, version: 1 })])
    expect(await site().rows('Qualified')).toEqual([live({ id: 1, version: 1 })])
    expect(await destination.mark?.('live.0')).toBe('1')
  })

  test('a delete notices that the table was dropped', async () => {
    const { write, del, sql, stored } = own()
    await write([del({ id: 1, version: 1 })])
    await sql('DROP TABLE $t')
    await write([del({ id: 2, version: 1 })])
    expect(await stored()).toEqual([flagged({ id: 2, version: 1 })])
  })

  test('a refused row takes the whole insert back, with its mark', async () => {
    const { write, put, sql, appended, destination } = own({ method: 'insert' })
    await write([put({ id: 1, version: 1 })])
    await sql('CREATE UNIQUE INDEX $t_id ON $t (id)')
    const rows = [put({ id: 2, version: 1 }), put({ id: 1, version: 2 })]
    expect(await failureOf(write(rows))).toMatch(/^Refused as Data validation/)
    expect([(await appended()).length, await destination.mark?.('live.0')]).toEqual([1, '1'])
  })

  test('an insert that finds the table altered is made once', async () => {
    const { write, put, sql, appended } = own({ method: 'insert' })
    await write([put({ id: 1, version: 1 })])
    await sql('ALTER TABLE $t ADD COLUMN a TEXT')
    await write([put({ id: 2, version: 1 })])
    expect(await appended()).toEqual([1, 2].map((id) => live({ id, version: 1 })))
  })

  test('marks that were dropped are noticed', async () => {
    const { write, put, sql } = own({ method: 'insert' })
    await write([put({ id: 1, version: 1 })])
    await sql('DROP TABLE _millrace_positions')
    expect(await failureOf(write([put({ id: 2, version: 1 })]))).toMatch(/^Outage.*position.*has moved/)
  })
}
