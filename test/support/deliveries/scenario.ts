import { expect } from 'vitest'
import type { Worker } from '../workers.ts'
import { Audit } from './audit.ts'
import { BATCH_SIZE, Depot } from './depot.ts'
import type { Snare, Spot } from './snare.ts'
import { INSERTS, type Outage, type Warehouse } from './warehouses.ts'

/** A snare lets no more writes pass, and a burst makes more. */
const WRITES_MAX = 10
const BURST = 13 * BATCH_SIZE
/** A load's step of 2 MiB is then about `WRITES_MAX` batches. */
const BULK = 16_000

/** Delivers, loads and replays orders while the worker is killed and the destination goes away. */
export async function deliverThroughFaults(warehouse: Warehouse, outage: Outage): Promise<void> {
  const depot = await Depot.open(warehouse, { bulk: BULK })
  const { project, orders, fate } = depot
  const { tables } = warehouse
  const burst = (): Promise<void> => depot.send(orders.next(BURST))
  const snare = (table: string, lane: Spot['lane'], moment: Spot['moment'], passed = 0): Snare =>
    depot.snare({ table, lane, moment, writes: passed + fate.between(2, WRITES_MAX) })
  const midWrite = (): number => fate.between(0, 4)

  // Sent again after the kill, these deletes must not hit the rows that followed them.
  await depot.send([...orders.bareDeletes(BATCH_SIZE), ...orders.renew(BATCH_SIZE)])
  // Rows are in the tables, and Millrace has not recorded that.
  let snares = tables.map((table) => snare(table, 'live', 'after'))
  await burst()
  await kill(await depot.startWorker(), snares)
  for (const table of tables) expect((await depot.stage(table)).lag).toBeGreaterThan(0)
  expect(await warehouse.site.rows(INSERTS)).not.toEqual([])

  snares = [snare(fate.oneOf(tables), 'live', midWrite())]
  await burst()
  await kill(await depot.startWorker(), snares)

  const interrupted = snare(INSERTS, 'live', midWrite())
  await burst()
  let worker = await depot.startWorker()
  await interrupted.sprung()
  await outage.begin()
  interrupted.release()
  await burst()
  await expectOutageShown(depot)

  // The loads wait for live delivery, and then take turns with it.
  const loaded = [...orders.sent]
  for (const delivery of tables) await project.load({ delivery })
  snares = tables.map((table) => snare(table, 'load', 'after', WRITES_MAX))
  await outage.end()
  for (const each of snares) await each.sprung()
  await burst()
  await kill(worker, snares)

  snares = [snare(fate.oneOf(tables), 'load', midWrite(), WRITES_MAX)]
  await kill(await depot.startWorker(), snares)
  expect(await depot.loadStates()).toContain('queued')

  await burst()
  worker = await depot.startWorker()
  await depot.caughtUp()
  const audit = new Audit(depot, loaded, 'total')
  await audit.beforeReplay()

  await warehouse.mend()
  snares = [depot.snare({ table: INSERTS, lane: 'replay', moment: 'after', writes: 0 })]
  const cut = expect(depot.replay(worker, INSERTS)).rejects.toMatchObject({ code: 'ECONNRESET' })
  await Promise.all([kill(worker, snares), cut])
  worker = await depot.startWorker()
  for (const table of tables) await depot.replay(worker, table)
  await audit.afterReplay()
  expect(await worker.server.stop()).toMatchObject({ status: 0 })
}

async function kill({ server }: Worker, snares: readonly Snare[]): Promise<void> {
  for (const snare of snares) await snare.sprung()
  expect((await server.stop('SIGKILL')).signal).toBe('SIGKILL')
  for (const snare of snares) snare.release()
}

async function expectOutageShown(depot: Depot): Promise<void> {
  for (const table of depot.warehouse.tables) {
    await expect
      .poll(() => depot.stage(table))
      .toMatchObject({ state: 'failing', failure: expect.stringContaining('Connectivity') })
  }
}
