import { formatBytes } from '../../model/bytes.ts'
import { MillraceError, messageOf, type Problem } from '../../model/problem.ts'
import { type Connection, connect, type Statement } from '../../storage/sqlite/driver.ts'
import { type Cell, sizeOf } from '../records/cells.ts'
import { columnsOf } from './columns.ts'
import { Confinement } from './confinement.ts'
import type { Order, Outcome, Result, Setup } from './protocol.ts'

/** What a value counts beside its own bytes, so that a result of nulls is bounded too. */
const CELL_BYTES = 16

/** SQLite's codes for faults of the query rather than of the file. */
const QUERY_FAULTS = { error: 1, tooBig: 18, mismatch: 20, denied: 23, range: 25 }

// Sorts stay in memory, where they are limited, and off the disk that ingestion needs.
const SETTINGS = 'PRAGMA busy_timeout = 60000; PRAGMA temp_store = MEMORY; PRAGMA cache_size = -4096'

/** Runs queries, on a connection that cannot write. It blocks its thread. */
export class Querier {
  readonly #connection: Connection
  readonly #bytesMax: number

  constructor({ path, resultBytesMax, memoryBytesMax }: Setup) {
    this.#bytesMax = resultBytesMax
    this.#connection = connect(path, { readOnly: true, limits: { attach: 0 } })
    this.#connection.limits.length = Math.min(memoryBytesMax, this.#connection.limits.length)
    this.#connection.exec(SETTINGS)
  }

  answer(order: Order): Outcome {
    this.#connection.exec('BEGIN')
    try {
      const { origins, ...page } = new Confinement(this.#connection).run(order.sql, (statement) => ({
        ...this.#collect(statement, order),
        origins: statement.columns(),
      }))
      return { result: { ...page, columns: columnsOf(this.#connection, origins, page.rows) } }
    } catch (error) {
      return failureOf(error)
    } finally {
      // A snapshot that stayed open would keep the write-ahead log from starting again.
      if (this.#connection.isTransaction) this.#connection.exec('ROLLBACK')
    }
  }

  #collect(statement: Statement, { values, skip, rowsMax }: Order): Omit<Result, 'columns'> {
    const rows: Cell[][] = []
    let skipped = 0
    let bytes = 0
    for (const row of statement.iterate(...values) as Iterable<Cell[]>) {
      if (skipped < skip) {
        skipped++
        continue
      }
      if (rows.length === rowsMax) return { rows, skipped, more: true }
      for (const cell of row) bytes += CELL_BYTES + sizeOf(cell)
      if (bytes > this.#bytesMax && rows.length === 0) throw rowTooLarge(this.#bytesMax)
      if (bytes > this.#bytesMax) return { rows, skipped, more: true }
      rows.push(row)
    }
    return { rows, skipped, more: false }
  }
}

function failureOf(error: unknown): Outcome {
  if (error instanceof MillraceError) return { kind: error.kind, problem: error.problems[0] as Problem }
  const { errcode = QUERY_FAULTS.error } = error as { errcode?: number }
  const cause = `${messageOf(error).slice(0, 500)}.`
  if (!Object.values(QUERY_FAULTS).includes(errcode & 0xff))
    return { kind: 'failed', problem: { code: 'sql-failed', cause } }
  const fix = cause.startsWith('malformed JSON')
    ? 'Not every value is JSON. Test it first, as in WHERE json_valid(source_payload).'
    : "Correct the query. The dialect is SQLite's."
  return { kind: 'usage', problem: { code: 'bad-sql', cause, fix } }
}

function rowTooLarge(bytesMax: number): MillraceError {
  return new MillraceError('too-large', {
    code: 'sql-result-size',
    cause: `one row of the result is larger than ${formatBytes(bytesMax)}.`,
    fix: 'Select fewer fields or a substr() of them, or raise limits.sqlResultSize.',
  })
}
