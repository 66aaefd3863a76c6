// What the test server, MariaDB 10.11, cannot be made to write.

import { expect, test } from 'vitest'
import { PositionLost } from '../../capture/database.ts'
import { readPosition } from '../position.ts'
import { COMPRESSED, entriesOf, event, head, plain } from '../testing/binlog.ts'
import { EVENT } from './events.ts'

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
