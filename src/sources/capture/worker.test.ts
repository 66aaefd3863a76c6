import { describe, expect, test } from 'vitest'
import { Dice } from '../../model/testing/dice.ts'
import { openBookTables } from './key-book.ts'
import { Harness } from './testing/harness.ts'
import { ModelDatabase } from './testing/model-database.ts'
import { longNote } from './testing/workload.ts'

/** The table `a`, after its first snapshot. */
async function captured(notes, ...settings) {
  const database = new ModelDatabase(new Dice(1), ['a'])
  for (const [index, note] of notes.entries()) database.put('a', index + 1, note)
  database.commit()
  const harness = await Harness.open(database, ...settings)
  await harness.settle()
  return { database, harness, table: database.tables.get('a') }
}

/** Lets a second snapshot begin, whose first chunk is then held up. */
async function beginSnapshot({ database, harness }) {
  await harness.ask([])
  await harness.drift()
  database.answer()
  await harness.drift()
}

describe('a value that the log leaves out', () => {
  test('is the one that the row had then, not the one that it has by now', async () => {
    const { database, harness } = await captured([longNote('old')])
    database.put('a', 1)
    database.put('a', 1, longNote('new'))
    database.commit()
    await harness.catchUp()
    expect(harness.messages.map(({ after }) => after.note.slice(0, 3))).toEqual(['old', 'old', 'new'])
  })

  test('is not taken from before a gap', async () => {
    const { database, harness, table } = await captured([longNote('old')])
    database.unseen('a', () => database.put('a', 1, longNote('new')), false)
    await beginSnapshot({ database, harness })
    database.put('a', 1)
    database.commit()
    await harness.drift()
    await harness.settle()
    expect(harness.rows('a')).toEqual(table)
  })

  test('does not pass to a row from another that has since taken its key', async () => {
    const { database, harness, table } = await captured([longNote('first')])
    await beginSnapshot({ database, harness })
    database.put('a', 1)
    database.put('a', 2, undefined, 1)
    database.put('a', 1, longNote('second'))
    database.commit()
    await harness.drift()
    await harness.settle()
    expect(harness.rows('a')).toEqual(table)
  })
})

test('a snapshot corrects what changed unseen after an update that was yet to be read', async () => {
  const { database, harness, table } = await captured(['a', 'b'])
  for (let count = 0; count < 50; count++) database.commit()
  database.put('a', 1, 'logged')
  database.commit()
  database.unseen('a', () => [database.put('a', 1, 'unseen'), database.delete('a', 2)], false)
  await harness.ask(['a'])
  await harness.catchUp()
  expect([...harness.rows('a').values()]).toEqual([{ ...table.get(1), note: 'unseen' }])
})

test.each([
  ['stop', 1],
  ['snapshot', 0],
])('with onLostPosition: %s, a gap needs %i requests to be mended', async (onLostPosition, stops) => {
  const { database, harness, table } = await captured(['a', 'b'], { onLostPosition })
  database.delete('a', 1)
  database.purge()
  await harness.catchUp()
  expect([harness.stops, harness.rows('a')]).toEqual([stops, table])
})

test('a table that comes to match a pattern is read without a restart, and alone', async () => {
  const { database, harness } = await captured(['a'])
  database.tables.set('b', new Map())
  database.put('b', 1, 'b')
  database.commit()
  await harness.drift()
  await harness.drift()
  await harness.settle()
  expect(harness.messages.map(({ op, stream }) => op + stream)).toEqual(['ra', 'rb'])
})

test('a table that appears later takes no stream that another writes, or may write', async () => {
  const { database, harness } = await captured(['a'], {}, { rivals: [{ tables: ['sales.t*'] }] })
  await harness.storage.commit({ writes: [], messages: [{ stream: 'sent', key: '{"id":1}', payload: null }] })
  for (const name of ['sent', 'theirs', 'free']) {
    database.tables.set(name, new Map())
    database.put(name, 1, '')
  }
  database.commit()
  await harness.catchUp()
  expect(harness.messages.map(({ stream }) => stream)).toEqual(['a', 'free'])
  expect(harness.warnings).toEqual([
    expect.stringContaining('something else has written the stream "sent"'),
    expect.stringContaining('another source may write the stream "theirs"'),
  ])
})

test('a table is not captured while a column that it should leave out is misspelt', async () => {
  const { harness } = await captured(['secret'], { tables: [{ name: 'a', without: ['ntoe'] }] })
  expect([harness.messages, harness.warnings.at(-1)]).toEqual([
    [],
    expect.stringContaining('"a" is not captured'),
  ])
})

describe('a transaction that takes several commits', () => {
  test('gives no change twice if a table is added before it is read again', async () => {
    const { database, harness } = await captured([longNote(1)])
    const rows = new Map()
    database.tables.set('b', rows)
    database.put('b', 1, '')
    database.commit()
    database.tables.delete('b')
    for (let count = 0; count < 100; count++) database.put('a', 1)
    database.commit()
    while (harness.messages.length === 1) await harness.step()
    expect(harness.messages.length).toBeLessThan(101)
    database.tables.set('b', rows)
    await harness.catchUp()
    expect(harness.messages.map(({ stream, op }) => op + stream)).toEqual([
      'ra',
      ...Array(100).fill('ua'),
      'rb',
    ])
  })

  test('queues a rejected change as older than its correction', async () => {
    const { database, harness } = await captured([], {}, { streams: { a: { fields: { note: 'integer' } } } })
    database.tables.set('b', new Map())
    await harness.catchUp()
    database.put('b', 1, '')
    for (const note of ['bad', '1', '2']) database.put('a', 1, note)
    database.truncate('a')
    database.commit()
    await harness.catchUp()
    expect(harness.messages[harness.turnedAway[0].at]).toMatchObject({ stream: 'a', after: { note: 1 } })
  })
})

test('many deletes come in several commits, and leave no more in the store than the keys that remain', async () => {
  const { database, harness } = await captured(Array(20_003).fill(''))
  for (let id = 4; id <= 20_003; id++) database.delete('a', id)
  database.commit()
  await harness.catchUp()
  expect(new Set(harness.messages.filter(({ op }) => op === 'd').map(({ step }) => step)).size).toBe(3)
  const { rows, pages } = await openBookTables(harness.storage.store)
  expect(
    [await rows.keys({ rowsMax: 9 }), await pages.keys({ rowsMax: 9 })].map(({ length }) => length),
  ).toEqual([3, 0])
  const { length } = harness.messages
  database.truncate('a')
  database.commit()
  await harness.catchUp()
  expect(harness.messages.slice(length).map(({ op, key }) => op + key)).toEqual([
    'd{"id":1}',
    'd{"id":2}',
    'd{"id":3}',
  ])
})

test('a row that is too large or too deep is queued, and the others go on', async () => {
  const limits = { messageSize: '2KiB', nesting: 3 }
  const { harness } = await captured(['x'.repeat(2100), 'x'.repeat(1500), [[[1]]], [[1]]], {}, { limits })
  expect([...harness.rows('a').keys()]).toEqual([2, 4])
  expect(harness.turnedAway.map(({ stream, rejection }) => [stream, rejection.reason])).toEqual([
    ['a', expect.stringContaining('limits.messageSize')],
    ['a', expect.stringContaining('limits.nesting')],
  ])
})

test('the types that the project file gives are applied, to the keys of deletes too', async () => {
  const streams = { a: { fields: { id: 'string', note: 'integer' } } }
  const { database, harness } = await captured(['7', 'seven'], {}, { streams })
  database.truncate('a')
  database.commit()
  await harness.catchUp()
  expect(harness.messages.map(({ op, key, after }) => [op, key, after?.note])).toEqual([
    ['r', '{"id":"1"}', 7],
    ['d', '{"id":"1"}', undefined],
    ['d', '{"id":"2"}', undefined],
  ])
  expect(harness.turnedAway.map(({ rejection }) => rejection.group)).toEqual(['Data type'])
})
