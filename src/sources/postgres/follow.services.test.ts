import { expect, test } from 'vitest'
import { ManualClock } from '../../model/testing/manual-clock.ts'
import { BUFFER_BYTES, PositionLost } from '../capture/database.ts'
import { BEAT_MS } from './follower.ts'
import { lsnOf, printLsn } from './position.ts'
import { Probe, siteWith } from './testing/probe.ts'
import type { PostgresSite } from './testing/site.ts'

const TABLES = 'CREATE TABLE a (id int PRIMARY KEY, note text); CREATE TABLE b (id int PRIMARY KEY);'
const SLOTS = 'SELECT * FROM pg_replication_slots WHERE database = current_database()'

const published = async (site: PostgresSite) =>
  (await site.sql('SELECT tablename FROM pg_publication_tables ORDER BY 1')).map(({ tablename }) => tablename)

async function stop(site: PostgresSite, probe: Probe) {
  await probe.database.close()
  await expect.poll(() => site.sql(`${SLOTS} AND active AND slot_name = $1`, [probe.slot])).toEqual([])
}

test('the slot advances while only other tables are busy, and only as far as is confirmed', async () => {
  const site = await siteWith(TABLES)
  const probe = await new Probe(site, { name: `My-Shop.${'x'.repeat(70)}` }).follow('a')
  expect(probe.slot).toMatch(/^millrace_my_shop_x{37}_[0-9a-f]{8}$/)
  await site.sql('INSERT INTO b SELECT generate_series(1, 1000)')
  expect(new Set((await probe.entries()).map(({ kind }) => kind))).toEqual(new Set(['end']))
  const confirmed = probe.position as string
  await site.sql('SET LOCAL synchronous_commit = off; INSERT INTO a VALUES (1)')
  const later = probe.twin()
  const entries = await probe.entries()
  probe.follower.confirm(confirmed)
  await expect
    .poll(() => site.sql(`${SLOTS} AND confirmed_flush_lsn = $1`, [printLsn(lsnOf(confirmed))]))
    .toHaveLength(1)
  expect((await probe.database.backlog(confirmed)).bytes).toBeGreaterThan(0)
  await probe.database.close()

  const isBegin = ({ kind }) => kind === 'begin'
  const begins = (await (await later.follow('a')).entries()).filter(isBegin)
  expect(begins).toEqual(entries.filter(isBegin))
  expect(begins).toMatchObject([{ timeMs: expect.closeTo(Date.now(), -6) }])
})

test('a table enters the publication without blocking writers, and is followed once they have ended', async () => {
  const site = await siteWith(TABLES)
  const first = await new Probe(site).follow('a')
  await first.database.close()
  const writer = await site.connect()
  await writer.query('BEGIN; INSERT INTO b VALUES (1)')
  const probe = first.twin()
  const following = probe.follow('b').then(() => probe.read('b'))
  await expect.poll(() => published(site)).toEqual(['b'])
  await site.sql('INSERT INTO b VALUES (2)')
  const watching = `SELECT FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()
    AND query LIKE '%virtualtransaction%'`
  await expect.poll(() => site.sql(watching)).toHaveLength(1)
  await writer.query('COMMIT')
  expect((await following).keys).toEqual(['{"id":1}', '{"id":2}'])
})

test('a table that has lost its replica identity leaves the publication, and is read again when it is back', async () => {
  const site = await siteWith(`${TABLES} INSERT INTO b VALUES (1)`)
  const first = await new Probe(site).follow()
  await first.database.close()
  await site.sql('ALTER TABLE b REPLICA IDENTITY NOTHING')
  await expect(first.twin().follow()).rejects.toMatchObject({ problems: [{ code: 'replica-identity' }] })
  await site.sql('UPDATE b SET id = 2; ALTER TABLE b REPLICA IDENTITY DEFAULT')
  // The first try ends as in a crash, before anything is stored.
  await (await first.twin().follow()).database.close()
  const probe = await first.twin().follow()
  expect(await probe.outline()).toEqual(['reread b'])
  await probe.database.close()
  expect(await (await probe.twin().follow()).outline()).toEqual([])
})

test('a lost position is named, and following without one begins anew', async () => {
  const site = await siteWith(TABLES)
  const moveSlot = (slot: string) => `SELECT pg_replication_slot_advance('${slot}', pg_current_wal_lsn())`
  const cases: [string, (slot: string) => string, ((position: string) => string)?][] = [
    ['slot "millrace_shop_\\w+" is gone', (slot) => `SELECT pg_drop_replication_slot('${slot}')`],
    ['has moved past', moveSlot],
    ['publication "millrace_shop_\\w+" is gone', (slot) => `DROP PUBLICATION ${slot}`],
    ['not the one that was followed', (slot) => `DROP PUBLICATION ${slot}; CREATE PUBLICATION ${slot}`],
    ['another PostgreSQL server', () => '', (position) => position.replace(':', ':1')],
    ['log ends before', () => '', (position) => `f${position.slice(1)}`],
  ]
  let probe = await new Probe(site).follow()
  for (const [at, [cause, damage, forge = String]] of cases.entries()) {
    await site.sql(`INSERT INTO b VALUES (${at})`)
    await stop(site, probe)
    await site.sql(damage(probe.slot))
    probe = probe.twin()
    probe.position = forge(probe.position as string)
    const error = await probe.follow().catch((error) => error)
    expect(error, cause).toBeInstanceOf(PositionLost)
    expect(error.message).toMatch(new RegExp(cause))
    probe.position = undefined
    expect(await (await probe.follow()).outline()).toEqual([])
  }
})

test.each([
  ['ALTER PUBLICATION $ DROP TABLE b', /was changed/],
  ['DROP PUBLICATION $', /is gone/],
])('a follower notices: %s', async (change, cause) => {
  const site = await siteWith(TABLES)
  const clock = new ManualClock()
  const probe = await new Probe(site, { clock }).follow()
  await site.sql(change.replace('$', probe.slot))
  clock.advance(BEAT_MS)
  await expect.poll(() => probe.entries().then(String, String)).toMatch(cause)
})

test('a migration that locks one table holds up neither the others nor the catalog', async () => {
  const site = await siteWith(TABLES)
  const clock = new ManualClock()
  const probe = await new Probe(site, { clock }).follow()
  await (await site.connect()).query('BEGIN; ALTER TABLE a ADD n int')
  clock.advance(BEAT_MS)
  await site.sql('INSERT INTO b VALUES (1)')
  expect(await probe.outline()).toEqual(['c b {"id":1}'])
  expect(await probe.database.check(await probe.tables())).toEqual([])
  expect(await probe.outline()).toEqual([])
})

test('a worker takes the slot from another, and detaching removes it while it is in use', async () => {
  const site = await siteWith(TABLES)
  const frozen = await new Probe(site, { isShared: true }).follow()
  const probe = await frozen.twin().follow()
  await site.sql('INSERT INTO b VALUES (1)')
  expect(await probe.outline()).toEqual(['c b {"id":1}'])
  await expect(frozen.entries()).rejects.toMatchObject({ kind: 'unavailable' })
  await expect(probe.twin({ isShared: false }).follow()).rejects.toThrow(
    /is in use by the server's process \d+/,
  )

  const abandoned = await new Probe(site).follow()
  await stop(site, abandoned)
  const { warnings } = await probe.database.backlog(probe.position as string)
  expect(warnings).toMatchObject([{ code: 'idle-slot', cause: expect.stringContaining(abandoned.slot) }])
  await site.sql(warnings[0].fix?.split('run: ')[1] as string)

  const { database, slot } = probe.twin({ isShared: false })
  expect(await database.detach()).toEqual([`the replication slot "${slot}"`, `the publication "${slot}"`])
  expect([await site.sql(SLOTS), await published(site), await database.detach()]).toEqual([[], [], []])
})

test('a follower that is not emptied stops reading, and goes on reporting to the server', async () => {
  const site = await siteWith(TABLES)
  const clock = new ManualClock()
  const probe = await new Probe(site, { clock }).follow()
  await site.sql(`INSERT INTO a SELECT generate_series(1, 300), repeat('x', 100000)`)
  const sender = `SELECT reply_time, wait_event FROM pg_stat_replication JOIN pg_stat_activity USING (pid)
    JOIN (${SLOTS}) slot ON active_pid = pid`
  await expect.poll(() => site.sql(sender)).toMatchObject([{ wait_event: 'WalSenderWriteData' }])
  clock.advance(BEAT_MS)
  await expect.poll(() => site.sql(sender)).toMatchObject([{ reply_time: new Date(clock.nowMs()) }])
  const held = probe.follower.take().filter(({ kind }) => kind === 'change').length
  expect(held).toBeLessThan(BUFFER_BYTES / 100_000 + 3)
  expect(await probe.changes()).toHaveLength(300 - held)
})

test('a server that has gone silent is given up', async () => {
  const site = await siteWith(TABLES)
  const clock = new ManualClock()
  const probe = await new Probe(site, { clock }).follow()
  // No answer can arrive within this loop.
  for (let beat = 0; beat < 13; beat++) clock.advance(BEAT_MS)
  expect(() => probe.follower.take()).toThrow(/has sent nothing for 60 seconds/)
})
