import { join } from 'node:path'
import { figure } from '../figures.js'
import { JOBS } from '../processors/jobs.js'
import { INPUT } from '../processors/project.js'
import { sandboxUseIn, WITNESS } from '../processors/sandbox-use.js'
import { isolated } from '../tools/isolated.js'
import { percentile } from '../tools/timing.js'

const RECORDS = 200_000
const ROUNDS = 3
const PERCENT_OF_BARE = 60

/** @type {import('../main.js').Phase} */
export const processors = {
  summary: `orders from stream to stream, and through a bare loop over QuickJS in turn; medians of ${ROUNDS} rounds`,
  async measure({ newProcessor, scratch, scale, seed }) {
    const sample = { count: Math.ceil(RECORDS * scale), seed }
    const file = join(scratch, 'processed-orders.ndjson')
    await isolated(import.meta.resolve('../orders/generator.js'), 'writeOrders', file, sample)
    const runs = { bare: [], mapping: [], steps: [], counting: [] }
    let checked = 0
    for (let round = 1; round <= ROUNDS; round++) {
      runs.bare.push({
        ms: await isolated(import.meta.resolve('../processors/bare-loop.js'), 'mapBare', sample),
      })
      for (const job of Object.keys(JOBS)) {
        const project = newProcessor(`${job}-${round}`, job)
        runs[job].push(await project.process(file, sample.count))
        checked += await project.check(sample)
      }
    }
    await expectNoSandbox(newProcessor('steps-witnessed', 'steps'), file, sample)
    const median = (name, field) =>
      percentile(
        runs[name].map((run) => run[field]),
        50,
      )
    const rateOf = (name) => (sample.count / median(name, 'ms')) * 1000
    return [
      figure('share of the bare loop', (rateOf('mapping') / rateOf('bare')) * 100, '%', {
        atLeast: PERCENT_OF_BARE,
      }),
      figure('mapping', rateOf('mapping'), 'records/s'),
      figure('bare loop', rateOf('bare'), 'records/s'),
      figure('steps, with no sandbox', rateOf('steps'), 'records/s'),
      figure('counting', rateOf('counting'), 'records/s'),
      figure('peak memory of mapping', median('mapping', 'peakBytes') / 1e6, 'MB'),
      figure('CPU of mapping', median('mapping', 'cpuSeconds'), 's'),
      figure('input', sample.count, 'records'),
      figure('checked', checked, 'messages'),
    ]
  },
}

/**
 * @param {import('../processors/project.js').ProcessorProject} project
 * @param {string} file
 * @param {import('../orders/generator.js').Sample} sample
 */
async function expectNoSandbox(project, file, sample) {
  await project.command(['send', INPUT, file])
  await project.command(['run', '--until-idle'], { preload: WITNESS })
  const used = Object.values(sandboxUseIn(project.folder)).flat()
  if (used.length > 0) throw new Error(`The steps have used the sandbox: ${used.join(', ')}`)
  await project.check(sample)
}
