import { deflateSync } from 'node:zlib'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { quote } from '../../../connections/mysql/quote.ts'
import { damage, soup } from '../../../connections/testing/damage.ts'
import { isJson } from '../../../model/json.ts'
import { fuzzing } from '../../../model/testing/fuzz.ts'
import { PositionLost } from '../../capture/database.ts'
import { COMPRESSED, entriesOf, event, plain, TABLE } from '../testing/binlog.ts'
import { binaryJsonText } from './binary-json.ts'
import { extentOf } from './cells.ts'
import { inflate } from './compression.ts'
import { EVENT } from './events.ts'
import { explained } from './follower.ts'
import { effectsOf } from './statements.ts'
import { TYPE } from './table-map.ts'

const INSERT_ROWS = 23
const bodyOf = (whole: Buffer) => whole.subarray(19, -4)
const uint = (value: number, width: number) => Buffer.from(Uint32Array.of(value).buffer, 0, width)
const sized = (...parts: Buffer[]) => Buffer.concat([uint(Buffer.concat(parts).length, 1), ...parts])

/** The follower explains any error, but these two kinds would be faults of its own. */
function expectExplained(error: unknown): [] {
  expect(error).not.toBeInstanceOf(TypeError)
  expect(String(error)).not.toContain('call stack')
  expect(explained(error, { file: 'binlog.000007', offset: 4 })).toBeInstanceOf(PositionLost)
  return []
}

async function expectJsonOrStop(...events: Buffer[]) {
  for (const entry of await entriesOf(...events).catch(expectExplained))
    if (entry.kind === 'change')
      for (const text of [entry.key, entry.before, entry.after])
        expect(isJson(text ?? 'null'), `${text}`).toBe(true)
}

test('a damaged event with a right checksum gives JSON, or stops the source', async () => {
  const pick = fc.constantFrom([COMPRESSED], plain, plain, plain)
  const property = fc.asyncProperty(
    pick,
    fc.nat(),
    damage,
    fc.option(fc.nat(171), { freq: 2 }),
    (events, nth, spoil, type) => {
      const at = nth % events.length
      const whole = events[at] as Buffer
      return expectJsonOrStop(...events.with(at, event(type ?? whole[4], 0, spoil(bodyOf(whole)))))
    },
  )
  await fc.assert(property, fuzzing(500))
})

test('any bytes in a column of any type give JSON, or stop the source', async () => {
  const TWO = [TYPE.bit, TYPE.decimal, TYPE.char, TYPE.varchar, TYPE.compressedVarchar, TYPE.enum, TYPE.set]
  const NONE = [TYPE.tiny, TYPE.short, TYPE.int24, TYPE.long, TYPE.longLong, TYPE.year, TYPE.date]
  const small = fc.oneof(fc.nat(6), fc.nat(70))
  const column = fc.record({
    type: fc.constantFrom(...Object.values(TYPE)),
    low: small,
    high: small,
    collation: fc.constantFrom(63, 255, 54, 60),
    value: fc.uint8Array({ maxLength: 40, size: 'max' }),
  })
  const property = fc.asyncProperty(column, ({ type, low, high, collation, value }) => {
    const parameters = Buffer.of(type === TYPE.char ? TYPE.char : low, high).subarray(
      0,
      TWO.includes(type) ? 2 : Number(!NONE.includes(type)),
    )
    const parameter =
      type === TYPE.char ? high : parameters.length && parameters.readUIntLE(0, parameters.length)
    const { size, lengthSize } = extentOf({
      type,
      parameter: type === TYPE.decimal && high > low ? 0 : parameter,
      kinds: [],
    })
    const cell = lengthSize
      ? [Buffer.concat([uint(value.length, 4)], lengthSize), value]
      : [Buffer.concat([value], size)]
    const name = (text: string) => sized(Buffer.from(text))
    const map = [Buffer.alloc(8), name(TABLE.schema), Buffer.of(0), name(TABLE.name), Buffer.of(0)]
    map.push(Buffer.of(2, TYPE.tiny, type), sized(parameters), Buffer.of(0))
    map.push(Buffer.of(4), sized(name('id'), name('c')), Buffer.of(2), sized(Buffer.of(252, collation, 0)))
    const rows = [Buffer.alloc(8), Buffer.of(2, 3, 0, 7), ...cell]
    return expectJsonOrStop(
      event(EVENT.tableMap, 0, Buffer.concat(map)),
      event(INSERT_ROWS, 0, Buffer.concat(rows)),
      event(EVENT.xid, 0),
    )
  })
  await fc.assert(property, fuzzing(500))
})

/** The type, and then the value, with offsets of this width. */
function binaryJson(value: unknown, width: number): Buffer {
  if (value === null || typeof value === 'boolean') return Buffer.of(4, [null, true, false].indexOf(value))
  if (typeof value === 'number')
    return Buffer.concat([Buffer.of(11), Buffer.from(Float64Array.of(value).buffer)])
  if (typeof value === 'string') return Buffer.concat([Buffer.of(12), sized(Buffer.from(value))])
  const keys = Array.isArray(value) ? [] : Object.keys(value as object).map((key) => Buffer.from(key))
  const members = Object.values(value as object).map((member) => binaryJson(member, width))
  let size = 2 * width + keys.length * (width + 2) + members.length * (width + 1)
  const data: Buffer[] = []
  const place = (bytes: Buffer) => {
    data.push(bytes)
    size += bytes.length
    return uint(size - bytes.length, width)
  }
  const entries = [
    ...keys.flatMap((key) => [place(key), uint(key.length, 2)]),
    ...members.flatMap((bytes) => [
      bytes.subarray(0, 1),
      bytes[0] === 4 ? uint(bytes[1], width) : place(bytes.subarray(1)),
    ]),
  ]
  const type = (Array.isArray(value) ? 2 : 0) + Number(width === 4)
  return Buffer.concat([Buffer.of(type), uint(members.length, width), uint(size, width), ...entries, ...data])
}

test('binary JSON reads back, and once damaged gives JSON or an error', () => {
  const json = fc.json({ maxDepth: 4, stringUnit: 'grapheme-composite' }).map((text) => JSON.parse(text))
  const property = fc.property(json, fc.constantFrom(2, 4), damage, (value, width, spoil) => {
    const bytes = binaryJson(value, width)
    expect(JSON.stringify(JSON.parse(binaryJsonText(bytes)))).toBe(JSON.stringify(value))
    let text = 'null'
    try {
      text = binaryJsonText(spoil(bytes))
    } catch (error) {
      expectExplained(error)
    }
    expect(isJson(text), text).toBe(true)
  })
  fc.assert(property, fuzzing(300))
})

test.each([
  ['an array that holds itself', Buffer.of(2, 1, 0, 7, 0, 2, 0, 0)],
  ['four billion items', Buffer.of(3, 255, 255, 255, 255, 8, 0, 0, 0)],
  [
    'items that share their bytes',
    Buffer.concat([
      Buffer.of(2),
      Buffer.alloc(600, Buffer.of(2, 0, 10, 0, 2, 10, 0, 2, 10, 0)),
      Buffer.alloc(4),
    ]),
  ],
  ['more levels than the server allows', binaryJson(JSON.parse('['.repeat(1100) + ']'.repeat(1100)), 2)],
])('binary JSON with %s is refused', (_, bytes) => {
  expect(() => binaryJsonText(bytes)).toThrow(/ends too soon|a JSON value/)
})

test('compressed bytes may not swell beyond the length that they state', () => {
  const packed = deflateSync(Buffer.alloc(200))
  expect(inflate(Buffer.concat([Buffer.of(0x81, 200), packed]))).toEqual(Buffer.alloc(200))
  expect(() => inflate(Buffer.concat([Buffer.of(0x81, 199), packed]))).toThrow(RangeError)
})

test('a statement finds its table whatever the name and the comments, and any other text ends', () => {
  const marks = ['`', "'", '"', '\\', '/*', '*/', '/*!', '-- ', '#', '\n', '.', ',', '(', ')', ' ', 'é', 'x']
  const words = 'ALTER CREATE DROP RENAME TABLE DATABASE IF EXISTS TO SET STATEMENT FOR INSERT WAIT CONVERT'
  const gap = fc.constantFrom(' ', '/* `; */', '# "\n', "-- '\n", '\t')
  const quoting = fc.record({ ansiQuotes: fc.boolean(), backslashEscapes: fc.boolean() })
  const property = fc.property(
    soup(...marks),
    gap,
    soup(...marks, ...words.split(' ').map((word) => `${word} `)),
    quoting,
    (name, between, sql, mode) => {
      const truncate = ['TRUNCATE', 'TABLE', quote('s'), '.', quote(name)].join(between)
      expect(effectsOf({ sql: truncate, schema: 'd', ...mode })).toEqual([
        { schema: 's', name, rows: 'truncate', redefines: false },
      ])
      for (const effect of effectsOf({ sql, schema: 'd', ...mode }))
        expect(effect.schema).toBeTypeOf('string')
    },
  )
  fc.assert(property, fuzzing(300))
})
