/** @import { SourceProject } from '../sources/project.js' */
import { figure } from '../figures.js'
import { inNewDatabase, SOURCE, snapshotsDone, synced } from '../sources/project.js'
import { isolated } from '../tools/isolated.js'
import { percentile, timed } from '../tools/timing.js'

const ROWS = 1_000_000
const ROUNDS = 3
const PERCENT_OF_BARE = 50
const FLAT_PERCENT = 10

/** @type {import('../main.js').Phase} */
export const capture = {
  summary: `a table of PostgreSQL, read by Millrace and by a bare client in turn; medians of ${ROUNDS} rounds`,
  async measure(bench) {
    const count = Math.ceil(ROWS * bench.scale)
    const whole = await inRounds(bench, 'capture', count, ['query', 'pages'], ROUNDS)
    // A smaller table would be read before the heap has grown to its working size.
    const triple = await inRounds(bench, 'capture-triple', 3 * count, [], 1)
    const rateOf = (ms) => (count / ms) * 1000
    const [millrace, query, pages] = [whole.ms, whole.query, whole.pages].map(rateOf)
    return [
      figure('share of the faster', (millrace / Math.max(query, pages)) * 100, '%', {
        atLeast: PERCENT_OF_BARE,
      }),
      figure('Millrace', millrace, 'rows/s'),
      figure('bare client, one query', query, 'rows/s'),
      figure('bare client, pages', pages, 'rows/s'),
      figure('growth of memory', (triple.peakBytes / whole.peakBytes - 1) * 100, '%', {
        under: FLAT_PERCENT,
      }),
      figure('peak memory', whole.peakBytes / 1e6, 'MB'),
      figure('with three times the rows', triple.peakBytes / 1e6, 'MB'),
      figure('CPU', whole.cpuSeconds, 's'),
      figure('disk', whole.diskBytes / 1e6, 'MB'),
      figure('checked', whole.checked, 'rows'),
    ]
  },
}

/**
 * @param {import('../main.js').Bench} bench
 * @param {string} name
 * @param {number} count
 * @param {string[]} forms Those of the bare client.
 * @param {number} roundCount
 * @returns {Promise<Record<string, number>>} The medians of what `snapshot` gives, and of each form's milliseconds.
 */
async function inRounds({ postgres, newSource, seed }, name, count, forms, roundCount) {
  const rounds = []
  await inNewDatabase(await postgres(), async (url) => {
    await isolated(import.meta.resolve('../sources/tables.js'), 'fillTables', url, { orders: count, seed })
    const readBare = (form) =>
      isolated(import.meta.resolve('../sources/bare-reader.js'), 'readOrders', url, count, form)
    for (let round = 1; round <= roundCount; round++) {
      const bareMs = {}
      for (const form of forms) bareMs[form] = await readBare(form)
      rounds.push({ ...bareMs, ...(await snapshot(newSource(`${name}-${round}`, url), name, count)) })
    }
  })
  const median = (field) =>
    percentile(
      rounds.map((round) => round[field]),
      50,
    )
  return Object.fromEntries(Object.keys(rounds[0]).map((field) => [field, median(field)]))
}

/**
 * The source is paused until a fresh `run` listens, so that the start of the process is not timed. Connecting and
 * making the publication and the slot are.
 * @param {SourceProject} project
 * @param {string} profileAs
 * @param {number} count
 */
async function snapshot(project, profileAs, count) {
  await project.command(['pause', SOURCE])
  const { result: ms, usage } = await project.serving(profileAs, (client) =>
    timed(async () => {
      await client.call('POST', `/v1/stages/${SOURCE}/resume`)
      await snapshotsDone(client)
      await synced(client, 'orders')
    }),
  )
  await project.detach()
  const diskBytes = project.diskBytes()
  return {
    ms,
    ...usage,
    diskBytes,
    checked: await project.checkStream('orders', { key: 'id', messages: count }),
  }
}
