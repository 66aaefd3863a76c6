import { type Advance, Outage } from '../destination.ts'
import { type Dialect, isFault } from './dialect.ts'
import { createTableSql, type NewColumn, placeSql } from './grammar.ts'
import type { Place } from './table.ts'

export const POSITIONS = '_millrace_positions'
const KEY: NewColumn[] = [
  { name: 'table_name', type: 'string' },
  { name: 'track', type: 'string' },
]

/** The marks of one table's tracks, kept in a table beside it. */
export class Marks {
  readonly #dialect: Dialect
  readonly #place: Place
  readonly #positions: string
  readonly #owner: string
  #ready = false

  constructor(dialect: Dialect, { schema, name }: Place) {
    this.#dialect = dialect
    this.#place = { schema, name: POSITIONS }
    this.#positions = placeSql(dialect.grammar, this.#place)
    this.#owner = name
  }

  async read(track: string): Promise<string | undefined> {
    const sql = `SELECT mark FROM ${this.#positions} WHERE ${this.#isTrack(track)}`
    return this.#ifThere(this.#dialect.read(sql))
  }

  /** Makes the table of marks, unless it is there: a user who may not make it can be given one. */
  async prepare(): Promise<void> {
    if (this.#ready || (await this.#exists())) return
    try {
      await this.#dialect.execute(this.#createSql())
    } catch (error) {
      if (isFault(error, 'lost', 'conflict', 'unavailable')) throw error
      if (!(await this.#exists())) throw this.#unusable(error as Error)
    }
  }

  async hasVanished(): Promise<boolean> {
    return !(await this.#exists())
  }

  /** A statement that changes one row, provided that the mark is where the advance expects it. */
  moveSql({ track, from, to }: Advance): string {
    const { literal, insertNewSql } = this.#dialect.grammar
    if (from === undefined) {
      const values = [this.#owner, track, to].map(literal).join(', ')
      return insertNewSql(`${this.#positions} (table_name, track, mark)`, values)
    }
    const isUnmoved = `${this.#isTrack(track)} AND mark = ${literal(from)}`
    return `UPDATE ${this.#positions} SET mark = ${literal(to)} WHERE ${isUnmoved}`
  }

  async #exists(): Promise<boolean> {
    const count = this.#dialect.read(`SELECT count(*) FROM ${this.#positions} WHERE 1 = 0`)
    this.#ready = (await this.#ifThere(count)) !== undefined
    return this.#ready
  }

  async #ifThere<Result>(call: Promise<Result>): Promise<Result | undefined> {
    try {
      return await call
    } catch (error) {
      if (isFault(error, 'missing')) return undefined
      throw isFault(error, 'lost', 'conflict', 'unavailable') ? error : this.#unusable(error as Error)
    }
  }

  #isTrack(track: string): string {
    const { literal } = this.#dialect.grammar
    return `table_name = ${literal(this.#owner)} AND track = ${literal(track)}`
  }

  #createSql(): string {
    return createTableSql(this.#dialect.grammar, this.#place, KEY, [{ name: 'mark', type: 'string' }])
  }

  #unusable(error: Error): Outage {
    return new Outage(
      isFault(error, 'denied') ? 'Connectivity' : 'Schema',
      `an insert keeps its position in the table ${this.#positions}, which cannot be used: ${error.message}.`,
      `If it is missing, run: ${this.#createSql()}; Then, with the connection's user at the end: ` +
        `GRANT SELECT, INSERT, UPDATE ON ${this.#positions} TO …;`,
    )
  }
}
