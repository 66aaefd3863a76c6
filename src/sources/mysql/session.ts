import type { Connection as Driver, FieldPacket, QueryOptions } from 'mysql2'
import type { Connection } from '../../connections/settings.ts'
import { systemClock } from '../../model/clock.ts'
import { Turns } from '../capture/turns.ts'
import { ServerFailure } from './failures.ts'

export type MysqlConnection = Connection<'mysql' | 'mariadb'>

/** A server that says nothing for so long after a request counts as lost. */
export const SILENCE_MS = 60_000

/** Undoes whatever defaults of the server would change a value, cut a result short or hold a lock. */
const SET_UP = [
  `SET sql_mode = 'ALLOW_INVALID_DATES', autocommit = 1, completion_type = 0, sql_big_selects = 1,
    sql_select_limit = 18446744073709551615, max_sort_length = 8192, lock_wait_timeout = 30`,
  'SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED',
]

/** One connection to the server. Whatever fails in it is a `ServerFailure`. */
export class Link {
  readonly driver: Driver
  readonly #name: string
  readonly #abort: AbortController

  private constructor(driver: Driver, name: string, abort: AbortController) {
    this.driver = driver
    this.#name = name
    this.#abort = abort
  }

  static async open(connection: MysqlConnection, closing: AbortSignal): Promise<Link> {
    const { connectMysql } = await import('../../connections/mysql/connect.ts')
    const abort = new AbortController()
    const close = (): void => abort.abort(new Error('the connection was closed'))
    closing.addEventListener('abort', close, { signal: abort.signal })
    const cancel = systemClock.after(SILENCE_MS, close)
    try {
      closing.throwIfAborted()
      const client = await connectMysql(connection, abort.signal, (error) => abort.abort(error))
      for (const statement of SET_UP) await client.query(statement)
      return new Link((client as unknown as { connection: Driver }).connection, connection.name, abort)
    } catch (error) {
      close()
      throw new ServerFailure(connection.name, error)
    } finally {
      cancel()
    }
  }

  get isOpen(): boolean {
    return !this.#abort.signal.aborted
  }

  failure(error: unknown): ServerFailure {
    return new ServerFailure(this.#name, error)
  }

  /** Calls `listener` when the connection ends, until the returned function is called. */
  onEnd(listener: (failure: ServerFailure) => void): () => void {
    const { signal } = this.#abort
    const tell = (): void => listener(this.failure(signal.reason))
    if (signal.aborted) queueMicrotask(tell)
    signal.addEventListener('abort', tell, { once: true })
    return () => signal.removeEventListener('abort', tell)
  }

  /** Hands over each row as it arrives, so that a large result is never held. */
  each<Row>(query: QueryOptions, visit: (row: Row) => void): Promise<FieldPacket[]> {
    return new Promise((resolve, reject) => {
      let fields: FieldPacket[] = []
      let isHeard = false
      const watch = setInterval(() => {
        if (!isHeard) this.close('it has gone silent')
        isHeard = false
      }, SILENCE_MS)
      const settle = (failure?: ServerFailure): void => {
        clearInterval(watch)
        forget()
        failure ? reject(failure) : resolve(fields)
      }
      const forget = this.onEnd(settle)
      if (!this.isOpen) return
      this.driver
        .query(query)
        .on('fields', (given: unknown) => {
          fields = (given as FieldPacket[] | undefined) ?? []
        })
        .on('result', (row: unknown) => {
          isHeard = true
          if (Array.isArray(row)) visit(row as Row)
        })
        .on('error', (error) => settle(this.failure(error)))
        .on('end', () => settle())
    })
  }

  async rows<Row = string[]>(sql: string): Promise<Row[]> {
    const rows: Row[] = []
    await this.each<Row>({ sql }, (row) => rows.push(row))
    return rows
  }

  close(reason = 'the connection was closed'): void {
    this.#abort.abort(new Error(reason))
  }
}

/** A connection that is opened when it is needed, also after the server has ended an idle one. */
export class Session {
  readonly #open: () => Promise<Link>
  #link: Link | undefined
  readonly #turns = new Turns()

  constructor(open: () => Promise<Link>) {
    this.#open = open
  }

  /** Each work has the connection to itself. */
  use<Result>(work: (link: Link) => Promise<Result>): Promise<Result> {
    return this.#turns.take(async () => {
      if (!this.#link?.isOpen) this.#link = await this.#open()
      return work(this.#link)
    })
  }
}
