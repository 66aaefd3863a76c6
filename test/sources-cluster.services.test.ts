// Two workers on Kafka and MongoDB take turns at capturing PostgreSQL.

import { expect, onTestFinished, test } from 'vitest'
import { rowOf, rowsUpTo } from '../src/sources/capture/testing/workload.ts'
import { openSite } from '../src/sources/postgres/testing/site.ts'
import { ServerProject } from './support/server-project.ts'
import { expectEveryTick, expectReadOnce, expectRows, withoutRepublished } from './support/sources/audit.ts'
import { OFTEN, Shop, SOURCE } from './support/sources/shop.ts'
import type { Snare } from './support/sources/snare.ts'
import { COUNTERS } from './support/sources/traffic.ts'
import type { Worker } from './support/workers.ts'
import { parseLines } from './support/workspace.ts'

const TABLES = [COUNTERS, 'parents', 'children']
/** It is made while the workers run, and only the pattern names it. */
const LATE = 'child_seats'

test('one worker captures, and another takes over when it is killed or frozen', {
  timeout: 300_000,
}, async () => {
  const servers = new ServerProject()
  const site = await openSite()
  onTestFinished(() => site.remove())
  const shop = await Shop.open(site, [COUNTERS, 'parents', 'child*'], servers.yaml({ sessionTimeout: '3s' }))
  const { project, traffic } = shop
  const slots = () => site.sql('SELECT active FROM pg_replication_slots WHERE database = current_database()')

  // Paused, so that no worker is held while the source is dealt out.
  await project.pause({ name: SOURCE })
  let workers = await Promise.all([shop.startWorker(), shop.startWorker()])
  await expectOneOwner(workers)
  traffic.start()
  let snare = shop.snareChunk()
  await project.resume({ name: SOURCE })
  const [killed, other] = await caughtFirst(workers, snare)
  await shop.rowsMidSnapshot()
  expect((await killed.server.stop('SIGKILL')).signal).toBe('SIGKILL')
  await shop.snapshotsDone(TABLES)

  // It freezes with changes in its hands, and with the slot.
  workers = [other, await shop.startWorker()]
  await expectOneOwner(workers)
  snare = shop.snareChanges()
  const [frozen, heir] = await caughtFirst(workers, snare)
  frozen.server.child.kill('SIGSTOP')
  expect(await slots()).toEqual([{ active: true }])
  await site.create(LATE, rowsUpTo(20))
  await expectOneOwner([heir])
  await traffic.advance(10)
  await shop.reached()
  const logged = frozen.server.stderr.length
  snare.release()
  frozen.server.child.kill('SIGCONT')
  await expect
    .poll(() => frozen.server.stderr.slice(logged), OFTEN)
    .toMatch(new RegExp(`"job":"${SOURCE}".*In the consumer group`))
  await expectOneOwner(workers)

  await shop.snapshotsDone([COUNTERS, 'parents', LATE, 'children'])
  await site.transact([
    { table: LATE, insert: rowOf(21) },
    { table: LATE, delete: 1 },
  ])
  await traffic.advance(10)
  await shop.reached(await traffic.finish())
  await expect.poll(() => shop.documents(), OFTEN).toEqual(await site.join())
  expect(await servers.streams()).toEqual(expect.arrayContaining([...TABLES, LATE]))
  for (const table of [...TABLES, LATE]) {
    const messages = await shop.captured(table)
    expectRows(messages, await site.rows(table))
    expectReadOnce(withoutRepublished(messages))
    if (table === COUNTERS) expectEveryTick(withoutRepublished(messages), traffic.ticks)
  }
  await shop.expectWell()
  await expect.poll(slots, OFTEN).toEqual([{ active: true }])

  // A command finds in the store what the workers found in the database.
  const later = await shop.reopened()
  await expect(later.send({ stream: 'children', records: [rowOf(1)] })).rejects.toThrow('written by a source')
  for (const { server } of workers) expect((await server.stop()).status).toBe(0)
})

/** Waits until the logs of these workers show that all have joined, and that exactly one has the source. */
async function expectOneOwner(workers: readonly Worker[]): Promise<void> {
  const shareOf = ({ server }: Worker): number | undefined =>
    parseLines<{ stage?: string; shards?: number[] }>(server.stderr.replace(/[^\n]*$/, '')).findLast(
      ({ stage, shards }) => stage === SOURCE && shards,
    )?.shards?.length
  await expect.poll(() => workers.map(shareOf).sort(), OFTEN).toEqual([0, 1].slice(-workers.length))
}

async function caughtFirst([one, other]: readonly Worker[], snare: Snare): Promise<Worker[]> {
  return (await snare.sprung()) === one.server.child.pid ? [one, other] : [other, one]
}
