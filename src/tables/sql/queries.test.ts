import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { ExactNumber } from '../../model/exact-number.ts'
import type { JsonObject } from '../../model/json.ts'
import { limitsSettings } from '../../model/limits.ts'
import type { MillraceError } from '../../model/problem.ts'
import type { Engine } from '../engine.ts'
import { alter, create, insert, TablesRig } from '../testing/rig.ts'
import { IDLE_MS, RUNNING_MAX, WAITING_MAX } from './pool.ts'
import { resultLines } from './print.ts'
import { objectsOf } from './rows.ts'

const COUNTING = 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)'
const ENDLESS = `${COUNTING} SELECT count(*) FROM n WHERE (SELECT max(id) FROM readings)`

async function site(limits: object = {}): Promise<{ rig: TablesRig; engine: Engine }> {
  const rig = new TablesRig()
  const engine = await rig.open({ limits: limitsSettings.parse(limits) })
  const fields = [
    { name: 'serial', type: 'bigint' },
    { name: 'price', type: 'money' },
    { name: 'ratio', type: 'double' },
    { name: 'ok', type: 'bit' },
    { name: 'note', type: 'varchar' },
  ] as const
  await create(engine, 'readings', { fields })
  await insert(engine, 'readings', { source_payload: { rpm: 1200 }, ok: true, note: '[1]' })
  return { rig, engine }
}

async function rowsOf(engine: Engine, sql: string, parameters: JsonObject = {}): Promise<JsonObject[]> {
  return objectsOf(await engine.queries.run({ sql, parameters: new Map(Object.entries(parameters)) }), 100)
}

function codeOf(work: Promise<unknown>): Promise<string | undefined> {
  return work.then(
    () => 'allowed',
    (error: MillraceError) => error.problems[0]?.code,
  )
}

test('values keep their types and all their digits', async () => {
  const { engine } = await site()
  const exact = {
    serial: new ExactNumber('9223372036854775807'),
    price: new ExactNumber('0.1234567890123456789012'),
    ratio: 1e-30,
  }
  const deep = `${'['.repeat(50_000)}${']'.repeat(50_000)}`
  await insert(
    engine,
    'readings',
    { ...exact, source_payload: { $binary: '/wA=' } },
    { source_payload: deep },
  )

  expect(await rowsOf(engine, 'SELECT source_payload AS p, ok, note FROM (SELECT * FROM readings)')).toEqual([
    { p: { rpm: 1200 }, ok: true, note: '[1]' },
    { p: { $binary: '/wA=' }, ok: null, note: null },
    { p: deep, ok: null, note: null },
  ])
  const byAll =
    'SELECT serial, price, ratio FROM readings WHERE (serial, price, ratio) = (:serial, @price, $ratio)'
  expect(await rowsOf(engine, byAll, exact)).toEqual([exact])
  const given = { text: "'; DROP TABLE readings --", tiny: 1e-30, list: [1, 2], yes: true }
  const echo = `SELECT :text a, :tiny b, (SELECT sum(value) FROM json_each(:list)) c, :yes d, ':no;' e /* :no; */; -- ;`
  expect(await rowsOf(engine, echo, given)).toEqual([{ a: given.text, b: 1e-30, c: 3, d: 1, e: ':no;' }])
  expect(
    await rowsOf(engine, 'SELECT 7 AS ok UNION SELECT ok FROM readings WHERE ok UNION SELECT 8'),
  ).toEqual([1, 7, 8].map((ok) => ({ ok })))
  expect(await rowsOf(engine, 'SELECT ok FROM readings WHERE ok UNION SELECT 8')).toEqual([
    { ok: 1 },
    { ok: 8 },
  ])

  await engine.intake.insert('readings', [[['note', 'sent']]], 'plant/a')
  await alter(engine, 'readings', { name: 'Renamed' })
  const joined = 'SELECT r.id, t.id, topic FROM renamed r JOIN mqtt_topic t ON t.id = mqtt_topic_id'
  expect(await rowsOf(engine, joined)).toEqual([{ id: 4, 'id:1': 1, topic: 'plant/a' }])
  expect(await rowsOf(engine, 'SELECT count(*) AS n FROM mqtt_client')).toEqual([{ n: 0 }])
})

test('nothing but a query on the tables is run', async () => {
  const { rig, engine } = await site()
  const copy = join(rig.folder, 'copy.db')
  const refused = {
    'read-only': [
      '',
      'DELETE FROM readings',
      "WITH x AS (SELECT 1) INSERT INTO mqtt_topic VALUES (9, 't', '')",
      'WITH x AS (SELECT 1) UPDATE mqtt_client SET connected = 1',
      'CREATE TEMP TABLE t (a)',
      'PRAGMA journal_mode',
      'BEGIN',
      `ATTACH '${copy}' AS other`,
      `/* SELECT */ VACUUM INTO '${copy}'`,
      `SELECT load_extension('${copy}')`,
      'SELECT count(*) FROM pragma_table_list',
    ],
    'unknown-table': [
      'SELECT * FROM _tables',
      'SELECT count(*) FROM main._FILE',
      'SELECT sql FROM sqlite_schema',
      'SELECT count(*) FROM sqlite_master',
      'SELECT * FROM sqlite_sequence',
      'SELECT name FROM dbstat',
      'SELECT count(*) FROM dbstat',
      'SELECT * FROM pragma_database_list',
      "SELECT 1 FROM (SELECT 'readings' AS name) JOIN _tables USING (name)",
      "SELECT 1 FROM (SELECT 'readings' AS name) NATURAL JOIN sqlite_schema",
      'WITH readings AS (SELECT * FROM _tallies) SELECT * FROM readings',
      'SELECT 1 WHERE 1 IN _unlocked',
    ],
    'bad-sql': [
      'SELECT 1; SELECT 2',
      "SELECT ';'; DELETE FROM readings",
      'SELECT 1\0',
      'SELECT nope',
      "SELECT '",
    ],
    'bad-parameter': ['SELECT :missing', 'SELECT ?'],
    'sql-too-long': [`SELECT 1${' '.repeat(100_000)}`],
  }
  for (const [code, statements] of Object.entries(refused))
    for (const sql of statements) expect([sql, await codeOf(rowsOf(engine, sql))]).toEqual([sql, code])
  expect(existsSync(copy)).toBe(false)
  await expect(rowsOf(engine, 'SELECT 1', { spare: 1 })).rejects.toThrow('has no parameter "spare"')
  await expect(rowsOf(engine, 'SELECT * FROM reading')).rejects.toThrow('Did you mean "readings"?')
  const own = 'WITH _own AS MATERIALIZED (SELECT id FROM readings) SELECT count(*) AS n FROM _own'
  expect(await rowsOf(engine, own)).toEqual([{ n: 1 }])
})

test('rows, bytes and memory are limited, and no snapshot is left open', async () => {
  const { engine } = await site({ sqlRows: 5, sqlResultSize: '1KiB', sqlMemory: '64MiB' })
  const { queries, file } = engine
  const counting = `${COUNTING} SELECT i FROM n WHERE (SELECT max(id) FROM readings)`
  expect(await queries.run({ sql: counting, skip: 2, rowsMax: 99 })).toMatchObject({
    rows: [[3n], [4n], [5n], [6n], [7n]],
    more: true,
  })
  expect(file.database.first('PRAGMA wal_checkpoint(TRUNCATE)')).toEqual([0, 0, 0])
  expect(await queries.run({ sql: `${counting} LIMIT 5` })).toMatchObject({ more: false })
  const wide = await queries.run({ sql: `${COUNTING} SELECT zeroblob(400) FROM n` })
  expect([wide.rows.length, wide.more]).toEqual([2, true])
  expect(await codeOf(rowsOf(engine, 'SELECT zeroblob(2000)'))).toBe('sql-result-size')
  const sort = `${COUNTING} SELECT i FROM (SELECT i FROM n LIMIT 400) ORDER BY printf('%.1000000c', 'x') || i`
  expect(await codeOf(rowsOf(engine, sort))).toBe('sql-memory')
  expect(await rowsOf(engine, 'SELECT 1 AS a')).toEqual([{ a: 1 }])
})

test('a query that runs on holds up no insert, and is stopped at the limit or by its caller', async () => {
  const { rig, engine } = await site({ sqlTime: '2s' })
  await rowsOf(engine, 'SELECT 1')
  const endless = codeOf(rowsOf(engine, ENDLESS))
  for (let count = 0; count < 5; count++) await insert(engine, 'readings', {})
  expect(await rowsOf(engine, 'SELECT count(*) AS n FROM readings')).toEqual([{ n: 6 }])
  rig.clock.advance(2000)
  expect(await endless).toBe('sql-time')

  const caller = new AbortController()
  const abandoned = engine.queries.run({ sql: ENDLESS }, caller.signal)
  caller.abort(new Error('left'))
  await expect(abandoned).rejects.toThrow('left')
  // A reader that lived on would keep the checkpoint from finishing.
  expect(engine.file.database.first('PRAGMA wal_checkpoint(TRUNCATE)')).toEqual([0, 0, 0])
})

test('a result waits for the disk, and its process ends when it is idle', async () => {
  const { rig, engine } = await site()
  vi.spyOn(engine.file, 'flush').mockRejectedValueOnce(new Error('disk failed'))
  await expect(rowsOf(engine, 'SELECT 1')).rejects.toThrow('disk failed')
  const processes = () => process.getActiveResourcesInfo().filter((kind) => kind === 'ProcessWrap').length
  const before = processes()
  await rowsOf(engine, 'SELECT 1')
  expect(processes()).toBe(before)
  rig.clock.advance(IDLE_MS)
  await expect.poll(processes).toBe(before - 1)
})

test('queries wait their turn up to a bound, and closing ends them all', async () => {
  const { rig, engine } = await site()
  const codes = Array.from({ length: RUNNING_MAX + WAITING_MAX }, () => codeOf(rowsOf(engine, ENDLESS)))
  expect(await codeOf(rowsOf(engine, 'SELECT 1'))).toBe('sql-busy')
  expect(rig.clock.delaysMs).toHaveLength(RUNNING_MAX)
  await engine.close()
  expect(new Set(await Promise.all(codes))).toEqual(new Set(['closed']))
  expect(rig.clock.delaysMs).toEqual([])
})

test('a result is printed as a table', () => {
  const rows = [
    { id: 9, payload: { a: 1 }, note: 'two\nlines' },
    { id: 1000, payload: null, note: 'plain' },
  ]
  expect(resultLines(['id', 'payload', 'note'], rows)).toEqual([
    '  id  payload  note',
    '----  -------  ------------',
    '   9  {"a":1}  "two\\nlines"',
    '1000  NULL     plain',
  ])
})
