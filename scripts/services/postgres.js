// PostgreSQL with logical replication. It refuses to run as root, so root runs it as `nobody`.

import { chownSync, mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { inCheckout } from '../checkout.js'
import { fromCondaForge, PROGRAMS } from './install.js'
import { HOST } from './ports.js'
import { run } from './processes.js'

const VERSION = '18'
const USER = 'millrace'
const DATABASE = 'millrace'

/** Stand in for folders that `nobody` cannot enter, such as those under /root. */
const OPEN_PROGRAMS = '/var/cache/millrace-services'
const OPEN_DATA_PREFIX = '/var/tmp/millrace-postgres-'

const SETTINGS = {
  listen_addresses: HOST,
  unix_socket_directories: '',
  wal_level: 'logical',
  max_replication_slots: 32,
  max_wal_senders: 32,
  // Keeps shared memory in the data folder, where a crash leaks none of it.
  dynamic_shared_memory_type: 'mmap',
}

/** @returns {Promise<{ uid?: number, gid?: number }>} */
async function account() {
  if (process.getuid() !== 0) return {}
  return { uid: Number(await run(['id', '-u', 'nobody'])), gid: Number(await run(['id', '-g', 'nobody'])) }
}

/** @param {string} folder */
async function canEnter(folder) {
  return run(['test', '-x', folder], await account()).then(
    () => true,
    () => false,
  )
}

/** @param {string} folder */
function clusterIn(folder) {
  return join(realpathSync(join(folder, 'data')), 'cluster')
}

/** @param {import('./server.js').Setup} setup */
async function runOptions({ folder }) {
  return {
    ...(await account()),
    cwd: realpathSync(join(folder, 'data')),
    env: { ...process.env, LC_ALL: 'C' },
  }
}

/** @type {import('./server.js').Service} */
export const postgres = {
  portNames: ['main'],
  // SIGTERM would wait for every client to leave.
  stopSignal: 'SIGINT',
  // SIGKILL would leave a segment of the system's shared memory behind for good.
  discardSignal: 'SIGQUIT',
  runOptions,

  async install() {
    const parent = (await canEnter(inCheckout())) ? PROGRAMS : OPEN_PROGRAMS
    return { bin: await fromCondaForge('postgresql', VERSION, parent) }
  },

  async initialise(setup) {
    const { folder, password, programs } = setup
    const data = join(folder, 'data')
    if (await canEnter(folder)) mkdirSync(data, { mode: 0o700 })
    else symlinkSync(mkdtempSync(OPEN_DATA_PREFIX), data)
    const options = await runOptions(setup)
    const passwordFile = join(options.cwd, 'password')
    writeFileSync(passwordFile, password)
    if (options.uid) for (const path of [data, passwordFile]) chownSync(path, options.uid, options.gid)

    const cluster = ['-D', clusterIn(folder)]
    await run(
      [
        ...[join(programs.bin, 'initdb'), ...cluster, '--no-sync', '--encoding=UTF8', '--locale=C'],
        ...[`--username=${USER}`, `--pwfile=${passwordFile}`, '--auth=scram-sha-256'],
      ],
      options,
    )
    const input = `CREATE DATABASE ${DATABASE}\n`
    await run([join(programs.bin, 'postgres'), '--single', ...cluster, 'postgres'], { ...options, input })
  },

  command({ folder, ports, programs }) {
    // After a crash or a reboot, its pid may be that of another process, and the server would not start.
    rmSync(join(clusterIn(folder), 'postmaster.pid'), { force: true })
    const settings = Object.entries({ ...SETTINGS, port: ports.main }).map(
      ([key, value]) => `--${key}=${value}`,
    )
    return [join(programs.bin, 'postgres'), '-D', clusterIn(folder), ...settings]
  },

  probe: ({ ports, password, programs }) =>
    run(
      [join(programs.bin, 'psql'), '-X', '-h', HOST, '-p', `${ports.main}`, '-c', 'SELECT 1', DATABASE, USER],
      {
        env: { PGPASSWORD: password },
        timeout: 5000,
      },
    ),

  env: ({ ports, password }) => ({
    POSTGRES_URL: `postgres://${USER}:${password}@${HOST}:${ports.main}/${DATABASE}`,
  }),
}
