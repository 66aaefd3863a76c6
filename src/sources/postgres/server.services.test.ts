// What would disturb the other users of a shared server.

import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { startServers } from '../../../scripts/services/index.js'
import { ProjectRig } from '../testing/rig.ts'
import { Probe, siteWith } from './testing/probe.ts'
import type { PostgresSite } from './testing/site.ts'

const TABLE = 'CREATE TABLE a (id int PRIMARY KEY)'

const folder = mkdtempSync(join(tmpdir(), 'millrace-'))
let servers: Awaited<ReturnType<typeof startServers>>

beforeAll(async () => {
  servers = await startServers({ folder, names: ['postgres'] })
})

afterAll(async () => {
  await servers?.stop()
  rmSync(folder, { recursive: true, force: true })
})

const newSite = () => siteWith(TABLE, servers.env.POSTGRES_URL)

async function configure(site: PostgresSite, name: string, value: string) {
  await site.sql(`ALTER SYSTEM SET ${name} = '${value}'`)
  await site.sql('SELECT pg_reload_conf()')
  await expect.poll(() => site.sql(`SHOW ${name}`)).toEqual([{ [name]: value }])
}

test('closing cuts short the wait for open transactions, and leaves no slot', async () => {
  const site = await newSite()
  await (await site.connect()).query('BEGIN; INSERT INTO a VALUES (1)')
  const probe = new Probe(site)
  const following = probe.follow().catch((error) => error)
  await expect.poll(() => site.sql('TABLE pg_replication_slots')).toHaveLength(1)
  await probe.database.close()
  expect(await following).toMatchObject({ kind: 'unavailable' })
  await expect.poll(() => site.sql('TABLE pg_replication_slots')).toEqual([])
})

test('a read waits for a commit that the log has given, but that does not show yet', async () => {
  const site = await newSite()
  const probe = await new Probe(site).follow()
  const table = await probe.table('a')
  await configure(site, 'synchronous_standby_names', 'absent')
  // A checkpoint is done by the process that tells the others to wait for standbys.
  await site.sql('CHECKPOINT')
  const writing = site.sql('INSERT INTO a VALUES (1)')
  await expect.poll(() => probe.outline()).toEqual(['c a {"id":1}'])
  const reads = Promise.all([
    probe.database.read(table, { after: undefined, rowsMax: 9, lengthMax: 999 }),
    probe.database.lookUp?.(table, ['{"id":1}']),
  ])
  expect((await new Probe(site).read('a')).records).toEqual([])
  await configure(site, 'synchronous_standby_names', '')
  await writing
  expect(await reads).toMatchObject([{ records: ['{"id":1}'] }, ['{"id":1}']])
})

test('an idle server reaches a position at the edge of a segment, and one after an asynchronous commit', async () => {
  const site = await newSite()
  const probe = await new Probe(site).follow()
  await site.sql('SELECT pg_switch_wal()')
  expect(await probe.outline()).toEqual([])
  await site.sql('SET LOCAL synchronous_commit = off; INSERT INTO a VALUES (1)')
  expect(await probe.outline()).toEqual(['c a {"id":1}'])
})

test('check counts the slots that are not ours', async () => {
  const site = await newSite()
  const probe = await new Probe(site).follow()
  await site.sql(`SELECT pg_create_physical_replication_slot('other' || n)
    FROM generate_series(2, current_setting('max_replication_slots')::int) n`)
  expect(await probe.twin({ id: undefined }).database.check([])).toEqual([])
  expect(await probe.twin({ name: 'second' }).database.check([])).toMatchObject([{ code: 'no-free-slot' }])
  await site.sql(
    'SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE database IS NULL',
  )
})

test('the server can shut down cleanly, and capture goes on afterwards until the slot is invalidated', async () => {
  const site = await newSite()
  const rig = ProjectRig.on(site.settings)
  await rig.start()
  await rig.idle()
  await site.sql('INSERT INTO a VALUES (1); CREATE TABLE unseen AS SELECT 1')
  await site.sql('DROP TABLE unseen')
  await servers.restart('postgres')
  await site.sql('INSERT INTO a VALUES (2)')
  await rig.catchUp()
  expect((await rig.messages('a')).map(({ op, text }) => op + text)).toEqual(['c{"id":1}', 'c{"id":2}'])

  await configure(site, 'max_slot_wal_keep_size', '0')
  for (const sql of ['INSERT INTO a VALUES (3)', 'SELECT pg_switch_wal()', 'CHECKPOINT']) await site.sql(sql)
  await expect(rig.catchUp()).rejects.toThrow(/position-lost.*invalidated.*max_slot_wal_keep_size/)
})
