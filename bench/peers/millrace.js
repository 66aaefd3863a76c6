import { rmSync } from 'node:fs'
import { valuesOf } from '../figures.js'
import { flood } from '../phases/flood.js'
import { latency } from '../phases/latency.js'
import { live } from '../phases/live.js'

/**
 * One round of Millrace, on new projects. `flood` sends as the peers are sent to; `live` is the harder way.
 * @param {import('../main.js').Bench} bench
 * @param {string} name
 * @returns {Promise<import('./report.js').Round>}
 */
export async function measureMillrace(bench, name) {
  const project = bench.newProject(name)
  const phases = []
  for (const phase of [flood, live, latency])
    phases.push(valuesOf(await phase.measure({ ...bench, project })))
  rmSync(project.folder, { recursive: true })
  const [flooded, batched, paced] = phases
  return {
    snapshotRate: flooded.snapshot,
    liveRate: flooded.live,
    batchedRate: batched.rate,
    liveEvents: batched.input,
    snapshotCpu: flooded['CPU, snapshot'],
    liveCpu: flooded['CPU, live'],
    memory: Math.max(...phases.map((values) => values['peak memory'])),
    disk: flooded.disk,
    p50: paced.p50,
    p99: paced.p99,
    checked: paced.checked,
  }
}
