/** @import { Client } from 'pg' */
/** @import { HttpClient } from '../tools/http-client.js' */
import { setTimeout as sleep } from 'node:timers/promises'
import { costFigures, figure } from '../figures.js'
import { connected } from '../orders/table.js'
import { CLIENTS, initialise, runAtFullSpeed, TABLES } from '../sources/pgbench.js'
import { inNewDatabase, messagesIn, snapshotsDone, synced } from '../sources/project.js'
import { percentile, timed, waitFor } from '../tools/timing.js'

const HISTORY = 'pgbench_history'
const BRANCHES = 10
const SECONDS = 60
const SECONDS_MIN = 3
const PROBE_EVERY_MS = 200
/** What counts as early and as late. */
const SHARE_OF_PROBES = 1 / 5
const GROWTH_MS_MAX = 100
const DRAIN_MS_MAX = 2000

/** @type {import('../main.js').Phase} */
export const pgbench = {
  summary: `pgbench's TPC-B-like script at full speed with ${CLIENTS} clients, alone and while it is captured`,
  async measure({ postgres, newSource, scale, seed }) {
    const branches = Math.ceil(BRANCHES * scale)
    const seconds = Math.max(SECONDS_MIN, Math.round(SECONDS * scale))
    return inNewDatabase(await postgres(), async (url) => {
      const load = () => runAtFullSpeed(url, seconds, seed)
      await initialise(url, branches)
      const alone = await load()
      await initialise(url, branches)
      const project = newSource('pgbench', url)
      const { result, usage } = await project.serving('pgbench', async (client) => {
        await snapshotsDone(client)
        return connected(url, (database) => keepUp(client, database, load))
      })
      await project.detach()
      const { transactions, rate, lagsMs, drainMs } = result
      let rows = 0
      for (const { name, key, rowsPerBranch } of TABLES)
        rows += await project.checkStream(name, { key, messages: rowsPerBranch * branches + transactions })
      const part = Math.ceil(lagsMs.length * SHARE_OF_PROBES)
      const [early, late] = [lagsMs.slice(0, part), lagsMs.slice(-part)].map((each) => percentile(each, 50))
      return [
        figure('rate', rate, 'transactions/s'),
        figure('rate without Millrace', alone.rate, 'transactions/s'),
        figure('growth of the lag', late - early, 'ms', { under: GROWTH_MS_MAX }),
        figure('lag early', early, 'ms'),
        figure('lag late', late, 'ms'),
        figure('largest lag', percentile(lagsMs, 100), 'ms'),
        figure('drained after', drainMs, 'ms', { under: DRAIN_MS_MAX }),
        figure('input', transactions * TABLES.length, 'changes'),
        ...costFigures([usage], project.diskBytes()),
        figure('checked', rows, 'rows'),
      ]
    })
  },
}

/**
 * Each transaction ends with a row of history, so that table counts them. A probe notes how many there are, and
 * times how long the stream takes to have as many.
 * @param {HttpClient} client
 * @param {Client} database
 * @param {() => Promise<{ transactions: number, rate: number }>} load
 */
async function keepUp(client, database, load) {
  const untilCaptured = (count) =>
    timed(() => waitFor(`${count} transactions`, async () => (await messagesIn(client, HISTORY)) >= count))
  let isOver = false
  const loadAndDrain = async () => {
    const outcome = await load().finally(() => {
      isOver = true
    })
    const drainMs = await timed(() => untilCaptured(outcome.transactions).then(() => synced(client, HISTORY)))
    return { ...outcome, drainMs }
  }
  const probe = async () => {
    const lagsMs = []
    for (await sleep(PROBE_EVERY_MS); !isOver; await sleep(PROBE_EVERY_MS)) {
      const { rows } = await database.query(`SELECT coalesce(max(id), 0)::int AS count FROM ${HISTORY}`)
      lagsMs.push(await untilCaptured(rows[0].count))
    }
    return lagsMs
  }
  const [outcome, lagsMs] = await Promise.all([loadAndDrain(), probe()])
  return { ...outcome, lagsMs }
}
