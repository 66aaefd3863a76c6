// One round of the `$lookup` baseline.

import { dirname, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { EVENTS_PER_SECOND, MEASURED_EVENTS, WARM_UP_EVENTS } from '../phases/latency.js'
import { BATCH_EVENTS } from '../phases/live.js'
import { SHARE_OF_CHANGES } from '../phases/lookup.js'
import { LOAD_EVENTS, withLookupJoin } from '../shop/lookup-join.js'
import { checkDocuments } from '../shop/oracle.js'
import { batchesOf, furtherPosts, writeBeginning } from '../shop/requests.js'
import { folderBytes } from '../tools/disk.js'
import { isolated } from '../tools/isolated.js'
import { peakBytes } from '../tools/memory.js'
import { cpuSecondsOf } from '../tools/server-cpu.js'
import { percentile, timed } from '../tools/timing.js'

/**
 * Each round has a new server, so that its memory and its files are that round's alone.
 * @param {import('../main.js').Bench} bench
 * @returns {Promise<import('./report.js').Round>}
 */
export async function measureLookup({ workload, scratch, seed, serversWith }) {
  const parts = [workload.snapshot, join(scratch, 'lookup-changes'), join(scratch, 'lookup-further')]
  await isolated(import.meta.url, 'writeParts', workload.changes, parts, seed)
  const servers = await serversWith(['mongodb'])
  const plan = { url: servers.env.MONGODB_URL, parts, file: join(scratch, 'lookup.ndjson') }
  const round = await isolated(import.meta.url, 'drive', plan, servers.status('mongodb'))
  await servers.reset('mongodb')
  return round
}

/**
 * @param {string} changes
 * @param {string[]} parts
 * @param {number} seed
 */
export async function writeParts(changes, [snapshot, beginning, further], seed) {
  await writeBeginning({
    part: changes,
    newPart: beginning,
    batchEvents: BATCH_EVENTS,
    share: SHARE_OF_CHANGES,
  })
  const count = WARM_UP_EVENTS + MEASURED_EVENTS
  await furtherPosts({ parts: [snapshot, beginning], newPart: further, count, seed })
}

/**
 * @param {{ url: string, parts: string[], file: string }} plan
 * @param {{ pid: number, logFile: string }} server
 */
export function drive({ url, parts, file }, { pid, logFile }) {
  const cpuSeconds = () => cpuSecondsOf(pid) + cpuSecondsOf(process.pid)
  const measure = async (part, size, work) => {
    const batches = await batchesOf(part, size)
    const [events, before] = [batches.flat().length, cpuSeconds()]
    const ms = await timed(() => work(batches))
    return { events, rate: (events / ms) * 1000, cpu: cpuSeconds() - before }
  }
  return withLookupJoin(url, 'flat', async (view) => {
    const snapshot = await measure(parts[0], LOAD_EVENTS, view.load)
    const live = await measure(parts[1], BATCH_EVENTS, async (batches) => {
      for (const batch of batches) await view.apply(batch)
    })
    const diskBytes = folderBytes(join(dirname(logFile), 'data'))
    const further = (await batchesOf(parts[2], BATCH_EVENTS)).flat()
    const latenciesMs = (await applyOnSchedule(view, further)).slice(WARM_UP_EVENTS)
    await view.save(file)
    return {
      snapshotRate: snapshot.rate,
      batchedRate: live.rate,
      liveEvents: live.events,
      snapshotCpu: snapshot.cpu,
      liveCpu: live.cpu,
      memory: peakBytes(pid) / 1e6,
      disk: diskBytes / 1e6,
      p50: percentile(latenciesMs, 50),
      p99: percentile(latenciesMs, 99),
      checked: await checkDocuments(file, parts),
    }
  })
}

/**
 * Each batch takes all the changes that are due.
 * @param {{ apply: (events: object[]) => Promise<void> }} view
 * @param {object[]} events
 */
async function applyOnSchedule(view, events) {
  const latenciesMs = []
  const start = performance.now()
  const dueOf = (at) => start + (at * 1000) / EVENTS_PER_SECOND
  while (latenciesMs.length < events.length) {
    const from = latenciesMs.length
    while (performance.now() < dueOf(from)) await sleep(1)
    const batch = events.slice(from, Math.floor(((performance.now() - start) * EVENTS_PER_SECOND) / 1000) + 1)
    await view.apply(batch)
    const now = performance.now()
    for (const at of batch.keys()) latenciesMs.push(now - dueOf(from + at))
  }
  return latenciesMs
}
