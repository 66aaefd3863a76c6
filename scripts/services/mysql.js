// MariaDB with a row binlog. conda-forge has no MariaDB server, so it is Debian's or the machine's own.

import { realpathSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { fromDebian, librariesIn } from './debian.js'
import { HOST } from './ports.js'
import { findProgram, run, ServiceError } from './processes.js'

const USER = 'millrace'
const DATABASE = 'millrace'

/** The server runs as root only when told to. */
const AS_CALLER = process.getuid?.() === 0 ? ['--user=root'] : []
const SMALL_REDO_LOG = '--innodb-log-file-size=16M'

/** @param {import('./server.js').Setup} setup */
function runOptions({ programs }) {
  return { env: { ...process.env, LD_LIBRARY_PATH: programs.libraries } }
}

/** @type {import('./server.js').Service} */
export const mysql = {
  portNames: ['main'],
  runOptions,

  async install() {
    if (findProgram('apt-get')) {
      const root = await fromDebian('mariadb', ['mariadb-server-core', 'mariadb-client-core'])
      const base = join(root, 'usr')
      return { base, server: join(base, 'sbin', 'mariadbd'), libraries: librariesIn(root).join(':') }
    }
    const server = findProgram('mariadbd', ['/usr/sbin'])
    if (server) return { base: dirname(dirname(realpathSync(server))), server }
    throw new ServiceError(
      'MariaDB is fetched with apt-get, which this machine lacks. Install MariaDB so that mariadbd is on the PATH.',
    )
  },

  async initialise(setup) {
    const { folder, password, programs } = setup
    const account = `'${USER}'@'${HOST}'`
    const statements = [
      'SET sql_log_bin = 0',
      `CREATE DATABASE IF NOT EXISTS ${DATABASE}`,
      `CREATE USER IF NOT EXISTS ${account} IDENTIFIED BY '${password}'`,
      `GRANT ALL ON *.* TO ${account} WITH GRANT OPTION`,
    ]
    writeFileSync(join(folder, 'init.sql'), `${statements.join(';\n')};\n`, { mode: 0o600 })
    // The script splits paths at spaces, so it is given short relative ones.
    symlinkSync(programs.base, join(folder, 'base'))
    await run(
      [
        ...[join('base', 'bin', 'mariadb-install-db'), '--no-defaults', '--basedir=base', '--datadir=./data'],
        ...['--skip-test-db', '--force', SMALL_REDO_LOG],
      ],
      { cwd: folder, ...runOptions(setup) },
    )
  },

  command: ({ folder, ports, programs }) => [
    ...[programs.server, '--no-defaults', ...AS_CALLER, `--basedir=${programs.base}`, SMALL_REDO_LOG],
    ...[`--datadir=${join(folder, 'data')}`, `--init-file=${join(folder, 'init.sql')}`],
    ...[
      `--bind-address=${HOST}`,
      `--port=${ports.main}`,
      '--skip-name-resolve',
      '--character-set-server=utf8mb4',
    ],
    // Relative to the data folder, since the path of a socket may be only about 100 bytes long.
    ...['--socket=mariadb.sock', '--pid-file=mariadb.pid'],
    ...['--server-id=1', '--log-bin=binlog', '--sync-binlog=1', '--binlog-format=ROW'],
    ...['--binlog-row-image=FULL', '--binlog-row-metadata=FULL'],
  ],

  probe: ({ ports, password, programs }) =>
    run(
      [
        ...[join(programs.base, 'bin', 'mariadb'), '--no-defaults', `--host=${HOST}`, `--port=${ports.main}`],
        ...[`--user=${USER}`, '--execute=SELECT 1', DATABASE],
      ],
      { env: { LD_LIBRARY_PATH: programs.libraries, MYSQL_PWD: password }, timeout: 5000 },
    ),

  env: ({ ports, password }) => ({
    MYSQL_URL: `mysql://${USER}:${password}@${HOST}:${ports.main}/${DATABASE}`,
  }),
}
