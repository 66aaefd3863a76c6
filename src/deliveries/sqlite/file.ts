import { existsSync, mkdirSync, statSync } from 'node:fs'
import { dirname, resolve, sep } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { type Connection, connect, isBusy, type Statement } from '../../storage/sqlite/driver.ts'
import { Outage } from '../destination.ts'
import { closed, Failure, type Fault, LOCK_WAIT_S } from '../sql/dialect.ts'
import { compareVariations, type Value } from './values.ts'

const RETRY_MS = 5
const STATEMENTS_MAX = 100

// Both take all their locks at once, so that a busy file is noticed before any work is done.
const BEGIN_READ = 'BEGIN; SELECT 1 FROM sqlite_schema LIMIT 1'
const BEGIN_WRITE = 'BEGIN EXCLUSIVE'

/** By extended result code, or else by the primary one in its lowest byte. Any other is about the file. */
const FAULTS: Record<number, Fault> = {
  1: 'Unknown error',
  18: 'Data validation', // too big
  19: 'Data validation', // a constraint
  20: 'Data type',
  1811: 'Unknown error', // raised by a trigger
  3091: 'Data type', // in a STRICT table
}

/** The user's database file. No transaction spans an `await`, and waiting for a lock never blocks the thread. */
export class File {
  readonly #path: string
  /** A missing folder outside the project's may be a disk that is not mounted, and is never made. */
  readonly #makesFolder: boolean
  readonly #statements = new Map<string, Statement>()
  #open: { readonly connection: Connection; readonly inode: bigint | undefined } | undefined
  #closed = false

  /** @param folder The project's. */
  constructor(path: string, folder: string) {
    this.#path = resolve(folder, path)
    this.#makesFolder = this.#path.startsWith(resolve(folder) + sep)
  }

  /** Reads from one snapshot. Undefined if there is no file, which it does not make. */
  read<Result>(work: () => Result): Promise<Result | undefined> {
    return this.#patiently(() => (this.#exists() ? this.#transact(BEGIN_READ, work) : undefined))
  }

  /** Resolves once the work is on the disk. */
  write<Result>(work: () => Result): Promise<Result> {
    return this.#patiently(() => this.#transact(BEGIN_WRITE, work))
  }

  /** For use within `read` and `write`. It gives rows as arrays, and integers as bigints. */
  statement(sql: string): Statement {
    let statement = this.#statements.get(sql)
    if (!statement) {
      if (!this.#open) throw closed()
      statement = this.#open.connection.prepare(sql)
      statement.setReturnArrays(true)
      statement.setReadBigInts(true)
      if (this.#statements.size >= STATEMENTS_MAX) this.#statements.clear()
      this.#statements.set(sql, statement)
    }
    return statement
  }

  all<Columns = Value[]>(sql: string, ...parameters: Value[]): Columns[] {
    return this.statement(sql).all(...parameters)
  }

  close(): void {
    this.#closed = true
    this.#disconnect()
  }

  /** Throws if it cannot be made either. */
  #exists(): boolean {
    if (this.#inode() !== undefined) return true
    if (this.#makesFolder || existsSync(dirname(this.#path))) return false
    throw new Outage(
      'Connectivity',
      `the folder of ${this.#path} does not exist.`,
      "Make it, or correct the connection's path.",
    )
  }

  #inode(): bigint | undefined {
    return statSync(this.#path, { bigint: true, throwIfNoEntry: false })?.ino
  }

  /** Writes to a file that has been removed or replaced would succeed, and be lost. */
  #connection(): Connection {
    if (this.#open && this.#open.inode === this.#inode()) return this.#open.connection
    this.#disconnect()
    if (this.#makesFolder) mkdirSync(dirname(this.#path), { recursive: true })
    const connection = connect(this.#path)
    try {
      connection.exec('PRAGMA busy_timeout = 0; PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON')
      // In a file of ours, readers and writers never wait for each other. The user's keeps its journal mode.
      if (statSync(this.#path).size === 0) connection.exec('PRAGMA journal_mode = WAL')
      connection.function(
        'compare_variations',
        { deterministic: true, useBigIntArguments: true },
        compareVariations,
      )
    } catch (error) {
      connection.close()
      throw error
    }
    this.#open = { connection, inode: this.#inode() }
    return connection
  }

  #disconnect(): void {
    this.#statements.clear()
    this.#open?.connection.close()
    this.#open = undefined
  }

  #transact<Result>(begin: string, work: () => Result): Result {
    const connection = this.#connection()
    try {
      connection.exec(begin)
      const result = work()
      connection.exec('COMMIT')
      return result
    } finally {
      if (connection.isTransaction) connection.exec('ROLLBACK')
    }
  }

  async #patiently<Result>(attempt: () => Result): Promise<Result> {
    const deadline = performance.now() + LOCK_WAIT_S * 1000
    for (;;) {
      if (this.#closed) throw closed()
      try {
        return attempt()
      } catch (error) {
        if (!isBusy(error) || performance.now() > deadline) throw failureOf(error)
      }
      await setTimeout(RETRY_MS)
    }
  }
}

function failureOf(error: unknown): unknown {
  const { code, errcode = 0, syscall, message } = error as NodeJS.ErrnoException & { errcode?: number }
  if (code !== 'ERR_SQLITE_ERROR' && syscall === undefined) return error
  // The driver gives no result code for a query that fails while its rows are fetched.
  if (/^no such (?:table|column)/.test(message)) return new Failure('missing', message)
  if (message.includes('too many columns')) return new Failure('Data validation', message)
  return new Failure(FAULTS[errcode] ?? FAULTS[errcode & 0xff] ?? 'unavailable', message)
}
