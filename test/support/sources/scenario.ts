import { expect } from 'vitest'
import type { Row, Site } from '../../../src/sources/capture/testing/site.ts'
import { rowOf, TABLES } from '../../../src/sources/capture/testing/workload.ts'
import type { Worker } from '../workers.ts'
import { expectEveryTick, expectReadOnce, expectRows, expectWholeTransactions } from './audit.ts'
import { OFTEN, Shop } from './shop.ts'
import type { Snare } from './snare.ts'
import { COUNTERS } from './traffic.ts'

const STREAMS = [COUNTERS, ...TABLES]
const BULK = 'bulk'
/** More than the 8,192 changes that one commit takes. The keys are beyond those of the workload. */
const BULK_ROWS = { parents: bulkRows(20), children: bulkRows(8400) }

export interface Origin {
  readonly site: Site
  /** Runs once the tables are there. */
  prepare?(): Promise<unknown>
  /** In one transaction. */
  insertAll(rowsByTable: Record<string, readonly Row[]>): Promise<unknown>
  goDown(): Promise<void>
  comeUp(): Promise<void>
}

/** Captures a busy database while the worker is killed and the server restarts. */
export async function captureThroughFaults(origin: Origin): Promise<void> {
  const { site } = origin
  const shop = await Shop.open(site, STREAMS)
  const { traffic } = shop
  await origin.prepare?.()
  traffic.start()

  let snare = shop.snareChunk()
  await kill(await shop.startWorker(), snare)
  const rowsAtKill = await shop.rowsMidSnapshot()

  // The chunks that it has read ahead go stale while it is held.
  snare = shop.snareChunk()
  let worker = await shop.startWorker()
  await snare.sprung()
  expect(await shop.rowsMidSnapshot()).toBeGreaterThan(rowsAtKill)
  await traffic.advance(15)

  // The server goes away in the middle of another table's snapshot.
  const later = shop.snare({ stream: 'children', holding: '"op":"r"' })
  snare.release()
  await later.sprung()
  await origin.goDown()
  later.release()
  await expect
    .poll(() => shop.status(), OFTEN)
    .toMatchObject({ state: 'failing', failure: expect.any(String) })
  await origin.comeUp()
  await shop.snapshotsDone(STREAMS)
  await expect.poll(() => shop.status(), OFTEN).toMatchObject({ state: 'running', failure: undefined })

  await traffic.advance(10)
  await kill(worker, shop.snareChanges())

  snare = shop.snare({ stream: 'children', holding: BULK, steps: 1 })
  ;[worker] = await Promise.all([shop.startWorker(), origin.insertAll(BULK_ROWS)])
  await kill(worker, snare)
  const part = (await shop.captured('children')).filter(({ row }) => row?.note === BULK)
  expect(part.length).toBeGreaterThan(0)
  expect(part.length).toBeLessThan(BULK_ROWS.children.length)

  worker = await shop.startWorker()
  await traffic.advance(10)
  await shop.reached(await traffic.finish())
  expect(await shop.documents()).toEqual(await site.join())
  for (const stream of STREAMS) {
    const messages = await shop.captured(stream)
    expectRows(messages, await site.rows(stream))
    expectReadOnce(messages)
    expectWholeTransactions(messages)
    if (stream === COUNTERS) expectEveryTick(messages, traffic.ticks)
    else
      expect(messages.filter(({ row }) => row?.note === BULK).length).toBe(
        BULK_ROWS[stream as 'parents'].length,
      )
  }
  await shop.expectWell()
  expect(await worker.server.stop()).toMatchObject({ status: 0 })
}

async function kill({ server }: Worker, snare: Snare): Promise<void> {
  expect(await snare.sprung()).toBe(server.child.pid)
  expect((await server.stop('SIGKILL')).signal).toBe('SIGKILL')
  snare.release()
}

/** A few have a parent, so that the view shows them. */
function bulkRows(count: number): Row[] {
  return Array.from({ length: count }, (_, at) =>
    rowOf(1000 + at, { parent: at % 100 === 0 ? 1000 + (at % 7) : null, note: BULK }),
  )
}
