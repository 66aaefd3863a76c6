import type { Message } from '../../model/message.ts'
import type { Put, Terms, Write } from '../store.ts'
import type { Database, Parameter } from './database.ts'
import type { KnownCounts } from './known-counts.ts'
import { type IndexSpecs, ROWS_PER_INSERT, type TableSql } from './table-sql.ts'

export type AddressOf = (message: Message) => number

/** Writes one table's rows. Many go into one statement, which nearly halves their cost. */
export class RowWriter {
  readonly #database: Database
  readonly #sql: TableSql
  readonly #indexes: IndexSpecs
  readonly #counts: KnownCounts
  readonly #columnCount: number
  /** Whether the rows of this commit have mostly changed their terms so far, as timers do. */
  #mostMove = false

  constructor(database: Database, sql: TableSql, indexes: IndexSpecs, counts: KnownCounts) {
    this.#counts = counts
    this.#database = database
    this.#sql = sql
    this.#indexes = indexes
    this.#columnCount = 3 + indexes.length
  }

  /** Within a write transaction. */
  apply(writes: readonly Write[], addressOf: AddressOf): void {
    const held: Parameter[] = []
    this.#counts.forget()
    this.#mostMove = false
    const [removed, puts] = netEffect(writes)
    if (removed.length > 0) this.#database.run(this.#sql.remove, JSON.stringify(removed))
    for (const put of puts) {
      this.#addColumns(put, addressOf, held)
      if (held.length === this.#columnCount * ROWS_PER_INSERT) this.#put(held.splice(0))
    }
    this.#put(held)
  }

  /** If a statement passes over any row, all are put again, which keeps them in order. */
  #put(columns: readonly Parameter[]): void {
    if (columns.length === this.#columnCount * ROWS_PER_INSERT && this.#putTogether(columns)) return
    for (let at = 0; at < columns.length; at += this.#columnCount) {
      const row = columns.slice(at, at + this.#columnCount)
      if (this.#changes(this.#sql.putOne, row) === 0) this.#changes(this.#sql.replace, row)
    }
  }

  #putTogether(columns: readonly Parameter[]): boolean {
    if (!this.#mostMove) {
      const count = this.#changes(this.#sql.putMany, columns)
      this.#mostMove = count < ROWS_PER_INSERT / 2
      if (!this.#mostMove) return count === ROWS_PER_INSERT
    }
    this.#mostMove = this.#changes(this.#sql.moveMany, columns) === ROWS_PER_INSERT
    return this.#mostMove
  }

  #changes(sql: string, parameters: readonly Parameter[]): number {
    return Number(this.#database.statement(sql).run(...parameters).changes)
  }

  #addColumns({ key, meta = '', value, terms }: Put, addressOf: AddressOf, columns: Parameter[]): void {
    columns.push(key, meta, typeof value === 'string' ? storedText(value) : addressOf(value))
    for (let index = 0; index < this.#indexes.length; index++)
      columns.push(this.#termColumn(index, terms?.[index]))
  }

  #termColumn(index: number, terms: Terms = null): string | null {
    if (terms === null) return null
    if (this.#indexes[index]?.multi) return JSON.stringify(terms)
    if (typeof terms !== 'string') throw new Error(`Index ${index} takes one term a row`)
    return terms
  }
}

/** The keys to remove and the rows to put, which have the effect of these writes in any order of the two. */
function netEffect(writes: readonly Write[]): [removed: string[], puts: readonly Put[]] {
  if (writes.every(isPut)) return [[], writes]
  const last = [...new Map(writes.map((write) => [write.key, write])).values()]
  return [last.filter((write) => !isPut(write)).map(({ key }) => key), last.filter(isPut)]
}

function isPut(write: Write): write is Put {
  return write.value !== null
}

function storedText(text: string): string | Uint8Array {
  return text.includes('\0') ? Buffer.from(text) : text
}
