import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { figure, valuesOf } from '../figures.js'
import { countEvents } from '../shop/workload.js'
import { isolated } from '../tools/isolated.js'
import { live } from './live.js'
import { snapshot } from './snapshot.js'

const TIMES = 10
const GROWTH_MAX = { under: 1.5 }

/** @type {import('../main.js').Phase} */
export const tenfold = {
  summary: `the snapshot and the live changes again, with ${TIMES} times the records and as many changes`,
  onRequest: true,
  async measure(bench) {
    const { scratch, scale, seed } = bench
    const folder = join(scratch, 'tenfold-workload')
    const size = { scale: TIMES * scale, seed, changes: await countEvents(bench.workload.changes) }
    await isolated(import.meta.resolve('../shop/workload.js'), 'writeWorkload', folder, size)
    const workload = { snapshot: join(folder, 'snapshot'), changes: join(folder, 'changes') }
    const [usual, large] = [await round(bench, 'onefold'), await round({ ...bench, workload }, 'tenfold')]
    rmSync(folder, { recursive: true })
    const rows = (group, { snapshotRate, liveRate, memory, disk }) =>
      [
        figure('snapshot', snapshotRate, 'events/s'),
        figure('live changes', liveRate, 'events/s'),
        figure('peak memory', memory, 'MB'),
        figure('disk', disk, 'MB'),
      ].map((each) => ({ group, ...each }))
    const growth = [
      figure('time per snapshot record', usual.snapshotRate / large.snapshotRate, 'times'),
      figure('time per live change', usual.liveRate / large.liveRate, 'times', GROWTH_MAX),
      figure('peak memory', large.memory / usual.memory, 'times', GROWTH_MAX),
    ]
    return [
      ...rows('usual', usual),
      ...rows('tenfold', large),
      ...growth.map((each) => ({ group: 'growth', ...each })),
    ]
  },
}

/**
 * @param {import('../main.js').Bench} bench
 * @param {string} name
 */
async function round(bench, name) {
  const project = bench.newProject(name)
  const loaded = valuesOf(await snapshot.measure({ ...bench, project }))
  const changed = valuesOf(await live.measure({ ...bench, project }))
  rmSync(project.folder, { recursive: true })
  const memory = Math.max(loaded['peak memory'], changed['peak memory'])
  return { snapshotRate: loaded.rate, liveRate: changed.rate, memory, disk: changed.disk }
}
