import fc from 'fast-check'
import { expect, test } from 'vitest'
import { literal } from '../../connections/mysql/quote.ts'
import { isJson } from '../../model/json.ts'
import { fuzzing } from '../../model/testing/fuzz.ts'
import { siteWith, Tap } from './testing/tap.ts'

const BATCH_ROWS = 250
const digits = (maxLength: number) =>
  fc.string({ unit: fc.constantFrom(...'00123456799'), minLength: 1, maxLength, size: 'max' })
const sign = fc.constantFrom('', '-')
const joined = (...parts: fc.Arbitrary<unknown>[]) => fc.tuple(...parts).map((each) => literal(each.join('')))
const [dash, colon, point, space] = [...'-:. '].map((mark) => fc.constant(mark))
const clock = (hoursMax: number) => [fc.nat(hoursMax), colon, fc.nat(59), colon, fc.nat(59), point, digits(6)]
const day = (min: number, max: number) => [fc.integer({ min, max }), dash, fc.nat(12), dash, fc.nat(31)]
const whole = fc
  .bigInt(-(2n ** 63n), 2n ** 64n)
  .chain((number) => fc.nat(63).map((shift) => `${number >> BigInt(shift)}`))
const text = fc
  .oneof(
    fc.string({ unit: 'binary' }),
    fc.string({ unit: 'binary-ascii' }),
    fc.string({ unit: fc.constantFrom(...'é€ж日ｱ〜 a') }),
  )
  .map(literal)
const hex = (minLength: number, maxLength: number) =>
  fc
    .array(fc.oneof(fc.constant(0), fc.nat(255)), { minLength, maxLength })
    .map((bytes) => `x'${Buffer.from(bytes).toString('hex')}'`)
const of = (values: fc.Arbitrary<string>, ...types: string[]) => types.map((type) => ({ type, values }))
const precisions = (type: string) => [0, 1, 2, 3, 4, 5, 6].map((count) => `${type}(${count}) NULL`)

/** Outside strict mode the server makes each of these fit its column. */
const COLUMNS = [
  ...of(
    whole,
    ...['TINYINT', 'SMALLINT', 'MEDIUMINT', 'INT', 'BIGINT'].flatMap((type) => [type, `${type} UNSIGNED`]),
  ),
  ...of(whole, 'BIT(7)', 'BIT(33)', 'BIT(64)', 'YEAR'),
  ...of(fc.nat(9).map(String), `ENUM('a', '', 'é')`, `SET('a', 'b"', 'é')`),
  ...of(
    joined(sign, digits(12), point, digits(12)),
    'DECIMAL(4,4)',
    'DECIMAL(9,0)',
    'DECIMAL(19,10)',
    'DECIMAL(65,30)',
  ),
  ...of(
    fc
      .oneof(
        fc.double({ noNaN: true, noDefaultInfinity: true }),
        fc.float({ noNaN: true, noDefaultInfinity: true }),
      )
      .map((number) => number.toExponential()),
    'FLOAT',
    'DOUBLE',
    'DOUBLE(20,3)',
  ),
  ...of(joined(...day(1000, 9999), space, ...clock(23)), 'DATE', ...precisions('DATETIME')),
  ...of(joined(...day(1970, 2038), space, ...clock(23)), ...precisions('TIMESTAMP')),
  ...of(joined(sign, ...clock(838)), ...precisions('TIME')),
  ...of(
    text,
    'CHAR(70)',
    'TEXT',
    ...['latin1', 'cp1251', 'sjis', 'ucs2', 'utf16', 'utf32'].map((name) => `VARCHAR(12) CHARSET ${name}`),
  ),
  ...of(hex(0, 8), 'BINARY(5)', 'VARBINARY(300)', 'BLOB', 'TEXT CHARSET latin1'),
  ...of(fc.json({ maxDepth: 2 }).map(literal), 'JSON'),
]

test('random values read the same from the binlog as the server prints them', async () => {
  const site = await siteWith(
    undefined,
    `CREATE TABLE t (id INT PRIMARY KEY, ${COLUMNS.map(({ type }, at) => `c${at} ${type}`)})`,
  )
  const tap = await Tap.following(site)
  const { numRuns, seed } = fuzzing(100)
  const row = fc.tuple(...COLUMNS.map(({ values }) => fc.option(values, { nil: 'NULL', freq: 20 })))
  for (let done = 0; done < numRuns; done += BATCH_ROWS) {
    const rows = fc.sample(row, { numRuns: Math.min(BATCH_ROWS, numRuns - done), seed: seed + done })
    await site.sql('TRUNCATE t', `INSERT INTO t VALUES ${rows.map((cells, id) => `(${id}, ${cells})`)}`)
    const logged = (await tap.entries()).flatMap((entry) => (entry.kind === 'change' ? entry.after : []))
    const { records } = await tap.read(tap.tables[0])
    expect(records.filter(isJson)).toHaveLength(rows.length)
    for (const [at, record] of records.entries())
      expect(logged[at]?.split(',"c')).toEqual(record.split(',"c'))
  }
})
