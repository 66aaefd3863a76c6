import { chmodSync, existsSync, statSync } from 'node:fs'
import { setTimeout } from 'node:timers/promises'
import { MillraceError, messageOf } from '../../model/problem.ts'
import { type Connection, connect, isBusy, type Statement } from './driver.ts'
import { NOT_FOR_OTHERS } from './modes.ts'

export type Parameter = string | number | bigint | null | Uint8Array

/** With a bare `LIMIT ?`, SQLite compiles the statement again each time it is run. */
export const LIMIT = 'LIMIT ? + 0'

/** Readers wait only while another process recovers the file after a crash, or closes it. */
const READ_WAIT_MS = 60_000
const WRITE_RETRY_MS = 1

/** For a store whose rows are looked up at random. */
export const LARGE_PAGE_CACHE_BYTES = 128 * 2 ** 20
/** The log fills any cache as it grows, and is read in order, which needs none. */
export const SMALL_PAGE_CACHE_BYTES = 8 * 2 ** 20

// NORMAL leaves syncing a commit to WalSync, and the Checkpointer takes over from automatic checkpoints,
// so that this thread does not wait for the disk. Recursive triggers make REPLACE fire delete triggers.
const SETTINGS = `
  PRAGMA busy_timeout = ${READ_WAIT_MS};
  PRAGMA synchronous = NORMAL;
  PRAGMA checkpoint_fullfsync = ON;
  PRAGMA wal_autocheckpoint = 0;
  PRAGMA journal_size_limit = ${256 * 2 ** 20};
  PRAGMA temp_store = MEMORY;
  PRAGMA recursive_triggers = ON;
`

/** One connection. No transaction spans an `await`, and waiting for the write lock never blocks the thread. */
export class Database {
  readonly path: string
  readonly #connection: Connection
  readonly #statements = new Map<string, Statement>()
  #writes = 0

  private constructor(path: string) {
    this.path = path
    this.#connection = connect(path)
  }

  static open(path: string, pageCacheBytes: number): Database {
    const isNew = path !== ':memory:' && !existsSync(path)
    const database = new Database(path)
    try {
      if (isNew) closeToOthers(path)
      database.exec(`${SETTINGS} PRAGMA cache_size = -${pageCacheBytes / 1024}`)
      return database
    } catch (error) {
      database.close()
      throw error
    }
  }

  /** This changes the file. Two processes that do it at once are refused without the usual wait. */
  useWriteAheadLog(): Promise<void> {
    return retryWhileBusy(() => this.exec('PRAGMA journal_mode = WAL'))
  }

  get isInTransaction(): boolean {
    return this.#connection.isTransaction
  }

  /** Differs after every commit, by any connection. */
  version(): string {
    return `${this.#writes}/${this.foreignVersion()}`
  }

  /** Differs after every commit by another connection. */
  foreignVersion(): number {
    return this.value('PRAGMA data_version') as number
  }

  /** A prepared statement that gives rows as arrays. */
  statement(sql: string): Statement {
    let statement = this.#statements.get(sql)
    if (!statement) {
      statement = this.prepare(sql)
      this.#statements.set(sql, statement)
    }
    return statement
  }

  /** Like `statement`, for SQL that would fill its cache without end. */
  prepare(sql: string): Statement {
    const statement = this.#connection.prepare(sql)
    statement.setReturnArrays(true)
    return statement
  }

  all<Columns>(sql: string, ...parameters: Parameter[]): Columns[] {
    return this.statement(sql).all(...parameters)
  }

  first<Columns>(sql: string, ...parameters: Parameter[]): Columns | undefined {
    return this.all<Columns>(sql, ...parameters)[0]
  }

  value(sql: string, ...parameters: Parameter[]): unknown {
    return this.first<unknown[]>(sql, ...parameters)?.[0]
  }

  run(sql: string, ...parameters: Parameter[]): void {
    this.statement(sql).run(...parameters)
  }

  exec(script: string): void {
    this.#connection.exec(script)
  }

  /** Reads from one snapshot. */
  read<Result>(work: () => Result): Result {
    this.run('BEGIN')
    return this.#finish(work)
  }

  write<Result>(work: () => Result): Promise<Result> {
    return retryWhileBusy(() => {
      this.exec('PRAGMA busy_timeout = 0')
      try {
        this.exec('BEGIN IMMEDIATE')
      } finally {
        this.exec(`PRAGMA busy_timeout = ${READ_WAIT_MS}`)
      }
      this.#writes++
      return this.#finish(work)
    })
  }

  /** The driver cannot finalize statements: SQLite lets go of the file once they are collected, or at exit. */
  close(): void {
    this.#statements.clear()
    this.#connection.close()
  }

  #finish<Result>(work: () => Result): Result {
    try {
      const result = work()
      this.run('COMMIT')
      return result
    } finally {
      if (this.#connection.isTransaction) this.exec('ROLLBACK')
    }
  }
}

/** SQLite takes no mode for a new file, but gives its companions the same as it has. */
function closeToOthers(path: string): void {
  try {
    chmodSync(path, statSync(path).mode & NOT_FOR_OTHERS.file)
  } catch {
    // Some file systems have no modes.
  }
}

/** Explains why a file in the data folder did not open. */
export function unusableData(error: unknown, folder: string): MillraceError {
  if (error instanceof MillraceError) return error
  return new MillraceError('failed', {
    code: 'unusable-data',
    place: folder,
    cause: `the data cannot be opened: ${messageOf(error)}.`,
    fix: 'Check that this is a folder that you may write to, on a local disk with room, or choose another with --data.',
  })
}

export async function retryWhileBusy<Result>(attempt: () => Result): Promise<Result> {
  for (;;) {
    try {
      return attempt()
    } catch (error) {
      if (!isBusy(error)) throw error
    }
    await setTimeout(WRITE_RETRY_MS)
  }
}
