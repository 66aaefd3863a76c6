import { expect, test } from 'vitest'
import { fieldText } from '../../model/json-text.ts'
import { Probe, siteWith } from './testing/probe.ts'

const raw = String.raw

/** A column's type, its type in the catalog, and pairs of what is stored and the JSON for it. */
const TYPES: [string, string, ...[string, string][]][] = [
  ['smallint', 'integer', ['-32768', '-32768']],
  ['bigint', 'integer', ['9223372036854775807', '9223372036854775807']],
  ['oid', 'integer', ['4294967295', '4294967295']],
  [
    'numeric',
    'decimal',
    ['-12345678901234567890.0123456789000', '-12345678901234567890.0123456789000'],
    ['NaN', '"NaN"'],
    ['-Infinity', '"-Infinity"'],
  ],
  ['real', 'decimal', ['0.1', '0.1'], ['Infinity', '"Infinity"'], ['-0', '-0']],
  [
    'float8',
    'decimal',
    ['0.30000000000000004', '0.30000000000000004'],
    ['1e300', '1e+300'],
    ['NaN', '"NaN"'],
  ],
  ['money', 'decimal', ['-1234567.5', '-1234567.50']],
  ['boolean', 'boolean', ['yes', 'true'], ['no', 'false']],
  [
    'text',
    'string',
    ['', '""'],
    ['é😀\u2028', '"é😀\u2028"'],
    ['a"b\\c\n\t\r\b\f\v\x01', raw`"a\"b\\c\n\t\r\b\f\u000b\u0001"`],
    [raw`\N`, raw`"\\N"`],
    ['\ufeffnull', '"\ufeffnull"'],
  ],
  ['char(3)', 'string', ['a', '"a  "']],
  ['bytea', 'string', [raw`\x00ff5c`, '"AP9c"'], ['', '""']],
  ['uuid', 'string', ['A0EEBC999C0B4EF8BB6D6BB9BD380A11', '"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"']],
  [
    'timestamptz',
    'timestamp',
    ['2026-03-04 10:30+01', '"2026-03-04T09:30:00.000000Z"'],
    ['0001-01-01 00:00:00.12Z', '"0001-01-01T00:00:00.120000Z"'],
    ['-infinity', '"-Infinity"'],
    ['0044-03-15 12:00Z BC', '"0044-03-15 12:00:00+00 BC"'],
    ['12026-03-04 00:00Z', '"12026-03-04 00:00:00+00"'],
  ],
  [
    'timestamp',
    'timestamp',
    ['2026-03-04 09:30:00.000001', '"2026-03-04T09:30:00.000001Z"'],
    ['2026-03-04 09:30', '"2026-03-04T09:30:00.000000Z"'],
    ['infinity', '"Infinity"'],
  ],
  [
    'date',
    'date',
    ['2026-03-04', '"2026-03-04"'],
    ['0044-03-15 BC', '"0044-03-15 BC"'],
    ['infinity', '"Infinity"'],
  ],
  ['time', 'string', ['24:00', '"24:00:00"']],
  ['timetz', 'string', ['09:30:00.5+05:30', '"09:30:00.5+05:30"']],
  ['interval', 'string', ['P1Y2M3DT4H', '"1 year 2 mons 3 days 04:00:00"']],
  [
    'json',
    'json',
    ['{ "a": 1,\n "a": "x y\\u0000" }', raw`{"a":1,"a":"x y\u0000"}`],
    [' 1.10E400 ', '1.10E400'],
  ],
  [
    'jsonb',
    'json',
    ['{"b": [1.10, 12345678901234567890], "a": null}', '{"a":null,"b":[1.10,12345678901234567890]}'],
  ],
  ['mood', 'string', ['so "so"', raw`"so \"so\""`]],
  ['price', 'decimal', ['1.5', '1.50']],
  ['pair', 'string', ['(1,"a b")', raw`"(1,\"a b\")"`]],
  ['tstzrange', 'string', ['[2026-03-04 01:00+01,)', raw`"[\"2026-03-04 00:00:00+00\",)"`]],
  ['tsvector', 'string', ['fat:2 cat:3', `"'cat':3 'fat':2"`]],
  ['inet', 'string', ['10.0.0.1/8', '"10.0.0.1/8"']],
  ['varbit', 'string', ['0101', '"0101"']],
  ['point', 'string', ['(1,2.5)', '"(1,2.5)"']],
  ['int2vector', 'string', ['1 2', '"1 2"']],
  ['int[]', 'json', ['{{1,NULL},{3,4}}', '[[1,null],[3,4]]'], ['{}', '[]'], ['[0:1]={5,6}', '[5,6]']],
  ['text[]', 'json', [raw`{"NULL",NULL,"","a,}\"\\",é}`, raw`["NULL",null,"","a,}\"\\","é"]`]],
  ['float8[]', 'json', ['{NaN,1.5}', '["NaN",1.5]']],
  ['timestamptz[]', 'json', ['{2026-03-04 09:30Z}', '["2026-03-04T09:30:00.000000Z"]']],
  ['bytea[]', 'json', [raw`{"\\x00ff"}`, '["AP8="]']],
  ['jsonb[]', 'json', [raw`{"{\"a\": [1]}",2}`, '[{"a":[1]},2]']],
  ['box[]', 'json', ['{(1,1),(0,0);(2,2),(0,0)}', '["(1,1),(0,0)","(2,2),(0,0)"]']],
  ['mood[]', 'json', ['{fine}', '["fine"]']],
  ['price[]', 'json', ['{1,2}', '[1.00,2.00]']],
  ['flags[]', 'json', ['{"{t,f}","{t}"}', '[[true,false],[true]]']],
]

test('every type gives its documented value from the table and from the log, whatever the settings', async () => {
  const site = await siteWith(`
    CREATE TYPE mood AS ENUM ('fine', 'so "so"');
    CREATE TYPE pair AS (n int, word text);
    CREATE DOMAIN amount AS numeric(9,2);
    CREATE DOMAIN price AS amount;
    CREATE DOMAIN flags AS boolean[];
    CREATE TABLE everything (id int PRIMARY KEY, ${TYPES.map(([type]) => `"${type}" ${type}`)})`)
  const odd = {
    timezone: 'Asia/Kolkata',
    datestyle: 'German',
    intervalstyle: 'sql_standard',
    bytea_output: 'escape',
    extra_float_digits: '-5',
    client_encoding: 'LATIN1',
    default_transaction_read_only: 'on',
  }
  const writer = await site.connect()
  for (const [name, value] of Object.entries(odd))
    await writer.query(`ALTER DATABASE ${site.database} SET ${name} = '${value}'`)
  const probe = await new Probe(site).follow()
  // The last row is all null.
  const rows = Array.from({ length: 6 }, (_, id) => TYPES.map(([, , ...values]) => values[id]))
  for (const [id, row] of rows.entries())
    await writer.query(
      `INSERT INTO everything VALUES (${id}, ${row.map((_, at) => `$${at + 1}::text::${TYPES[at][0]}`)})`,
      row.map((value) => value?.[0]),
    )

  const { keys, records } = await probe.read('everything')
  const table = await probe.table('everything')
  expect(records.map((record) => TYPES.map(([type]) => `${type} ${fieldText(record, type)}`))).toEqual(
    rows.map((row) => row.map((value, at) => `${TYPES[at][0]} ${value?.[1] ?? 'null'}`)),
  )
  expect(records.map((record) => JSON.parse(record).id)).toEqual([0, 1, 2, 3, 4, 5])
  expect((await probe.changes()).map(({ after }) => after)).toEqual(records)
  expect(await probe.database.lookUp?.(table, keys)).toEqual(records)
  expect(table.columns.slice(1)).toEqual(TYPES.map(([name, type]) => ({ name, type })))
})

const KEYS: [string, string[]][] = [
  ['text', ['', 'a\tb', "o'brien", raw`x\y`, 'é']],
  ['char(3)', ['a', 'ab', 'abc']],
  ['bytea', ['', raw`\x00`, raw`\x5c`, raw`\xff`]],
  ['bigint', ['-1', '9007199254740992', '9007199254740993']],
  ['numeric', ['0.1', '0.10000000000000000001', 'NaN']],
  ['real', ['0.1', '0.2', 'Infinity']],
  ['timestamp', ['0044-03-15 BC', '2026-03-04 09:30:00.000001', '2026-03-04 09:30:00.000002', 'infinity']],
  ['boolean', ['f', 't']],
  ['mood', ['sad', 'fine']],
  ['pair', ['(1,b)', '(2,a)']],
  ['text[]', ['{}', raw`{"a\"",NULL}`, '{b}']],
  ['jsonb', ['"a"', '{"a": 1}']],
  ['aside.citext', ['a', 'B', 'c', 'D']],
]

test('pages and looks up by keys of any type, under any names', async () => {
  const site = await siteWith(`
    CREATE TYPE mood AS ENUM ('sad', 'fine'); CREATE TYPE pair AS (n int, word text);
    CREATE SCHEMA aside; CREATE EXTENSION citext SCHEMA aside; CREATE SCHEMA "My.Schema"`)
  const nameOf = (type: string) => `"My.Schema"."a ""${type}"" 'table'"`
  for (const [type] of KEYS)
    await site.sql(`CREATE TABLE ${nameOf(type)} (
      "__proto__" int, "Or""der" ${type}, "select" int, PRIMARY KEY ("select", "Or""der") INCLUDE ("__proto__"))`)
  const probe = await new Probe(site).follow()
  for (const [type, values] of KEYS) {
    await site.sql(
      `INSERT INTO ${nameOf(type)} SELECT n, value::${type}, part
      FROM generate_series(1, 2) part, unnest($1::text[]) WITH ORDINALITY listed(value, n) ORDER BY part, n`,
      [values],
    )
    const name = `a "${type}" 'table'`
    const { keys, records } = await probe.read(name, { rowsMax: 1 })
    const changes = await probe.changes()
    expect(keys, type).toHaveLength(2 * values.length)
    expect(keys[0], type).toMatch(/^\{"select":1,"Or\\"der":.+\}$/)
    expect({ keys, records }, type).toEqual({
      keys: changes.map(({ key }) => key),
      records: changes.map(({ after }) => after),
    })
    const missing = keys[0].replace('1', '3')
    expect(await probe.database.lookUp?.(await probe.table(name), [missing, ...keys]), type).toEqual([
      undefined,
      ...records,
    ])
  }
})

test('a chunk ends soon after its length is reached, also when rows grow at once', async () => {
  const site = await siteWith(`
    CREATE TABLE notes AS SELECT id, repeat('"', CASE WHEN id > 20 THEN 50000 ELSE 1 END) AS note
      FROM generate_series(1, 25) id;
    ALTER TABLE notes ADD PRIMARY KEY (id)`)
  const { records, sizes } = await new Probe(site).read('notes', { rowsMax: 10, lengthMax: 150_000 })
  expect(sizes).toEqual([10, 10, 2, 2, 1])
  expect(records.map((record) => JSON.parse(record))).toEqual(
    await site.sql('SELECT * FROM notes ORDER BY id'),
  )
})

test('large values that the log leaves out are named, or taken from the old row', async () => {
  const site = await siteWith(`
    CREATE TABLE plain (id text PRIMARY KEY, n int, note text, secret text);
    ALTER TABLE plain ALTER id SET STORAGE EXTERNAL, ALTER note SET STORAGE EXTERNAL;
    CREATE TABLE whole (LIKE plain INCLUDING ALL);
    ALTER TABLE whole REPLICA IDENTITY FULL;
    INSERT INTO plain VALUES (repeat('k', 2500), 1, repeat('x', 9000), 's');
    INSERT INTO whole TABLE plain`)
  const probe = await new Probe(site, { without: ['secret'] }).follow()
  await site.sql(`UPDATE plain SET n = 2; UPDATE whole SET n = 2; UPDATE plain SET id = 'new';
    DELETE FROM plain; DELETE FROM whole`)
  const [id, note] = ['k'.repeat(2500), 'x'.repeat(9000)]
  const [key, json] = [JSON.stringify({ id }), JSON.stringify]
  expect((await probe.changes()).map(({ kind, table, ...change }) => change)).toEqual([
    { op: 'u', key, before: null, after: json({ id, n: 2, note: null }), omitted: ['note'] },
    { op: 'u', key, before: json({ id, n: 1, note }), after: json({ id, n: 2, note }) },
    {
      op: 'u',
      key: '{"id":"new"}',
      oldKey: key,
      before: null,
      after: json({ id: 'new', n: 2, note: null }),
      omitted: ['note'],
    },
    { op: 'd', key: '{"id":"new"}', before: null, after: null },
    { op: 'd', key, before: json({ id, n: 2, note }), after: null },
  ])
  expect((await probe.tables()).map(({ omitsValues }) => omitsValues)).toEqual([true, false])
})
