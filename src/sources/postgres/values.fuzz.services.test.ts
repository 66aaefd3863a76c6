import fc from 'fast-check'
import { expect, test } from 'vitest'
import { soup } from '../../connections/testing/damage.ts'
import { parseJson } from '../../model/json.ts'
import { fuzzing } from '../../model/testing/fuzz.ts'
import { Probe, siteWith } from './testing/probe.ts'

const BATCH_ROWS = 250
const text = fc.oneof(
  soup(
    '"',
    '\\',
    '\\N',
    'NULL',
    '{',
    '}',
    ',',
    '\t',
    '\n',
    '\r',
    '\v',
    '\x01',
    '\u2028',
    ' ',
    "'",
    'é',
    '😀',
    'a',
  ),
  fc.string({ unit: 'grapheme' }),
)
const number = fc.oneof(
  fc.double().map(String),
  fc.tuple(fc.bigInt(), fc.nat()).map((parts) => parts.join('.')),
)
const time = fc.oneof(
  fc
    .tuple(
      fc.date({ min: new Date('0001-01-02'), max: new Date('9999-12-30'), noInvalidDate: true }),
      fc.nat(999),
    )
    .map(([date, micros]) => date.toISOString().replace('Z', `${micros}Z`)),
  fc.constantFrom(
    'infinity',
    '-infinity',
    '0044-03-15 12:00:00.5 BC',
    '12026-03-04 09:30:00',
    '2026-03-04 09:30:00',
  ),
)
const list = (item: fc.Arbitrary<unknown>, length = {}) => fc.array(fc.option(item), length)
const pair = { minLength: 2, maxLength: 2 }

/** The server's own JSON spells these as records do. */
const ALIKE = {
  text,
  'text[]': fc.oneof(list(text), fc.array(list(text, pair), pair)),
  int8: fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n).map(String),
  numeric: number,
  'numeric[]': list(number),
  float8: fc.double().map(String),
  bool: fc.boolean(),
  'bool[]': list(fc.boolean()),
  jsonb: fc.oneof(fc.jsonValue({ maxDepth: 2 }), text),
}
const COLUMNS = Object.entries({
  ...ALIKE,
  timestamp: time,
  timestamptz: time,
  'timestamptz[]': list(time),
  date: time,
  bytea: fc.uint8Array().map((bytes) => `\\x${Buffer.from(bytes).toString('hex')}`),
})

test("random values read the same from a snapshot, from the log and as the server's JSON", async () => {
  const site = await siteWith(
    `CREATE TABLE t (id text, n int, ${COLUMNS.map(([type]) => `"${type}" ${type}`)}, PRIMARY KEY (n, id))`,
  )
  const probe = await new Probe(site).follow()
  const { numRuns, seed } = fuzzing(200)
  const row = fc.record({
    id: text,
    ...Object.fromEntries(COLUMNS.map(([type, values]) => [type, fc.option(values)])),
  })
  for (let done = 0; done < numRuns; done += BATCH_ROWS) {
    const rows = fc.sample(row, { numRuns: Math.min(BATCH_ROWS, numRuns - done), seed: seed + done })
    await site.sql('TRUNCATE t')
    await site.sql('INSERT INTO t SELECT * FROM json_populate_recordset(NULL::t, $1)', [
      JSON.stringify(rows.map((each, n) => ({ ...each, n }))),
    ])
    const changes = await probe.changes()
    const { keys, records } = await probe.read('t', { rowsMax: 37 })
    expect(records).toHaveLength(rows.length)
    expect(changes.map(({ key, after }) => [key, after])).toEqual(keys.map((key, at) => [key, records[at]]))

    const printed = await site.sql('SELECT row_to_json(t)::text AS json FROM t ORDER BY n')
    const alike = (json: string) => Object.keys(ALIKE).map((type) => parseJson(json)[type])
    expect(records.map(alike)).toEqual(printed.map(({ json }) => alike(json)))
  }
})
