// What the test server, MariaDB 10.11, cannot be made to write.

import { crc32 } from 'node:zlib'
import { expect, test } from 'vitest'
import { PositionLost } from '../../capture/database.ts'
import { readPosition } from '../position.ts'
import { Charsets } from './charsets.ts'
import { EVENT, Framing } from './events.ts'
import { Interpreter } from './interpreter.ts'
import { Layouts } from './layouts.ts'
import { Subjects } from './subjects.ts'

/** As MySQL 9.6 sent it: a compressed transaction that inserts into `j (id INT PRIMARY KEY, j JSON)`. */
const COMPRESSED = Buffer.from(
  'Tr8uaygBAAAARAEAAD1I4gAAAAIBAAMD/HkBAQP8HwEAKLUv/WB5AK0IALIPODdAj9IYzhpESp3sug8oY2sPu70H9KKbECfoCrx9' +
    'OJKOjV8urDKNfkBXeSm6OM6+3iFpzWHJJlKm/y9TCL6p8hNDgXB4c84XDZmLGdd9Yqg5jsrGajFmBLlIDpJ/5B656a0EZR8mBlpW' +
    'WF4oGGIhInPOuHTs4H1c4wvdpO4QZ9BmA4B1+/QGI7xiF9h1z3pnj/fj3+e+B5gUnKi3ci1dZewWV92oMNre0m+d5ORxjWSplEQE' +
    'RMMlUpgQqkosBVVIgr1YsGcHBE0gGNJszxYtiivYS9P8H/z3j8xt8eu6RrJUFgCgBOICTXA3QwVEAaHhKShj4Lwy2NNK0AfGSoKF' +
    'qxoHWOPEQDDyKmya2VZsy7RjAF6UsklJ',
  'base64',
)
const TABLE = { schema: 'test3ac9e5ca8a35', name: 'j', key: ['id'], takes: () => true }
const FROM = { file: 'binlog.000007', offset: 4 }

function event(type, next, body = Buffer.alloc(0), flags = 0) {
  const bytes = Buffer.concat([Buffer.alloc(19), body, Buffer.alloc(4)])
  bytes[4] = type
  bytes.writeUInt32LE(bytes.length, 9)
  bytes.writeUInt32LE(next, 13)
  bytes.writeUInt16LE(flags, 17)
  bytes.writeUInt32LE(crc32(bytes.subarray(0, -4)), bytes.length - 4)
  return bytes
}

/** The head of a file with checksums, which ends at 28. */
const head = (file) => [
  event(EVENT.rotate, 0, Buffer.from(`\x04\0\0\0\0\0\0\0${file}`)),
  event(EVENT.format, 28, Buffer.from([1])),
]

/** The events of the transaction, as a server without compression writes them. */
const plain = [...new Framing(FROM).eventsOf([...head(FROM.file), COMPRESSED])]
  .slice(1)
  .map(({ type, body }) => event(type, 0, body))

async function entriesOf(...events) {
  const charsets = new Charsets({ use: async () => new Map([[63, 'binary']]) })
  const layouts = new Layouts({ columns: () => [], load: async () => {} }, charsets, false)
  const entries = []
  const interpreter = new Interpreter({
    subjects: new Subjects([TABLE], charsets, false),
    layouts,
    from: FROM,
    first: FROM,
    serverUuid: '',
    give: (given) => entries.push(...given),
  })
  for (const one of new Framing(FROM).eventsOf([...head(FROM.file), ...events])) await interpreter.read(one)
  return entries.slice(1)
}

const kindsOf = async (...events) => (await entriesOf(...events)).map(({ kind }) => kind)

test("reads MySQL's compressed transactions and binary JSON", async () => {
  const [begin, change, end] = await entriesOf(COMPRESSED)
  expect(begin).toMatchObject({ kind: 'begin', id: 'binlog.000007:28' })
  expect(change.after).toBe(
    '{"id":2,"j":{"a":[1,-70000,4294967296,18446744073709551615,0.1,1000000000000000000000,true,null,"é"],' +
      '"b":[-1.5,"2026-03-04","-01:02:03.500000","2026-03-04 09:30:00.000000","base64:type15:/w=="]}}',
  )
  expect(readPosition(end.position).offset).toBe(COMPRESSED.readUInt32LE(13))
})

test('a transaction that a crash cut off does not show', async () => {
  expect(await kindsOf(...plain)).toEqual(['begin', 'change', 'end'])
  expect(await kindsOf(...plain.slice(0, -1), ...head('binlog.000008'))).toEqual(['begin', 'reread', 'end'])
})

test('an incident, or an update with only parts of JSON values, has the table read again', async () => {
  const [begin, map, rows, commit] = plain
  expect(await kindsOf(begin, map, event(39, 0, rows.subarray(19, -4)), commit)).toEqual([
    'begin',
    'reread',
    'end',
  ])
  expect(await kindsOf(event(EVENT.incident, 99))).toEqual(['begin', 'reread', 'end'])
})

test('a place beyond 4 GiB is kept, with one at which a dump can begin', async () => {
  const entries = await entriesOf(event(EVENT.xid, 2 ** 32 - 50), event(EVENT.xid, 50))
  expect(readPosition(entries[1].position)).toMatchObject({
    offset: 2 ** 32 + 50,
    rewind: { offset: 2 ** 32 - 50 },
  })
})

test.each([
  ['an event of type 99', [event(99, 99)]],
  ['a wrong checksum', [event(EVENT.xid, 99).fill(1, 0, 1)]],
  ['the binlog was reset', head('binlog.000001')],
])('stops at %s', async (cause, events) => {
  const error = await entriesOf(...events).catch((error) => error)
  expect(error).toBeInstanceOf(PositionLost)
  expect(error.message).toContain(cause)
})

test('passes an unknown event that says it may be passed', async () => {
  expect(await kindsOf(event(99, 99, undefined, 0x80))).toEqual(['end'])
})
