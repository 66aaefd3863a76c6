import {
  Binary,
  BSONRegExp,
  BSONSymbol,
  BSONType,
  Code,
  Decimal128,
  Double,
  Long,
  MaxKey,
  MinKey,
  ObjectId,
  Timestamp,
  UUID,
} from 'mongodb'
import { afterAll, expect, test } from 'vitest'
import { field, insertRaw, int32, rawField, rawString } from './testing/raw.ts'
import { openSite } from './testing/site.ts'
import { changesIn, open, readAll, subjectsOf, tap, told } from './testing/tap.ts'

const site = await openSite()
afterAll(() => site.remove())

const HEX = '65e594980000000000abcdef'
const GUID = '123e4567-e89b-42d3-a456-426614174000'
const decimal = Decimal128.fromString
const ordered = (...pairs) => new Map(pairs)
const raw =
  (type, ...bytes) =>
  (name) =>
    rawField(name, type, ...bytes)

const VALUES = [
  ['int', -2147483648, '-2147483648'],
  ['long', Long.MAX_VALUE, '9223372036854775807'],
  ['longs', [Long.MIN_VALUE, Long.ONE], '[-9223372036854775808,1]'],
  ['doubles', [0.1, new Double(3), -0, 5e-324, 1e21], '[0.1,3,-0,5e-324,1e+21]'],
  ['oddDoubles', [Number.NaN, Infinity, -Infinity], '["NaN","Infinity","-Infinity"]'],
  ['decimal', decimal('1234567890123456789012345678.901230'), '1234567890123456789012345678.901230'],
  ['decimals', ['1E+6000', '-0.00', '1E-6176'].map(decimal), '[1E+6000,-0.00,1E-6176]'],
  ['oddDecimals', ['NaN', 'Infinity', '-Infinity'].map(decimal), '["NaN","Infinity","-Infinity"]'],
  ['text', 'é"\\\n\0😀', '"é\\"\\\\\\n\\u0000😀"'],
  ['broken', (name) => rawString(name, 0x61, 0xff, 0xe2), '"a\ufffd\ufffd"'],
  ['plain', [true, false, null, '', [], {}], '[true,false,null,"",[],{}]'],
  ['undefined', raw(BSONType.undefined), 'null'],
  ['date', new Date('2026-03-04T09:30:00.123Z'), '"2026-03-04T09:30:00.123000Z"'],
  ['early', new Date(-1), '"1969-12-31T23:59:59.999000Z"'],
  ['far', new Date('+010000-01-01T00:00:00Z'), '"+010000-01-01T00:00:00.000000Z"'],
  ['farthest', raw(BSONType.date, int32(-1), int32(2 ** 31 - 1)), '9223372036854775807'],
  ['objectId', new ObjectId(HEX), `"${HEX}"`],
  ['uuid', new UUID(GUID), `"${GUID}"`],
  [
    'binaries',
    [0, 2, 3, 128].map((type) => new Binary(Buffer.of(0, 255), type)),
    '["AP8=","AP8=","AP8=","AP8="]',
  ],
  ['timestamp', new Timestamp({ t: 2 ** 32 - 1, i: 7 }), '{"t":4294967295,"i":7}'],
  ['regex', new BSONRegExp('^a(?#"\\d)', 'ix'), '"/^a(?#\\"\\\\d)/ix"'],
  ['bounds', [new MinKey(), new MaxKey()], '[{"$minKey":1},{"$maxKey":1}]'],
  ['symbol', new BSONSymbol('s'), '"s"'],
  ['code', [new Code('f()'), new Code('g()', { a: 1 })], '["f()",{"$code":"g()","$scope":{"a":1}}]'],
  [
    'pointer',
    raw(BSONType.dbPointer, int32(2), Buffer.from('c\0'), Buffer.from(HEX, 'hex')),
    `{"$ref":"c","$id":"${HEX}"}`,
  ],
  ['ref', ordered(['$ref', 'a.b'], ['$id', 1], ['x', 2]), '{"$ref":"a.b","$id":1,"x":2}'],
  ['order', ordered(['b', 1], ['2', 2], ['1', 3], ['secret', 4]), '{"b":1,"2":2,"1":3,"secret":4}'],
  ['10', 1, '1'],
  ['__proto__', ordered(['__proto__', 1]), '{"__proto__":1}'],
  ['_bsontype', 'Long', '"Long"'],
  ['$x', 1, '1'],
  ['a.b', 1, '1'],
  ['"é\n', 1, '1'],
  ['', 1, '1'],
]

test.each([
  ['look-ups', false],
  ['images', true],
])('every type gives one text from an insert, a chunk and %s', async (name, enabled) => {
  const collection = await site.db.createCollection(name, { changeStreamPreAndPostImages: { enabled } })
  const database = open(site.settings)
  const [table] = await subjectsOf(database, name)
  const log = await tap(database, [table])
  const fields = VALUES.map(([key, value]) => (typeof value === 'function' ? value(key) : field(key, value)))
  await insertRaw(site, name, [field('_id', new ObjectId(HEX)), field('secret', 1), ...fields])
  await collection.updateOne({}, { $set: { secret: 2 } })

  const key = `{"_id":"${HEX}"}`
  const record = `{"_id":"${HEX}",${VALUES.map(([key, , text]) => `${JSON.stringify(key)}:${text}`)}}`
  expect(changesIn(await log.drain())).toMatchObject([
    { op: 'c', key, before: null, after: record },
    { op: 'u', key, before: enabled ? record : null, after: record },
  ])
  expect(await readAll(database, table)).toMatchObject([{ keys: [key], records: [record] }])
  expect(JSON.parse(record).text).toBe('é"\\\n\0😀')
})

const IDS = [
  [new MinKey(), '{"$minKey":1}'],
  [null, 'null'],
  [Number.NaN, '"NaN"'],
  [-1.5, '-1.5'],
  [1, '1'],
  [decimal('1.10'), '1.10'],
  [Long.fromString('9007199254740992'), '9007199254740992'],
  [Long.fromString('9007199254740993'), '9007199254740993'],
  ['$a', '"$a"'],
  ['B', '"B"'],
  ['a', '"a"'],
  ['c', '"c"'],
  [ordered(['2', 1], ['1', 1]), '{"2":1,"1":1}'],
  [ordered(['2', 1], ['1', [new BSONRegExp('a'), 'x']]), '{"2":1,"1":["/a/","x"]}'],
  [ordered(['$ref', 'a.b'], ['$id', 1]), '{"$ref":"a.b","$id":1}'],
  [new Binary(Buffer.of(255)), '"/w=="'],
  [new UUID(GUID), `"${GUID}"`],
  [new ObjectId(HEX), `"${HEX}"`],
  [true, 'true'],
  [new Date(1), '"1970-01-01T00:00:00.001000Z"'],
  [new Timestamp({ t: 1, i: 2 }), '{"t":1,"i":2}'],
  [new MaxKey(), '{"$maxKey":1}'],
]
const clusteredIndex = { key: { _id: 1 }, unique: true }
const collation = { locale: 'en', strength: 2 }

test.each([
  ['Plain "1".x', {}],
  ['collated', { collation }],
  ['clustered', { clusteredIndex }],
  ['clustered and collated', { clusteredIndex, collation }],
  ['capped', { capped: true, size: 100_000 }],
])('ids of every type are paged through and looked up in the collection %s', async (name, options) => {
  const collection = await site.db.createCollection(name, options)
  await insertRaw(site, name, ...IDS.toReversed().map(([id]) => [field('_id', id), field('n', 1)]))
  const database = open(site.settings)
  const [table] = await subjectsOf(database, name)
  const keys = IDS.map(([, text]) => `{"_id":${text}}`).sort()
  for (const limits of [{ rowsMax: 1 }, { lengthMax: 50 }]) {
    const chunks = await readAll(database, table, limits)
    expect(chunks.flatMap((chunk) => chunk.keys).sort()).toEqual(keys)
    expect(chunks.length).toBeGreaterThan(5)
  }

  const log = await tap(database, [table])
  await collection.updateMany({}, { $set: { n: 2 } })
  const records = changesIn(await log.drain()).map(({ after }) => after)
  expect(records.sort()).toEqual(keys.map((key) => `${key.slice(0, -1)},"n":2}`).sort())
})

test('an id that no query can name ends no chunk, and its update has the collection read again', async () => {
  await insertRaw(site, 'odd', [field('_id', 'a')], [rawString('_id', 0x62, 0xff)], [field('_id', 'c')])
  const database = open(site.settings)
  const [table] = await subjectsOf(database, 'odd')
  const chunks = await readAll(database, table, { rowsMax: 2, lengthMax: 1 })
  expect(chunks.flatMap(({ keys }) => keys)).toEqual(['{"_id":"a"}', '{"_id":"b\ufffd"}', '{"_id":"c"}'])
  await expect(readAll(database, table, { rowsMax: 1 })).rejects.toThrow(/mongodb-id: from \{"_id":"b/)

  const log = await tap(database, [table])
  await site.db.collection('odd').updateOne({ _id: { $nin: ['a', 'c'] } }, { $set: { n: 1 } })
  expect(told(await log.drain())).toEqual(['begin', 'reread odd', 'end'])
})
