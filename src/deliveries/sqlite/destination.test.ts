import { existsSync, rmSync, writeFileSync } from 'node:fs'
import { setImmediate } from 'node:timers/promises'
import { expect, onTestFinished, test } from 'vitest'
import { numberFrom } from '../../model/exact-number.ts'
import { connect } from '../../storage/sqlite/driver.ts'
import { expectSpellings } from '../sql/testing/spellings.ts'
import { failureOf, sqlRigs } from '../sql/testing/sql-rig.ts'
import { FLAGGED, KEYED } from '../sql/testing/users-tables.ts'
import { live } from '../testing/rows.ts'
import { openDestination } from './destination.ts'
import { openSite } from './testing/site.ts'

const { own, users, site } = sqlRigs({ openSite, openDestination })
const pathOf = (suffix = '') => `${(site().settings as { path: string }).path}${suffix}`

test('looking makes no file', async () => {
  const { destination, put } = own({}, { path: pathOf('.unmade') })
  expect(await destination.inspect()).toEqual([])
  expect(await destination.mark?.('live')).toBeUndefined()
  expect(await destination.variations?.([put({ id: 1 })])).toEqual(['null'])
  expect(existsSync(pathOf('.unmade'))).toBe(false)
})

test('waits for a lock without blocking the thread, until it is free or the destination is closed', async () => {
  const { write, put, stored, reopen } = own()
  await write([put({ id: 1, version: 1 })])
  const rival = connect(pathOf())
  onTestFinished(() => rival.close())
  rival.exec('BEGIN IMMEDIATE')
  const impatient = reopen()
  const abandoned = failureOf(impatient.write([put({ id: 1, version: 3 })]))
  const writing = write([put({ id: 1, version: 2 })])
  await setImmediate()
  await impatient.destination.close()
  expect(await abandoned).toMatch(/^Outage of Connectivity/)
  rival.exec('COMMIT')
  await writing
  expect(await stored()).toEqual([live({ id: 1, version: 2 })])
})

test('a file that is removed is made again', async () => {
  const path = pathOf('.removed')
  const { write, put, reopen } = own({}, { path })
  await write([put({ id: 1, version: 1 })])
  for (const suffix of ['', '-wal', '-shm']) rmSync(`${path}${suffix}`)
  await write([put({ id: 2, version: 1 })])
  expect(await reopen().destination.variations?.([put({ id: 1 }), put({ id: 2 })])).toEqual(['null', '1'])
})

test('a folder that cannot be made, or a file that is no database, is an outage', async () => {
  writeFileSync(pathOf('.txt'), 'These are notes, and no database. '.repeat(20))
  for (const path of [pathOf('.txt/missing/file.db'), pathOf('.txt'), pathOf('.txt/file.db')]) {
    const { write, put } = own({}, { path })
    expect(await failureOf(write([put({ id: 1, version: 1 })]))).toMatch(/^Outage of Connectivity/)
  }
})

test('a file that the user has locked even for readers is waited for', async () => {
  const rival = connect(pathOf('.locked'))
  onTestFinished(() => rival.close())
  rival.exec('CREATE TABLE other (a)')
  const { destination } = own({}, { path: pathOf('.locked') })
  await destination.inspect()
  rival.exec('BEGIN EXCLUSIVE')
  const inspecting = destination.inspect()
  await setImmediate()
  rival.exec('COMMIT')
  expect(await inspecting).toEqual([])
})

test('ordinary numbers are numbers to SQLite', async () => {
  const { write, put, sql } = own()
  await write([10, 10.5, numberFrom('0.12345678901234567890123')].map((n, id) => put({ id, version: 1, n })))
  expect(await sql('SELECT typeof(n) AS n FROM $t')).toEqual(['integer', 'real', 'text'].map((n) => ({ n })))
})

test.each([
  ['NUMERIC', numberFrom('0.12345678901234567890123')],
  ['UUID', '007'],
  ['TEXT', 'a\0b'],
  ['JSON', numberFrom('123456789012345678901234')],
])('a column of %s refuses %j, which it would change', async (type, a) => {
  const { write, put } = await users(`${KEYED}, a ${type}`)
  expect(await failureOf(write([put({ id: 1, version: 1, a })]))).toMatch(/^Refused as Data type/)
})

test('times that the user stored in another spelling compare as instants', async () => {
  const { write, put, sql, stored } = await users(`${KEYED}, at DATETIME`, { variation: 'at' })
  await sql(`INSERT INTO $t VALUES (1, NULL, '2026-01-01 10:00:00')`)
  await write([put({ id: 1, at: '2026-01-01T09:00:00.000000Z' })])
  expect(await stored()).toEqual([{ id: 1, at: '2026-01-01 10:00:00' }])
})

test('ON CONFLICT REPLACE and a trigger each refuse the row', async () => {
  const { write, put, sql } = await users(`${KEYED}, a TEXT UNIQUE ON CONFLICT REPLACE`)
  await sql(
    `CREATE TRIGGER $t_no BEFORE INSERT ON $t WHEN new.id = 3 BEGIN SELECT RAISE(ABORT, 'not 3'); END`,
  )
  await write([put({ id: 1, version: 1, a: 'x' })])
  expect(await failureOf(write([put({ id: 2, version: 1, a: 'x' })]))).toMatch(/^Refused as Data validation/)
  expect(await failureOf(write([put({ id: 3, version: 1 })]))).toMatch(/^Refused as Unknown error.*not 3/)
})

test.each(['(id) WHERE id > 0', '(id, abs(version))'])('an index on %s is no key', async (index) => {
  const { sql, destination } = await users(FLAGGED.replace(' PRIMARY KEY', ''))
  await sql(`CREATE UNIQUE INDEX $t_index ON $t ${index}`)
  expect(await destination.inspect()).toMatchObject([{ code: 'no-unique-key' }])
})

test('an INTEGER PRIMARY KEY is a key, or a serial', async () => {
  const upsert = await users('id INTEGER PRIMARY KEY, version INT, _deleted INT')
  const insert = await users('n INTEGER PRIMARY KEY, id INT, version INT, _deleted INT', { method: 'insert' })
  expect([await upsert.destination.inspect(), await insert.destination.inspect()]).toEqual([[], []])
})

test('a tiny number does not become 0', async () => {
  const numbers = [1.602e-19, 6.626e-34, 5.551115123125783e-17, 1e-300, -1e-20, 1 + Number.EPSILON]
  for (const rig of [own(), await users('id INTEGER PRIMARY KEY, version INTEGER, n REAL')]) {
    await rig.write(numbers.map((n, id) => rig.put({ id, version: 1, n })))
    expect((await rig.stored()).map(({ n }) => n)).toEqual(numbers)
  }
})

test("a missing folder is made within the project's, and named elsewhere", async () => {
  const inside = own({}, { path: pathOf('.missing/file.db') })
  expect(await inside.destination.inspect()).toEqual([])
  expect(existsSync(pathOf('.missing'))).toBe(false)
  await inside.write([inside.put({ id: 1, version: 1 })])
  expect(existsSync(pathOf('.missing/file.db'))).toBe(true)

  const settings = { type: 'sqlite', path: pathOf('.unmounted/file.db') } as const
  const outside = openDestination({ name: 'db', settings, folder: pathOf('.project') }, inside.target)
  await expect(outside.inspect()).rejects.toThrow(/the folder of \S+unmounted\/file\.db does not exist/)
  const rows = [inside.put({ id: 1, version: 1 })]
  expect(await failureOf(outside.write({ rows, excluded: [], known: [] }))).toMatch(/^Outage of Connectivity/)
})

test('a long text of digits goes into a column without a type', async () => {
  const { write, put, stored } = await users('id INTEGER PRIMARY KEY, version INTEGER, n')
  const n = `${'1'.repeat(2_000_000)}x`
  await write([put({ id: 1, version: 1, n })])
  expect((await stored())[0]?.n).toBe(n)
})

test('a record with more fields than any table has columns is refused in few words', async () => {
  const { write, put } = await users('id INTEGER PRIMARY KEY, version INTEGER')
  const fields = Object.fromEntries(Array.from({ length: 5000 }, (_, at) => [`f${at}`, 1]))
  expect(await failureOf(write([put({ id: 1, version: 1, ...fields })]))).toBe(
    'Refused as Schema: The table would need 5002 columns, and the most is 2000. Choose fewer fields with the setting `columns`.',
  )
})

test("an audit knows what the user's affinities make of a value", async () => {
  await expectSpellings(
    users,
    ['TIMESTAMP', '2026-03-04T07:06:07+02:00'],
    [
      ['NUMERIC', numberFrom('0.10000000000000001'), '1.50'],
      ['REAL', 3, 1e-20],
      ['INTEGER', true, '12'],
      ['TEXT COLLATE NOCASE', 'a', 'A'],
      ['TEXT', { b: 1 }, 12],
      ['STRING', '12', 'twelve'],
      ['', 1.5, 'x'],
      ['JSON', 12, '12'],
      ['BOOLEAN', 'yes', 0],
      ['DATE', '2026-03-04T00:00:00Z', '2026-03-05'],
    ],
  )
})
