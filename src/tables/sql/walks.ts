import { doubleQuote } from '../../model/double-quote.ts'
import type { Engine } from '../engine.ts'
import { Condition } from './filter/condition.ts'
import type { Expression } from './filter/parse.ts'
import type { Result } from './protocol.ts'
import type { Query } from './queries.ts'

/** Rows, and the position beside the last of them. */
export interface Stretch {
  readonly result: Result
  readonly position: number
}

/**
 * Rows that can be walked in both directions. A position lies between two rows, and 0 is before the first. Nothing is
 * held between calls, so each sees the tables as they are then. A negative count goes backwards.
 */
export interface Walk {
  read(engine: Engine, position: number, count: number): Promise<Stretch>
  move(engine: Engine, position: number, count: number): Promise<number>
  end(engine: Engine): Promise<number>
}

/** A table's records by id. A position is an id, so no record is missed or repeated while others come and go. */
export class TableWalk implements Walk {
  readonly #tableId: number
  readonly #filter: Expression | undefined

  constructor(tableId: number, filter: Expression | undefined) {
    this.#tableId = tableId
    this.#filter = filter
  }

  async read(engine: Engine, position: number, count: number): Promise<Stretch> {
    const query = this.#query(engine, '*', position, count)
    const result = await engine.queries.run({ ...query, rowsMax: Math.abs(count) })
    const id = result.rows.at(-1)?.[result.columns.findIndex(({ name }) => name === 'id')]
    return { result, position: id === undefined ? position : Number(id) - (count < 0 ? 1 : 0) }
  }

  async move(engine: Engine, position: number, count: number): Promise<number> {
    if (count === 0) return position
    const { sql, parameters } = this.#query(engine, 'id', position, count)
    const farthest = `SELECT ${count < 0 ? 'min(id) - 1' : 'max(id)'} FROM (${sql} LIMIT ${Math.abs(count)})`
    const { rows } = await engine.queries.run({ sql: farthest, parameters })
    return Number(rows[0]?.[0] ?? position)
  }

  async end(engine: Engine): Promise<number> {
    return engine.reader.tally(engine.catalog.still(this.#tableId)).lastId
  }

  #query(engine: Engine, columns: string, position: number, count: number): Query {
    const table = engine.catalog.still(this.#tableId)
    const condition = this.#filter && new Condition(this.#filter, table)
    const range = count < 0 ? `id <= ${position} ORDER BY id DESC` : `id > ${position} ORDER BY id`
    const sql = `SELECT ${columns} FROM ${doubleQuote(table.name)} WHERE ${condition?.sql ?? 1} AND ${range}`
    return { sql, parameters: condition?.parameters }
  }
}

/** A query's rows. A position is a number of rows, and the query runs again for each call. */
export class QueryWalk implements Walk {
  readonly #query: Query

  constructor(query: Query) {
    this.#query = query
  }

  async read({ queries, options }: Engine, position: number, count: number): Promise<Stretch> {
    if (count >= 0) {
      const result = await queries.run({ ...this.#query, skip: position, rowsMax: count })
      return { result, position: result.skipped + result.rows.length }
    }
    for (let wanted = Math.min(-count, position, options.limits.sqlRows); ; ) {
      const result = await queries.run({ ...this.#query, skip: position - wanted, rowsMax: wanted })
      const { rows, skipped, more } = result
      // A result that was cut at the limit on bytes lacks just the rows that are to come first.
      if (more && rows.length < wanted) wanted = rows.length
      else return { result: { ...result, rows: rows.toReversed(), more: skipped > 0 }, position: skipped }
    }
  }

  async move({ queries }: Engine, position: number, count: number): Promise<number> {
    if (count <= 0) return Math.max(0, position + count)
    return (await queries.run({ ...this.#query, skip: position + count, rowsMax: 0 })).skipped
  }

  end(engine: Engine): Promise<number> {
    return this.move(engine, 0, Number.MAX_SAFE_INTEGER)
  }
}
