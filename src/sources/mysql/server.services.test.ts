// What needs a server of its own: other settings, purges and crashes, and XA, which every reader of a binlog notices.

import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { type Servers, startServers } from '../../../scripts/services/index.js'
import { PositionLost } from '../capture/database.ts'
import { readPosition } from './position.ts'
import { siteWith, Tap } from './testing/tap.ts'
import { expectEveryType } from './testing/types.ts'

const ITEMS = 'CREATE TABLE items (id INT PRIMARY KEY)'
const folder = mkdtempSync(join(tmpdir(), 'millrace-'))
let servers: Servers

beforeAll(async () => {
  servers = await startServers({ folder, names: ['mysql'] })
})

afterAll(async () => {
  await servers?.stop()
  rmSync(folder, { recursive: true, force: true })
})

/** A site on the server, which has these global settings until the test ends. */
async function siteUnder(settings, ...statements) {
  const site = await siteWith(servers.env.MYSQL_URL, ...statements)
  for (const [name, value] of Object.entries(settings)) {
    const [{ before, text }] = await site.sql(
      `SELECT @@global.${name} \`before\`, CONCAT(@@global.${name}) text`,
    )
    onTestFinished(() => site.sql(`SET GLOBAL ${name} = ${typeof before === 'number' ? text : `'${text}'`}`))
    await site.sql(`SET GLOBAL ${name} = ${JSON.stringify(value)}`)
  }
  return site
}

describe('where the log does not name columns', () => {
  const NAMELESS = { binlog_row_metadata: 'NO_LOG' }

  test('every type has the same value, whatever the settings of the server', async () => {
    const site = await siteUnder({
      ...NAMELESS,
      binlog_checksum: 'NONE',
      log_bin_compress: 1,
      log_bin_compress_min_len: 10,
      time_zone: '+05:30',
      sql_mode: 'ANSI,PAD_CHAR_TO_FULL_LENGTH,NO_BACKSLASH_ESCAPES',
      sql_select_limit: 1,
    })
    await expectEveryType(site)
  })

  test('capture goes on through changes of columns that it sees in time', async () => {
    const site = await siteUnder(NAMELESS, 'CREATE TABLE t (id INT PRIMARY KEY, a INT)')
    const tap = await Tap.following(site)
    await site.sql('INSERT INTO t VALUES (1, 1)', 'ALTER TABLE t ADD b INT AFTER id, RENAME COLUMN a TO c')
    await site.sql('INSERT INTO t VALUES (2, 2, 3)')
    expect(await tap.story()).toEqual(['c t {"id":1,"a":1}', 'c t {"id":2,"b":2,"c":3}'])
  })

  test('a column that is added with the binlog off is found', async () => {
    const site = await siteUnder(NAMELESS, ITEMS)
    const tap = await Tap.following(site)
    await site.sql('SET sql_log_bin = 0', 'ALTER TABLE items ADD a INT')
    await site.sql('INSERT INTO items VALUES (1, 2)')
    expect(await tap.story()).toEqual(['c items {"id":1,"a":2}'])
  })

  test('a label that the catalog cannot spell is refused', async () => {
    const site = await siteUnder(NAMELESS, "CREATE TABLE t (id INT PRIMARY KEY, mood ENUM('😀'))")
    await expect(Tap.following(site)).rejects.toThrow('unclear-label: the column `mood`')
    await expect(Tap.following(site, { without: ['mood'] })).resolves.toBeDefined()
  })

  test('rows from before a change are not read with the columns of today, though they would fit', async () => {
    const site = await siteUnder(NAMELESS, 'CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT)', ITEMS)
    const tap = await Tap.following(site)
    await tap.stop()
    await site.sql(
      'INSERT INTO t VALUES (1, 1, 2)',
      'INSERT INTO items VALUES (1)',
      'FLUSH BINARY LOGS',
      'ALTER TABLE t DROP a, ADD c INT',
      'INSERT INTO t VALUES (2, 2, 3)',
    )
    await tap.follow(tap.position)
    expect(await tap.story()).toEqual(['reread t', 'c items {"id":1}', 'c t {"id":2,"b":2,"c":3}'])
  })
})

test('check names each setting with the statement that mends it, and capture does not begin', async () => {
  const site = await siteUnder(
    {
      binlog_format: 'MIXED',
      binlog_row_image: 'MINIMAL',
      binlog_row_metadata: 'MINIMAL',
      binlog_expire_logs_seconds: 3600,
    },
    ITEMS,
  )
  const tap = await Tap.on(site)
  const remarks = await tap.database.check(tap.tables)
  expect(remarks.map(({ code, warning = false }) => [code, warning])).toEqual([
    ['binlog-format', false],
    ['binlog-row-image', false],
    ['short-binlog', true],
    ['binlog-row-metadata', true],
  ])
  await expect(tap.follow()).rejects.toThrow('binlog_format is MIXED')
  expect((await tap.database.backlog(await tap.database.now())).warnings).toMatchObject([
    { code: 'short-binlog' },
  ])
  await site.sql(...remarks.map(({ fix }) => /SET [^;]+/.exec(fix)[0]))
  expect(await tap.database.check(tap.tables)).toEqual([])
})

test('an XA transaction shows when it commits, also after a restart, and never if it is rolled back', async () => {
  const site = await siteUnder({}, ITEMS)
  const prepare = (id) =>
    site.sql(
      `XA START 'x${id}', 'b', 7`,
      `INSERT INTO items VALUES (${id})`,
      `XA END 'x${id}', 'b', 7`,
      `XA PREPARE 'x${id}', 'b', 7`,
    )
  // The server takes a moment to part a prepared transaction from the session that has ended.
  const settle = (verb, id) => expect.poll(() => site.sql(`XA ${verb} 'x${id}', 'b', 7`)).toBeDefined()
  await prepare(0)
  const tap = await Tap.following(site)
  await prepare(1)
  await prepare(2)
  await site.sql(
    'FLUSH BINARY LOGS',
    "XA START 'y'",
    'INSERT INTO items VALUES (3)',
    "XA END 'y'",
    "XA COMMIT 'y' ONE PHASE",
  )
  expect(await tap.story()).toEqual(['c items {"id":3}'])

  await tap.follow(tap.position)
  await settle('ROLLBACK', 1)
  await settle('COMMIT', 2)
  expect(await tap.story()).toEqual(['c items {"id":2}'])
  expect(readPosition(tap.position).rewind).toBeUndefined()
  await settle('COMMIT', 0)
  expect(await tap.story()).toEqual(['reread items'])
})

test('a chunk is read from the index, wherever it begins', async () => {
  const site = await siteUnder(
    {},
    "CREATE TABLE t (a ENUM('z', 'y', 'x'), b VARCHAR(9) CHARSET latin1 COLLATE latin1_bin, PRIMARY KEY (a, b))",
    'INSERT INTO t WITH RECURSIVE s (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM s WHERE n < 899) SELECT n % 3 + 1, n FROM s',
  )
  const { database, tables } = await Tap.on(site)
  const { next } = await database.read(tables[0], { after: undefined, rowsMax: 595, lengthMax: 1e6 })
  const steps = async () => Number((await site.sql("SHOW GLOBAL STATUS LIKE 'Handler_read_next'"))[0].Value)
  const before = await steps()
  expect((await database.read(tables[0], { after: next, rowsMax: 10, lengthMax: 1e6 })).keys).toHaveLength(10)
  expect((await steps()) - before).toBeLessThan(100)
})

test('a first chunk sees a commit that the server has logged but does not show yet', async () => {
  const site = await siteUnder({}, ITEMS)
  const tap = await Tap.following(site)
  // It waits for a replica that never answers.
  await siteUnder({
    rpl_semi_sync_master_wait_point: 'AFTER_SYNC',
    rpl_semi_sync_master_timeout: 500,
  })
  onTestFinished(() => site.sql('SET GLOBAL rpl_semi_sync_master_enabled = 0'))
  const committing = site.sql('SET GLOBAL rpl_semi_sync_master_enabled = 1', 'INSERT INTO items VALUES (1)')
  while (!(await tap.next()).some(({ kind }) => kind === 'change'));
  expect((await tap.read(tap.tables[0])).records).toEqual(['{"id":1}'])
  await committing
})

test('follows from file to file and through a crash, and counts what is left to read', async () => {
  const site = await siteUnder({}, ITEMS)
  const tap = await Tap.following(site)
  const start = tap.position
  await site.sql('INSERT INTO items VALUES (1)', 'FLUSH BINARY LOGS', 'INSERT INTO items VALUES (2)')
  expect(await tap.story()).toEqual(['c items {"id":1}', 'c items {"id":2}'])

  await servers.down('mysql', { kill: true })
  await expect.poll(() => tap.next().catch((error) => error.kind)).toBe('unavailable')
  await expect(tap.database.now()).rejects.toMatchObject({ kind: 'unavailable' })
  await servers.up('mysql')
  await site.sql('INSERT INTO items VALUES (3)')
  await tap.follow(tap.position)
  expect(await tap.story()).toEqual(['c items {"id":3}'])

  const { file, offset } = readPosition(start)
  const files = (await site.sql('SHOW BINARY LOGS')).filter(({ Log_name }) => Log_name >= file)
  expect(files).toHaveLength(3)
  expect((await tap.database.backlog(start)).bytes).toBe(
    files.reduce((sum, { File_size }) => sum + File_size, -offset),
  )
})

test('the position is lost when its file is purged, or is another of that name', async () => {
  const site = await siteUnder({}, ITEMS)
  const tap = await Tap.following(site)
  const purged = tap.position
  const expectLost = async (position, cause) => {
    const error = await tap.follow(position).catch((error) => error)
    expect(error).toBeInstanceOf(PositionLost)
    expect(error.message).toContain(cause)
  }
  await tap.stop()
  await site.sql('RESET MASTER')
  await expectLost(purged, 'no longer has the binlog file')

  await tap.follow()
  await tap.stop()
  const early = tap.position
  await site.sql('INSERT INTO items VALUES (1)')
  const late = await tap.database.now()
  await site.sql('SET timestamp = 1000000000', 'RESET MASTER')
  await expectLost(late, 'is shorter than it was')
  await site.sql('INSERT INTO items VALUES (2)')
  await expectLost(early, 'is not the one that was being read')
})
