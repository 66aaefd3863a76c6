import { doubleQuote } from '../../model/double-quote.ts'
import type { Database } from '../../storage/sqlite/database.ts'
import type { Statement } from '../../storage/sqlite/driver.ts'
import type { Table } from '../catalog/table.ts'
import type { Cell, Row } from './cells.ts'

/** A statement names only the fields that a record has. This many sets of them are kept for a table. */
const SHAPES_MAX = 64
/** How many rows a statement takes. Few sizes, as each is compiled and kept. */
const ROW_COUNTS = [32, 8, 1]
/** Bounds the size of a compiled statement. */
const CELLS_MAX = 1024

interface Shape {
  readonly names: readonly string[]
  /** By their number of rows. */
  readonly statements: Map<number, Statement>
}

/** Inserts into one table. A call into SQLite costs as much as a row, so neighbours with the same fields share one. */
export class Inserter {
  readonly #database: Database
  readonly #table: Table
  readonly #shapes = new Map<string, Shape>()
  #latest: Shape | undefined
  #lastId: Statement | undefined

  constructor(database: Database, table: Table) {
    this.#database = database
    this.#table = table
  }

  /** The highest id that the table has ever had, also from another program. */
  lastId(): number {
    this.#lastId ??= this.#database.prepare(
      `SELECT max(last_id, ifnull((SELECT max(id) FROM ${doubleQuote(this.#table.name)}), 0))
       FROM _tallies WHERE table_id = ${this.#table.id}`,
    )
    return this.#lastId.all()[0][0]
  }

  /** The rows get consecutive ids, and have neither `id` nor `changeid` themselves. */
  insert(rows: readonly Row[], firstId: number, changeId: number): void {
    for (let at = 0; at < rows.length; ) {
      const shape = this.#shapeOf(rows[at] as Row)
      let end = at + 1
      while (end < rows.length && fits(rows[end] as Row, shape)) end++
      for (const count of ROW_COUNTS) {
        if (count > 1 && count * shape.names.length > CELLS_MAX) continue
        for (; end - at >= count; at += count) {
          const cells: Cell[] = [firstId + at, changeId]
          for (let next = at; next < at + count; next++)
            for (const cell of (rows[next] as Row).values()) cells.push(cell)
          this.#statementFor(shape, count).run(...cells)
        }
      }
    }
  }

  #shapeOf(row: Row): Shape {
    if (this.#latest && fits(row, this.#latest)) return this.#latest
    const names = [...row.keys()]
    const key = names.join('\0')
    this.#latest = this.#shapes.get(key)
    if (this.#latest) return this.#latest
    if (this.#shapes.size >= SHAPES_MAX) this.#shapes.clear()
    this.#latest = { names, statements: new Map() }
    this.#shapes.set(key, this.#latest)
    return this.#latest
  }

  #statementFor({ names, statements }: Shape, count: number): Statement {
    let statement = statements.get(count)
    if (!statement) {
      const rows = Array.from({ length: count }, (_, at) => `(?1 + ${at}, ?2${', ?'.repeat(names.length)})`)
      // A failure undoes the whole transaction. FAIL spares SQLite the journal by which it could undo one statement.
      statement = this.#database.prepare(
        `INSERT OR FAIL INTO ${doubleQuote(this.#table.name)} (id, changeid, ${names.map(doubleQuote)}) VALUES ${rows}`,
      )
      statements.set(count, statement)
    }
    return statement
  }
}

function fits(row: Row, { names }: Shape): boolean {
  if (row.size !== names.length) return false
  let at = 0
  for (const name of row.keys()) if (name !== names[at++]) return false
  return true
}
