// Two workers on Kafka and MongoDB deliver a stream and a view to PostgreSQL.

import { expect, onTestFinished, test } from 'vitest'
import { openSite } from '../src/deliveries/postgres/testing/site.ts'
import type { SqlSite } from '../src/deliveries/sql/testing/sql-site.ts'
import { Audit } from './support/deliveries/audit.ts'
import { Depot } from './support/deliveries/depot.ts'
import { byId, type Row, upserted } from './support/deliveries/oracle.ts'
import type { Snare, Spot } from './support/deliveries/snare.ts'
import { INSERTS, sqlWarehouse, UPSERTS } from './support/deliveries/warehouses.ts'
import { gather } from './support/library.ts'
import { ServerProject } from './support/server-project.ts'
import type { Worker } from './support/workers.ts'
import { parseLines } from './support/workspace.ts'

const SHARDS = 4
const VIEW = 'open-orders'
const [VIEW_UPSERTS, VIEW_INSERTS] = ['open_now', 'open_log']
const STAGES = [VIEW, UPSERTS, INSERTS, VIEW_UPSERTS, VIEW_INSERTS]
/** Several batches for each shard of each delivery. */
const BURST = 480
/** Some for each shard, and far less than a page of PostgreSQL. */
const FEW = 24

test('a killed worker and a frozen one lose, repeat and reorder nothing', { timeout: 300_000 }, async () => {
  const site = await openSite()
  onTestFinished(() => site.remove())
  const depot = await openDepot(site)
  const { project, orders, fate, warehouse } = depot
  const burst = (): Promise<void> => depot.send(orders.next(BURST))
  const snareAll = (moment: Spot['moment'], { server }: Worker): Snare[] =>
    [UPSERTS, INSERTS, VIEW_UPSERTS, VIEW_INSERTS].map((table) =>
      depot.snare({ table, lane: 'live', moment, writes: fate.between(0, 1), pid: server.child.pid }),
    )
  const workers = await Promise.all([depot.startWorker(), depot.startWorker()])

  await expectStagesShared(workers)
  // The shards make this table themselves, with the first few rows.
  await depot.send(orders.next(FEW))
  await expect.poll(() => site.rows(VIEW_INSERTS)).not.toEqual([])
  await site.numberRows(VIEW_INSERTS)

  let snares = snareAll('after', workers[0])
  await burst()
  for (const snare of snares) await snare.sprung()
  expect((await workers[0].server.stop('SIGKILL')).signal).toBe('SIGKILL')
  for (const snare of snares) snare.release()
  workers[0] = await depot.startWorker()
  await depot.caughtUp()

  // It freezes with a load's first rows in its hands, and with live ones for every table.
  await expectStagesShared(workers)
  const loaded = [...orders.sent]
  const loading = depot.snare({ table: INSERTS, lane: 'load', moment: 'before', writes: 0 })
  for (const delivery of warehouse.tables) await project.load({ delivery })
  const pid = await loading.sprung()
  const frozen = workers.find(({ server }) => server.child.pid === pid) as Worker
  const other = workers.find((worker) => worker !== frozen) as Worker
  snares = [loading, ...snareAll('before', frozen)]
  await depot.send([...orders.bareDeletes(BURST / 2), ...orders.next(BURST / 2)])
  for (const snare of snares) await snare.sprung()
  frozen.server.child.kill('SIGSTOP')
  await expectStagesShared([other])
  await depot.caughtUp()
  // These are newer than all that it holds.
  await depot.send(orders.renew(BURST))
  await depot.caughtUp()
  for (const snare of snares) snare.release()
  frozen.server.child.kill('SIGCONT')
  await expect.poll(() => frozen.server.stderr).toContain('the position in the destination has moved')
  await expectStagesShared(workers)

  await burst()
  await depot.caughtUp()
  const audit = new Audit(depot, loaded, 'per key')
  await audit.beforeReplay()
  await warehouse.mend()
  for (const table of warehouse.tables) await depot.replay(other, table)
  await audit.afterReplay()
  await expectViewDelivered(depot)
  for (const { server } of workers) expect((await server.stop()).status).toBe(0)
})

async function openDepot(site: SqlSite): Promise<Depot> {
  const servers = new ServerProject()
  return Depot.open(await sqlWarehouse(site), {
    yaml: `views: { ${VIEW}: { from: orders } }${servers.yaml({ partitions: SHARDS, sessionTimeout: '3s' })}`,
    deliveries: { [VIEW_UPSERTS]: { from: VIEW }, [VIEW_INSERTS]: { from: VIEW, method: 'insert' } },
  })
}

/** Waits until the logs of these workers show that they have equal shares of every stage. */
async function expectStagesShared(workers: readonly Worker[]): Promise<void> {
  const shardsOf = ({ server }: Worker, name: string): number[] =>
    parseLines<{ stage?: string; shards?: number[] }>(server.stderr.replace(/[^\n]*$/, '')).findLast(
      ({ stage, shards }) => stage === name && shards,
    )?.shards ?? []
  const isShared = (name: string): boolean => {
    const shares = workers.map((worker) => shardsOf(worker, name))
    const isEven = shares.every(({ length }) => length === SHARDS / workers.length)
    return isEven && new Set(shares.flat()).size === SHARDS
  }
  await expect.poll(() => STAGES.filter((name) => !isShared(name))).toEqual([])
}

/** A view's topic may repeat a message, so it is the topic that the tables are held against. */
async function expectViewDelivered(depot: Depot): Promise<void> {
  const { project, orders, warehouse } = depot
  const documents = await gather(project.dump({ view: VIEW }))
  const changes: Row[] = byId(
    (await gather(project.read({ stream: VIEW }))).flatMap(({ payload }) =>
      payload ? [{ ...(payload.after ?? payload.before), _deleted: payload.op === 'd' }] : [],
    ),
  )
  expect(documents).toMatchObject(
    upserted(orders.sent).flatMap(({ _deleted, ...row }) => (_deleted ? [] : row)),
  )
  for (const table of [VIEW_UPSERTS, VIEW_INSERTS])
    await expect.poll(async () => (await depot.stage(table)).counts.processed).toBe(changes.length)

  const log = byId(await warehouse.site.rows(VIEW_INSERTS))
  expect(log.map(({ _variation, ...row }) => row)).toEqual(changes)
  const rises = (row: Row, at: number): boolean =>
    row.id !== log[at - 1]?.id || Number(row._variation) > Number(log[at - 1]._variation)
  expect(log.filter((row, at) => !rises(row, at))).toEqual([])

  const now = byId(await warehouse.site.rows(VIEW_UPSERTS, 'any'))
  const last = log.filter((row, at) => row.id !== log[at + 1]?.id)
  // Each delivery may count its variations from another start.
  const shift = Number(now[0]._variation) - Number(last[0]._variation)
  expect(now).toEqual(last.map((row) => ({ ...row, _variation: Number(row._variation) + shift })))
  expect(now.filter((row) => !row._deleted)).toMatchObject(documents)
  for (const table of [VIEW_UPSERTS, VIEW_INSERTS]) {
    const { processed, delivered, excluded, errors } = (await depot.stage(table)).counts
    expect({ processed, errors }).toEqual({ processed: delivered + excluded, errors: 0 })
  }
}
