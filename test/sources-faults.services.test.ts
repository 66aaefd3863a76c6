// The scenario on servers of its own, as it restarts them.

import { onTestFinished, test } from 'vitest'
import type { Row, Site } from '../src/sources/capture/testing/site.ts'
import { openSite as openMongoSite } from '../src/sources/mongodb/testing/site.ts'
import { openSite as openMysqlSite } from '../src/sources/mysql/testing/site.ts'
import { openSite as openPostgresSite } from '../src/sources/postgres/testing/site.ts'
import { ownServers } from './support/own-servers.ts'
import { captureThroughFaults, type Origin } from './support/sources/scenario.ts'
import { COUNTERS, SEED } from './support/sources/traffic.ts'

const NAMES = ['postgres', 'mysql', 'mongodb']
const PATIENT = { timeout: 300_000 }
const servers = ownServers(NAMES)

test('a view of PostgreSQL equals its join after kills and a restart', PATIENT, async () => {
  const site = await openPostgresSite(servers.env.POSTGRES_URL)
  await captureThroughFaults({
    ...originOf(site, 'postgres'),
    insertAll: (rowsByTable) => site.sql(insertsOf(rowsByTable).join(';')),
  })
})

test('a view of MariaDB equals its join after kills and a restart', PATIENT, async () => {
  const site = await openMysqlSite(servers.env.MYSQL_URL)
  await captureThroughFaults({
    ...originOf(site, 'mysql'),
    insertAll: (rowsByTable) => site.sql(...insertsOf(rowsByTable)),
  })
})

test('a view of MongoDB equals its join after kills and a restart', PATIENT, async () => {
  const site = await openMongoSite(servers.env.MONGODB_URL)
  const { db, settings } = site
  const impatient = { ...settings, url: `${settings.url}&serverSelectionTimeoutMS=1000` }
  await captureThroughFaults({
    ...originOf({ ...site, settings: impatient }, 'mongodb'),
    // Only with images is the log exact. The other collections go without, as is the default.
    prepare: () => db.command({ collMod: COUNTERS, changeStreamPreAndPostImages: { enabled: true } }),
    insertAll: (rowsByTable) =>
      db.client.withSession((session) =>
        session.withTransaction(async () => {
          for (const [table, rows] of Object.entries(rowsByTable)) {
            const documents = rows.map(({ id, ...rest }) => ({ _id: id, ...rest }))
            await db.collection<{ _id: number }>(table).insertMany(documents, { session })
          }
        }),
      ),
  })
})

/** With each next seed, a server that crashed shuts down in good order, and the other way round. */
function originOf(site: Site, name: string): Omit<Origin, 'insertAll'> {
  onTestFinished(() => servers.up(name).then(() => site.remove()))
  return {
    site,
    goDown: () => servers.down(name, { kill: (SEED + NAMES.indexOf(name)) % 2 === 1 }),
    comeUp: () => servers.up(name),
  }
}

/** A statement for each row, as a site would send, takes seconds. */
function insertsOf(rowsByTable: Record<string, readonly Row[]>): string[] {
  const tuple = ({ id, parent, n, note }: Row) => `(${id}, ${parent}, ${n}, '${note}')`
  const inserts = Object.entries(rowsByTable).map(
    ([table, rows]) => `INSERT INTO ${table} (id, parent, n, note) VALUES ${rows.map(tuple)}`,
  )
  return ['BEGIN', ...inserts, 'COMMIT']
}
