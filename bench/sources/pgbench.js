import { join } from 'node:path'
import { postgres } from '../../scripts/services/postgres.js'
import { run } from '../../scripts/services/processes.js'
import { connected } from '../orders/table.js'
import { settle } from './tables.js'

export const CLIENTS = 4

/** A transaction changes one row of each. */
export const TABLES = [
  { name: 'pgbench_accounts', key: 'aid', rowsPerBranch: 100_000 },
  { name: 'pgbench_tellers', key: 'tid', rowsPerBranch: 10 },
  { name: 'pgbench_branches', key: 'bid', rowsPerBranch: 1 },
  { name: 'pgbench_history', key: 'id', rowsPerBranch: 0 },
]

/**
 * Makes pgbench's tables afresh. The history gets a key, without which it could not be captured.
 * @param {string} url
 * @param {number} branches pgbench's scaling factor.
 */
export async function initialise(url, branches) {
  await pgbench(url, ['--initialize', '--quiet', `--scale=${branches}`])
  await connected(url, (database) =>
    database.query('ALTER TABLE pgbench_history ADD id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY'),
  )
  await settle(url)
}

/**
 * @param {string} url
 * @param {number} seconds
 * @param {number} seed
 */
export async function runAtFullSpeed(url, seconds, seed) {
  const load = ['--builtin=tpcb-like', '--protocol=prepared', `--client=${CLIENTS}`, `--time=${seconds}`]
  const report = await pgbench(url, [...load, '--no-vacuum', `--random-seed=${seed}`])
  return {
    transactions: Number(/actually processed: (\d+)/.exec(report)[1]),
    rate: Number(/^tps = ([\d.]+)/m.exec(report)[1]),
  }
}

/**
 * @param {string} url
 * @param {string[]} args
 */
async function pgbench(url, args) {
  const { bin } = await postgres.install()
  const address = new URL(url)
  // Any user of the machine can read the arguments.
  const env = { PGPASSWORD: address.password }
  address.password = ''
  return run([join(bin, 'pgbench'), ...args, address.href], { env })
}
