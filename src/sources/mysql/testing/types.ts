import { expect } from 'vitest'
import { eachField } from '../../../model/json-text.ts'
import type { Subject } from '../../capture/database.ts'
import type { MysqlSite } from './site.ts'
import { Tap } from './tap.ts'

/** A column's type, and its values: each as SQL, and as the JSON that records show. */
type Case = [type: string, ...values: [sql: string, json: string][]]

const same = (...numbers: string[]) => numbers.map((number): [string, string] => [number, number])
const texts = (...given: string[]) =>
  given.map((text): [string, string] => [`'${text}'`, JSON.stringify(text)])
const MEMBERS = Array.from({ length: 64 }, (_, at) => `'m${at}'`).join()
const LONG = 'é'.repeat(255)

// biome-ignore format: a table
const COMMON: Case[] = [
  ['POINT', ['POINT(1, 2)', '"AAAAAAEBAAAAAAAAAAAA8D8AAAAAAAAAQA=="']],
  ['YEAR', ...same('2155', '1901', '0')],
  ['TINYINT', ...same('-128', '127')],
  ['TINYINT UNSIGNED', ...same('255')],
  ['BOOLEAN', ['TRUE', '1'], ['7', '7']],
  ['SMALLINT', ...same('-32768')],
  ['MEDIUMINT', ...same('-8388608')],
  ['MEDIUMINT UNSIGNED', ...same('16777215')],
  ['BIT(1)', ...same('1', '0')],
  ['BIT(10)', ...same('513')],
  ['BIT(64)', ...same('18446744073709551615')],
  ['INT', ...same('-2147483648')],
  ['INT UNSIGNED', ...same('4294967295')],
  ['BIGINT', ...same('-9223372036854775808', '9007199254740993')],
  ['BIGINT UNSIGNED', ...same('18446744073709551615', '0')],
  ['BIGINT(12) ZEROFILL', ...same('42')],
  ['DECIMAL(8,2) ZEROFILL', ...same('4.20')],
  ['DECIMAL(10,2)', ...same('12.50', '-0.01', '0.00')],
  ['DECIMAL(9,9)', ...same('-0.000000001')],
  ['DECIMAL(18,0)', ...same('-100000000000000001')],
  ['DECIMAL(65,30)', ...same(`-${'9'.repeat(35)}.${'0'.repeat(29)}1`)],
  ['FLOAT', ...same('1.1', '1234567.9', '-3.4028233e+38', '1e-30')],
  ['FLOAT(7,2)', ...same('12.34')],
  ['DOUBLE', ...same('0.1', '0.30000000000000004', '1.7976931348623157e+308', '5e-324')],
  ['DOUBLE(10,2)', ...same('0.25')],
  ['DATE', ...texts('2024-02-29', '0001-01-01'), ["'0000-00-00'", 'null'], ["'2026-00-04'", 'null']],
  ['DATETIME', ["'9999-12-31 23:59:59'", '"9999-12-31T23:59:59.000000Z"'], ["'2026-03-00 01:00:00'", 'null']],
  ['DATETIME(1)', ["'2026-03-04 09:30:00.9'", '"2026-03-04T09:30:00.900000Z"'], ['0', 'null']],
  ['DATETIME(6)', ["'1000-01-01 00:00:00.000001'", '"1000-01-01T00:00:00.000001Z"']],
  ['TIMESTAMP NULL', ["'2038-01-19 03:14:07'", '"2038-01-19T03:14:07.000000Z"'], ['0', 'null']],
  ['TIMESTAMP(3) NULL', ["'1970-01-01 00:00:01.012'", '"1970-01-01T00:00:01.012000Z"'], ['0', 'null']],
  ['TIME', ...texts('-838:59:59', '00:00:00', '-00:01:00', '09:30:00')],
  ['TIME(1)', ...texts('-00:00:00.1', '-01:00:00.0', '100:00:00.9')],
  ['TIME(4)', ...texts('-00:00:01.0001', '23:59:59.9999')],
  ['TIME(6)', ...texts('-838:59:58.999999', '00:00:00.000001')],
  ['CHAR(5)', ["'a  '", '"a"'], ...texts('', ' 😀')],
  ['CHAR(255)', ...texts(LONG)],
  ['VARCHAR(10)', ...texts('a  ', '\uFEFF"\n'), ["'\\0\\\\'", '"\\u0000\\\\"']],
  ['VARCHAR(300)', ...texts(LONG)],
  ['TINYTEXT', ...texts('x')],
  ['MEDIUMTEXT', ...texts('😀')],
  ['LONGTEXT', ...texts('{"a": 1}')],
  ['VARCHAR(9) CHARSET latin1', ...texts('é€\u0081')],
  ['TEXT CHARSET cp1251', ...texts('Привет')],
  ['VARCHAR(9) CHARSET sjis', ...texts('日本ｱ〜a')],
  ['VARCHAR(9) CHARSET ujis', ...texts('日丂ｱ')],
  ['CHAR(9) CHARSET ucs2', ["'é日 '", '"é日"']],
  ['VARCHAR(9) CHARSET utf16', ...texts('😀a')],
  ['VARCHAR(9) CHARSET utf16le', ...texts('😀a')],
  ['CHAR(9) CHARSET utf32', ...texts('😀a')],
  ['BINARY(4)', ["x'ff20'", '"/yAAAA=="'], ["''", '"AAAAAA=="']],
  ['BINARY(16)', ["x'01'", '"AQAAAAAAAAAAAAAAAAAAAA=="']],
  ['VARBINARY(4)', ["x'ff00'", '"/wA="'], ["''", '""']],
  ['BLOB', ["x'00fffe'", '"AP/+"']],
  [`ENUM('z', 'it''s', 'a,b\\\\', 'unsigned')`, ['2', `"it's"`], ['3', '"a,b\\\\"'], ["'no'", '""']],
  [`ENUM('é', 'ü') CHARSET latin1`, ...texts('ü')],
  [`SET('b', 'a')`, ["'a,b'", '"b,a"'], ...texts('')],
  [`SET(${MEMBERS})`, ...texts('m0,m31,m32,m63')],
  ['JSON',
    [`'{"a": [1, -70000, true, null, "x y"], "bb": {"c": 18446744073709551615}}'`,
      '{"a":[1,-70000,true,null,"x y"],"bb":{"c":18446744073709551615}}'],
    [`'{"__proto__": 0.1}'`, '{"__proto__":0.1}'],
    [`'"é\\\\n"'`, '"é\\n"'],
    [`JSON_ARRAY(REPEAT('x', 70000), 70000, 1)`, `["${'x'.repeat(70_000)}",70000,1]`]],
  ['INT AS (id * 2) VIRTUAL', ...['0', '2', '4', '6', '8'].map((n): [string, string] => ['DEFAULT', n])],
  ['INT AS (id + 1) STORED', ...['1', '2', '3', '4', '5'].map((n): [string, string] => ['DEFAULT', n])],
  ['INT INVISIBLE', ...same('5')],
]

// biome-ignore format: a table
const MARIADB: Case[] = [
  ['UUID', ...texts('123e4567-e89b-12d3-a456-426655440000', 'f47ac10b-58cc-4372-a567-0e02b2c3d400')],
  ['INET6', ...texts('2001:db8::', '::ffff:192.0.2.1', '1:0:2:3:4:5:6:7', '::')],
  ['INET4', ...texts('192.0.2.0')],
  ['VARCHAR(255) COMPRESSED CHARSET latin1', ...texts(LONG, 'a', '')],
  ['BLOB COMPRESSED', ["REPEAT('a', 300)", `"${'YWFh'.repeat(100)}"`]],
  ['JSON', [`'[1.50, 1e400 ]'`, '[1.50,1e400]'], [`'1.'`, '"1."']],
  ['TEXT UNIQUE', ...texts('with a hidden column')],
]

// biome-ignore format: a table
const MYSQL: Case[] = [
  ['VARCHAR(9) CHARSET gb18030', ...texts('日😀€a')],
  ['JSON',
    [`'[1.0, 1e21, 1.5e-9, 1e300, "\\\\u001f\\\\u007f"]'`, '[1,1000000000000000000000,0.0000000015,1e300,"\\u001f\u007f"]'],
    [`JSON_ARRAY(-1.50, DATE '2026-03-04', TIME '-01:02:03.5', TIMESTAMP '2026-03-04 09:30:00')`,
      '[-1.5,"2026-03-04","-01:02:03.500000","2026-03-04 09:30:00.000000"]'],
    [`JSON_ARRAY(CAST(REPEAT('a', 60) AS BINARY))`, `["base64:type15:${'YWFh'.repeat(19)}\\nYWFh"]`]],
  ['INT, INDEX ((id + 7))', ...same('1')],
]

const ROW_COUNT = 5

/** Makes a table with every type, and expects each value from an insert, an update, a delete and a read. */
export async function expectEveryType(site: MysqlSite): Promise<void> {
  const cases = [...COMMON, ...(site.isMariaDb ? MARIADB : MYSQL)]
  const columns = cases.map(([type], at) => `c${at} ${type}`)
  const ids = Array.from({ length: ROW_COUNT }, (_, id) => id)
  const rows = ids.map((id) => `(${[id, ...cases.map(([, ...values]) => values[id]?.[0] ?? 'NULL')]})`)
  await site.sql(`CREATE TABLE every (id INT PRIMARY KEY, ${columns}, touched INT)`)
  const tap = await Tap.following(site)
  await site.sql(`INSERT INTO every (id, ${cases.map((_, at) => `c${at}`)}) VALUES ${rows}`)
  const { records } = await tap.read(tap.tables[0] as Subject)
  await site.sql('UPDATE every SET touched = 1', 'DELETE FROM every')
  const changes = (await tap.entries()).filter((entry) => entry.kind === 'change')

  const byType = (given: (string | null)[]) => {
    const fields = given.map((record) => {
      const texts: string[] = []
      eachField(record ?? '', (_, text) => texts.push(text))
      return texts
    })
    return cases.map(([type], at) => `${type}: ${fields.map((texts) => texts[at + 1]).join(' | ')}`)
  }
  const expected = cases.map(
    ([type, ...values]) => `${type}: ${ids.map((id) => values[id]?.[1] ?? 'null').join(' | ')}`,
  )
  const touched = records.map((record) => record.replace(/null}$/, '1}'))
  expect(byType(records)).toEqual(expected)
  expect(byType(changes.slice(0, ROW_COUNT).map(({ after }) => after))).toEqual(expected)
  expect(changes.map(({ op, before, after }) => [op, before, after])).toEqual([
    ...ids.map((id) => ['c', null, records[id]]),
    ...ids.map((id) => ['u', records[id], touched[id]]),
    ...ids.map((id) => ['d', touched[id], null]),
  ])
}
