import { expect, onTestFinished, test } from 'vitest'
import { services, uniqueName } from '../../storage/testing/services.ts'
import type { Remark } from '../capture/database.ts'
import { Probe, siteWith } from './testing/probe.ts'
import { administer, type PostgresSite } from './testing/site.ts'

const outline = (remarks: Remark[]) =>
  remarks.map(({ code, table, warning }) => `${table?.name ?? 'server'} ${code}${warning ? ' warning' : ''}`)

async function check(probe: Probe) {
  return probe.database.check(await probe.tables())
}

/** Runs the statements that the remarks give. */
async function mend(site: PostgresSite, remarks: Remark[]) {
  for (const { fix = '' } of remarks) await site.sql(fix.split(/run: /i)[1]?.replace('<columns>', 'id') ?? '')
}

/** Call it before the site is made, which must go first. */
async function newUser() {
  const name = uniqueName()
  const run = (sql: string) => administer(services().POSTGRES_URL, (client) => client.query(sql))
  await run(`CREATE ROLE ${name} LOGIN PASSWORD 'secret'`)
  onTestFinished(async () => void (await run(`DROP ROLE ${name}`)))
  const urlFor = ({ settings }: PostgresSite, password = 'secret') =>
    Object.assign(new URL(settings.url), { username: name, password }).href
  return { name, urlFor }
}

test('names each table that cannot be followed, with a statement that mends it', async () => {
  const site = await siteWith(`
    CREATE TABLE deferred (id int PRIMARY KEY DEFERRABLE);
    CREATE TABLE keyless (id int);
    CREATE TABLE nameless (id int PRIMARY KEY);
    ALTER TABLE nameless REPLICA IDENTITY NOTHING;
    CREATE TABLE parted (id int PRIMARY KEY) PARTITION BY RANGE (id);
    CREATE TABLE part PARTITION OF parted DEFAULT;
    ALTER TABLE part REPLICA IDENTITY NOTHING;
    CREATE UNLOGGED TABLE unlogged (id int PRIMARY KEY);
    CREATE TABLE virtual (id int PRIMARY KEY, twice int GENERATED ALWAYS AS (id * 2) VIRTUAL);
    ALTER TABLE virtual REPLICA IDENTITY FULL`)
  const probe = new Probe(site)
  const remarks = await check(probe)
  expect(outline(remarks)).toEqual([
    'deferred deferrable-key',
    'keyless no-primary-key',
    'nameless replica-identity',
    'parted replica-identity',
    'unlogged unlogged-table',
    'virtual replica-identity',
    'virtual generated-column warning',
  ])
  const tables = await probe.tables()
  expect(tables.filter(({ key }) => key.length > 0).map(({ name }) => name)).toEqual(['parted', 'virtual'])
  const updateAll = () => site.sql(tables.map(({ name }) => `UPDATE ${name} SET id = id + 1`).join(';'))
  await expect(probe.follow()).rejects.toMatchObject({ kind: 'failed' })
  await updateAll()

  await mend(site, remarks)
  expect(outline(await check(probe))).toEqual(['virtual generated-column warning'])
  await site.sql(tables.map(({ name }) => `INSERT INTO ${name} VALUES (1)`).join(';'))
  await probe.follow()
  await updateAll()
  expect(await probe.outline()).toEqual(tables.map(({ name }) => `u ${name} {"id":2}`))
})

test('names each privilege that a user lacks, with the statement that grants it', async () => {
  const user = await newUser()
  const site = await siteWith(`
    CREATE SCHEMA sales;
    CREATE TABLE sales.orders (id int PRIMARY KEY);
    ALTER TABLE sales.orders ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
    REVOKE EXECUTE ON FUNCTION pg_logical_emit_message(boolean, text, text, boolean) FROM PUBLIC`)
  const probe = new Probe(site, { url: user.urlFor(site) })
  const remarks = await check(probe)
  expect(remarks.map(({ cause }) => cause.replace(user.name, 'u'))).toEqual([
    'the user "u" may not read the log.',
    'the user "u" may not create a publication.',
    'the user "u" may not mark a place in the log, which snapshots need.',
    'the user "u" may not use the schema of "sales"."orders".',
    'the user "u" may not read "sales"."orders".',
    'the user "u" does not own "sales"."orders", and so cannot publish it.',
    'row-level security may hide rows of "sales"."orders" from the user "u".',
  ])
  await mend(site, remarks)
  expect(await check(probe)).toEqual([])
  await probe.follow()
  await site.sql('INSERT INTO sales.orders VALUES (1)')
  expect(await probe.outline()).toEqual(['c orders {"id":1}'])

  await site.sql(`ALTER ROLE ${user.name} NOBYPASSRLS`)
  await expect(probe.twin().read('orders')).rejects.toThrow(/row-level security/)
  const refusal = await new Probe(site, { url: user.urlFor(site, 'hunter2') })
    .tables()
    .catch((error) => error)
  expect(refusal).toMatchObject({ kind: 'failed', message: expect.stringMatching(/authentication failed/) })
  expect(refusal.message).not.toContain('hunter2')
})

test("a user who can only read follows somebody else's publication, which stays as it is", async () => {
  const user = await newUser()
  const site = await siteWith(`
    ALTER ROLE ${user.name} REPLICATION;
    CREATE TABLE absent (id int PRIMARY KEY, secret text);
    CREATE TABLE filtered (id int PRIMARY KEY);
    CREATE TABLE narrow (id int PRIMARY KEY, n int);
    CREATE TABLE parted (id int PRIMARY KEY) PARTITION BY RANGE (id);
    GRANT SELECT ON filtered, narrow, parted TO ${user.name};
    GRANT SELECT (id) ON absent TO ${user.name}`)
  const probe = new Probe(site, { url: user.urlFor(site), publication: `DBA's "own"`, without: ['secret'] })
  expect(outline(await check(probe))).toEqual(['server no-publication'])
  await site.sql(`CREATE PUBLICATION "DBA's ""own""" FOR TABLE filtered WHERE (id > 5), narrow (id), parted
    WITH (publish = 'insert')`)
  const remarks = await check(probe)
  expect(outline(remarks)).toEqual(
    ['server', 'absent', 'filtered', 'narrow', 'parted'].map((name) => `${name} partial-publication`),
  )
  await expect(probe.follow()).rejects.toThrow(/partial-publication/)
  await mend(site, remarks)
  expect(await check(probe)).toEqual([])

  await probe.follow('absent')
  await site.sql(`INSERT INTO filtered VALUES (1); INSERT INTO absent VALUES (1, 'x')`)
  expect(await probe.outline()).toEqual(['c absent {"id":1}'])
  expect((await probe.read('absent')).records).toEqual(['{"id":1}'])
  expect(await probe.database.detach()).toEqual([`the replication slot "${probe.slot}"`])
  expect(await site.sql('TABLE pg_publication_tables')).toHaveLength(4)
})
