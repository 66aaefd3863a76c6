import { expect, onTestFinished, test } from 'vitest'
import { openSite as openMongodb } from '../mongodb/testing/site.ts'
import { openSite as openPostgres } from '../postgres/testing/site.ts'
import { ProjectRig } from '../testing/rig.ts'
import { longNote, rowOf } from './testing/workload.ts'

async function siteWith(openSite, rows) {
  const site = await openSite()
  onTestFinished(() => site.remove())
  await site.create('parents', rows)
  return site
}

test('a source that is pointed at another database, of its kind or not, ends with the rows of that', async () => {
  const sites = [
    await siteWith(openPostgres, [rowOf(1)]),
    await siteWith(openMongodb, [rowOf(2)]),
    await siteWith(openMongodb, [rowOf(3)]),
  ]
  const rig = ProjectRig.on(sites[0].settings)
  for (const [index, { settings, key }] of sites.entries()) {
    rig.settings = { ...rig.settings, connections: { db: settings } }
    rig.changeSource({ type: settings.type })
    expect((await rig.status()).warnings).toEqual([])
    await rig.catchUp()
    expect((await rig.current('parents')).map((message) => message.key)).toEqual([{ [key]: index + 1 }])
  }
})

test('a long value is not taken from a column that had its name, and a stop does not wait for a migration', async () => {
  const site = await siteWith(openPostgres, [rowOf(1, { note: longNote('old') })])
  await site.sql(`ALTER TABLE parents ADD note2 text, ALTER note2 SET STORAGE EXTERNAL;
    UPDATE parents SET note2 = '${longNote('new')}'`)
  const rig = ProjectRig.on(site.settings)
  await rig.start()
  await rig.idle()
  const migration = await site.connect()
  await migration.query(`BEGIN; ALTER TABLE parents DROP note; ALTER TABLE parents RENAME note2 TO note;
    UPDATE parents SET n = 1; COMMIT AND CHAIN; LOCK parents`)
  const waiting =
    "SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
  await expect
    .poll(async () => (await site.sql(waiting)).length + (await rig.messages('parents')).length)
    .toBeGreaterThan(1)
  await rig.stop()
  await migration.query('COMMIT')
  await rig.catchUp()
  expect((await rig.messages('parents')).at(-1)?.after).toEqual(rowOf(1, { n: 1, note: longNote('new') }))
})

test('the first start of a project with a delivery needs the types of the columns', async () => {
  const away = { type: 'postgres', url: 'postgres://127.0.0.1:1/shop' }
  const deliveries = { rows: { from: 'parents', connection: 'db' } }
  const rig = ProjectRig.on(away, { tables: ['parents'] }, { deliveries })
  await expect(rig.start()).rejects.toThrow('types-unknown')
})
