// The destinations, as their owner would set them up, mend them and lose them.

import { renameSync } from 'node:fs'
import { dirname } from 'node:path'
import type { Db, Document } from 'mongodb'
import { onTestFinished } from 'vitest'
import type { Servers } from '../../../scripts/services/index.js'
import { withoutNulls } from '../../../src/deliveries/http/testing/without-nulls.ts'
import { openSite as openMongoSite } from '../../../src/deliveries/mongodb/testing/site.ts'
import { Rejection } from '../../../src/deliveries/snowflake/testing/rejection.ts'
import { openSite as openSnowflakeSite } from '../../../src/deliveries/snowflake/testing/site.ts'
import type { SqlSite } from '../../../src/deliveries/sql/testing/sql-site.ts'
import type { Site } from '../../../src/deliveries/testing/site.ts'
import type { JsonObject } from '../../../src/model/json.ts'

/** The tables, and the deliveries that fill them. */
export const UPSERTS = 'orders_now'
export const INSERTS = 'orders_log'

/** Its tables refuse a negative amount, and until `mend` also a coupon. */
export interface Warehouse {
  readonly site: Site
  readonly tables: readonly string[]
  /** It takes the rows with a negative amount and then drops them, so that they cannot be replayed. */
  readonly drops?: boolean
  mend(): Promise<unknown>
}

export interface Outage {
  begin(): unknown
  end(): unknown
}

const BOTH = [UPSERTS, INSERTS]
const COLUMNS = 'serial BIGINT, version BIGINT, amount BIGINT CHECK (amount >= 0), _deleted BOOLEAN'

export async function sqlWarehouse(site: SqlSite): Promise<Warehouse> {
  await site.sql(`CREATE TABLE ${UPSERTS} (id BIGINT PRIMARY KEY, ${COLUMNS})`)
  await site.sql(`CREATE TABLE ${INSERTS} (id BIGINT, ${COLUMNS})`)
  await site.numberRows(INSERTS)
  const mend = () => site.sql(BOTH.map((table) => `ALTER TABLE ${table} ADD COLUMN coupon TEXT`).join(';'))
  return { site, tables: BOTH, mend }
}

export async function mongoWarehouse(url: string): Promise<Warehouse> {
  // An outage then shows soon.
  const site = await openMongoSite(`${url}&serverSelectionTimeoutMS=500`)
  onTestFinished(() => site.remove())
  const validator = { amount: { $not: { $lt: 0 } } }
  for (const table of BOTH)
    await site.db.createCollection(table, { validator: { ...validator, coupon: { $exists: false } } })
  await site.db.collection(UPSERTS).createIndex({ id: 1 }, { unique: true })
  const mend = () => Promise.all(BOTH.map((collMod) => site.db.command({ collMod, validator })))
  const rows = (table: string) => (table === INSERTS ? inOrderOfCommits(site.db, table) : site.rows(table))
  return { site: { ...site, rows }, tables: BOTH, mend }
}

/** A server that recovers from a crash stores documents in another order. Its oplog keeps the true one. */
async function inOrderOfCommits(db: Db, table: string): Promise<JsonObject[]> {
  const oplog = db.client.db('local').collection('oplog.rs')
  const commits = await oplog.find({ 'o.applyOps.ns': `${db.databaseName}.${table}` }).toArray()
  const places = new Map(commits.flatMap(({ o }) => o.applyOps).map(({ o }, at) => [String(o._id), at]))
  const placeOf = ({ _id }: Document): number => places.get(String(_id)) as number
  const documents = await db.collection(table).find().toArray()
  return documents.sort((a, b) => placeOf(a) - placeOf(b)).map(({ _id, ...row }) => withoutNulls(row))
}

export async function snowflakeWarehouse(): Promise<[Warehouse, Outage]> {
  const site = await openSnowflakeSite()
  onTestFinished(() => site.remove())
  const { double } = site
  const table = double.table(INSERTS)
  const [open, append] = [table.open.bind(table), table.append.bind(table)]
  let [isMended, isDown] = [false, false]
  const requireUp = (): void => {
    if (isDown) throw new Rejection(500, 'INTERNAL_ERROR', 'Try again later')
  }
  double.checkRow = ({ amount }) => (Number(amount) < 0 ? 'The amount is negative' : undefined)
  table.open = (channel) => {
    requireUp()
    return open(channel)
  }
  table.append = (channel, continuation, offsetToken, rows) => {
    requireUp()
    // Size is the only reason for which Snowflake refuses a row at once.
    if (!isMended && rows.some(({ coupon }) => coupon)) throw new Rejection(413, 'TOO_LARGE', 'Over 4 MB')
    return append(channel, continuation, offsetToken, rows)
  }
  const outage: Outage = {
    begin() {
      isDown = true
      // What it had taken and not committed is lost.
      for (const channel of table.channels.keys()) open(channel)
    },
    end() {
      isDown = false
      double.throttle('append', 2)
      double.fail('append', 'hang up')
    },
  }
  return [{ site, tables: [INSERTS], drops: true, mend: async () => (isMended = true) }, outage]
}

export function serverOutage(servers: Servers, name: string): Outage {
  return { begin: () => servers.down(name, { kill: true }), end: () => servers.up(name) }
}

/** The folder of the file goes away, as a volume that is unmounted does. */
export function volumeOutage(path: string): Outage {
  const [folder, away] = [dirname(path), `${dirname(path)}-away`]
  return { begin: () => renameSync(folder, away), end: () => renameSync(away, folder) }
}
