import { literal } from '../../connections/mysql/quote.ts'
import { MillraceError, type Problem } from '../../model/problem.ts'
import type { Backlog } from '../capture/database.ts'
import { isAnswer } from './failures.ts'
import { isBefore, type Place } from './position.ts'
import { Link, type MysqlConnection, Session } from './session.ts'

const VARIABLES = [
  ...['version', 'server_id', 'server_uuid', 'lower_case_table_names', 'log_bin', 'log_slave_updates'],
  ...['binlog_format', 'binlog_row_image', 'binlog_row_metadata', 'binlog_row_value_options'],
  ...['binlog_expire_logs_seconds', 'expire_logs_days', 'log_replica_updates', 'read_only'],
  'innodb_native_foreign_keys',
]

const BAD_SYNTAX = [1064]
const DAY_SECONDS = 86_400

/** The server's global settings. One that it does not know is missing. */
export type Variables = Readonly<Record<string, string | undefined>>

export interface LogStatus extends Place {
  /** The databases of `binlog_do_db` and `binlog_ignore_db`. */
  readonly only: readonly string[]
  readonly ignored: readonly string[]
}

export const NO_BINLOG: Problem = {
  code: 'no-binlog',
  cause: 'the server keeps no binlog.',
  fix: 'Put `log_bin = binlog`, `server_id = 1` and `binlog_format = ROW` under [mysqld] in its option file, and restart it.',
}

export function isMariaDb(variables: Variables): boolean {
  return /mariadb/i.test(variables.version ?? '')
}

export async function variablesOf(link: Link): Promise<Variables> {
  const names = VARIABLES.map(literal).join(', ')
  return Object.fromEntries(await link.rows(`SHOW GLOBAL VARIABLES WHERE Variable_name IN (${names})`))
}

export function expiryWarnings(variables: Variables): Problem[] {
  const seconds =
    Number(variables.binlog_expire_logs_seconds ?? 0) || Number(variables.expire_logs_days ?? 0) * DAY_SECONDS
  if (seconds === 0 || seconds >= DAY_SECONDS) return []
  return [
    {
      code: 'short-binlog',
      cause: `the server deletes its binlog after ${seconds} seconds, so a longer stop loses the position.`,
      fix: settingFix(variables, 'binlog_expire_logs_seconds', String(7 * DAY_SECONDS)),
    },
  ]
}

export function settingFix(variables: Variables, name: string, value: string): string {
  return isMariaDb(variables)
    ? `Run: SET GLOBAL ${name} = ${value}; and put the same in the server's option file.`
    : `Run: SET PERSIST ${name} = ${value};`
}

/** The connections to one server, and what it says of its log. */
export class Server {
  /** For short questions. */
  readonly session = new Session(() => this.open())
  readonly #connection: MysqlConnection
  readonly #closing = new AbortController()
  /** MySQL 8.4 knows only the newer statement, and MariaDB only the older. */
  #statusStatement = 'SHOW MASTER STATUS'

  constructor(connection: MysqlConnection) {
    this.#connection = connection
  }

  /** A connection of the caller's own, which also ends with `close`. */
  open(): Promise<Link> {
    return Link.open(this.#connection, this.#closing.signal)
  }

  variables(): Promise<Variables> {
    return this.session.use(variablesOf)
  }

  /** Where the log ends, which is always between two transactions. */
  async status(link?: Link): Promise<LogStatus> {
    if (!link) return this.session.use((own) => this.status(own))
    const [row] = await link.rows(this.#statusStatement).catch((error) => {
      if (!isAnswer(error, BAD_SYNTAX)) throw error
      this.#statusStatement = 'SHOW BINARY LOG STATUS'
      return link.rows(this.#statusStatement)
    })
    if (!row) throw new MillraceError('failed', NO_BINLOG)
    const [file = '', offset, only, ignored] = row
    const listed = (text = ''): string[] => text.split(',').filter(Boolean)
    return { file, offset: Number(offset), only: listed(only), ignored: listed(ignored) }
  }

  /** Where each file of the log ends. */
  async files(): Promise<Place[]> {
    const rows = await this.session.use((link) => link.rows('SHOW BINARY LOGS'))
    return rows.map(([file = '', size]) => ({ file, offset: Number(size) }))
  }

  async backlog(place: Place): Promise<Backlog> {
    const ends = await this.files()
    const bytes = ends
      .filter((end) => isBefore(place, end))
      .reduce((sum, { file, offset }) => sum + offset - (file === place.file ? place.offset : 0), 0)
    const isKept = ends.some(({ file }) => file === place.file)
    const warnings = expiryWarnings(await this.variables())
    return isKept ? { bytes, warnings } : { bytes: undefined, warnings, isLost: true }
  }

  close(): void {
    this.#closing.abort(new Error('the connection was closed'))
  }
}
