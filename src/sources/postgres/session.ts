import { setTimeout as delay } from 'node:timers/promises'
import pg from 'pg'
import { connectPostgres } from '../../connections/postgres/connect.ts'
import type { Connection } from '../../connections/settings.ts'
import { type Clock, systemClock } from '../../model/clock.ts'
import { MillraceError } from '../../model/problem.ts'
import { Turns } from '../capture/turns.ts'
import { ServerError } from './failure.ts'

/** A server that owes an answer is given up after this long. */
export const SILENCE_MS = 60_000

/** Values are printed alike whatever the role's settings, and no time-out of its own ends a wait of ours. */
const SETTINGS = {
  IntervalStyle: 'postgres',
  bytea_output: 'hex',
  lc_monetary: 'C',
  array_nulls: 'on',
  quote_all_identifiers: 'off',
  default_transaction_isolation: 'read committed',
  default_transaction_read_only: 'off',
  synchronous_commit: 'local',
  // A policy then fails a read, where it would have hidden rows.
  row_security: 'off',
  jit: 'off',
  statement_timeout: '0',
  lock_timeout: '0',
  transaction_timeout: '0',
  idle_session_timeout: '0',
  idle_in_transaction_session_timeout: `${SILENCE_MS}`,
  wal_sender_timeout: `${SILENCE_MS}`,
}

// Older servers lack some of the settings. An SQL_ASCII database may hold bytes that it refuses to send as UTF-8.
const SET_UP = `
  SELECT set_config(key, value, false) FROM json_each_text('${JSON.stringify(SETTINGS)}')
  WHERE current_setting(key, true) IS NOT NULL;
  SELECT set_config('client_encoding', 'SQL_ASCII', false) WHERE current_setting('server_encoding') = 'SQL_ASCII'`

/** Off the search path, a key of a type such as citext would be sorted by one rule and compared by another. */
const FIND_OPERATORS = `
  SELECT set_config('search_path', concat_ws(',', nullif(current_setting('search_path'), ''),
    string_agg(DISTINCT opcnamespace::regnamespace::text, ',')), false)
  FROM pg_opclass WHERE NOT pg_opclass_is_visible(oid)`

/** Much depends on the catalog's session, so it does not wait for a migration. */
const NEVER_QUEUE = `SET lock_timeout = '500ms'`

/** Only `catalog` is sure of prompt answers. The others may wait for locks and transactions. */
export type Purpose = 'catalog' | 'rows' | 'replication'

export type TextRow = Record<string, string | null>

/** One connection, made at the first call. Calls take turns. Once it has broken or is closed, all of them fail. */
export class Session {
  readonly #connection: Connection<'postgres'>
  readonly #purpose: Purpose
  readonly #clock: Clock
  readonly #closing = new AbortController()
  #client: Promise<pg.Client> | undefined
  #connected: pg.Client | undefined
  readonly #turns = new Turns()

  constructor(connection: Connection<'postgres'>, purpose: Purpose, clock: Clock = systemClock) {
    this.#connection = connection
    this.#purpose = purpose
    this.#clock = clock
  }

  use<T>(work: (client: pg.Client) => Promise<T>): Promise<T> {
    return this.#turns.take(() => this.#attempt(work))
  }

  /** Runs any number of statements, and gives the rows of the last. */
  async run(sql: string): Promise<TextRow[]> {
    const results = await this.use((client) => client.query<TextRow>(sql))
    return [results].flat().at(-1)?.rows ?? []
  }

  /** The rows of a query, with booleans, numbers and arrays as such. An `oid` must be cast to be a number. */
  async select<Row>(sql: string, ...values: unknown[]): Promise<Row[]> {
    const text = `SELECT coalesce(json_agg(found), '[]') AS rows FROM (${sql}) found`
    return JSON.parse((await this.use((client) => client.query(text, values))).rows[0].rows)
  }

  /** Runs a COPY, or streams the log. Each piece is valid only during its call. */
  copy(sql: string, onData: (piece: Buffer) => void, onStart?: (client: pg.Client) => void): Promise<void> {
    return this.use(
      (client) =>
        new Promise((resolve, reject) => {
          const query = new pg.Query(sql)
          const started = (): void => onStart?.(client)
          client.connection.once('replicationStart', started)
          const handleCopyData = ({ chunk }: { chunk: Buffer }): void => {
            try {
              onData(chunk)
            } catch (error) {
              // Thrown into the driver, it would end the process.
              reject(error)
              this.close()
            }
          }
          const settled = new Promise<void>((done, fail) => query.on('end', () => done()).on('error', fail))
          settled.then(resolve, reject).finally(() => client.connection.off('replicationStart', started))
          client.query(Object.assign(query, { handleCopyData }))
        }),
    )
  }

  /** Ends early when the session is closed, so that the next call fails. */
  async pause(delayMs: number): Promise<void> {
    await delay(delayMs, undefined, { signal: this.#closing.signal }).catch(() => {})
  }

  close(): void {
    // Without a goodbye the server logs an error.
    this.#connected?.connection.end()
    this.#closing.abort()
  }

  async #attempt<T>(work: (client: pg.Client) => Promise<T>): Promise<T> {
    const { signal } = this.#closing
    const giveUp = (): void => this.#closing.abort(new Error('the server does not answer'))
    const cancel = this.#clock.after(SILENCE_MS, giveUp)
    try {
      signal.throwIfAborted()
      this.#client ??= this.#connect()
      const client = await this.#client
      if (this.#purpose !== 'catalog') cancel()
      return await work(client)
    } catch (error) {
      if (error instanceof MillraceError) throw error
      const isSilent = signal.aborted && signal.reason.name !== 'AbortError'
      throw new ServerError(this.#connection.name, isSilent ? signal.reason : error)
    } finally {
      cancel()
    }
  }

  async #connect(): Promise<pg.Client> {
    const startup = this.#purpose === 'replication' ? ({ replication: 'database' } as const) : {}
    const client = await connectPostgres(this.#connection, this.#closing.signal, () => {}, startup)
    await client.query(`${SET_UP}; ${this.#purpose === 'catalog' ? NEVER_QUEUE : FIND_OPERATORS}`)
    this.#connected = client
    return client
  }
}
