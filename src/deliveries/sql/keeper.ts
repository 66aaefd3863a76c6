import { Outage, type Parcel, Refused, stopAtFault, type Target } from '../destination.ts'
import { type Dialect, Failure, isFault, tableChanged } from './dialect.ts'
import { placeSql } from './grammar.ts'
import { alterationsSql, creationSql } from './growth.ts'
import { Layouts } from './layouts.ts'
import { nameRemarks, tableRemarks } from './remarks.ts'
import type { Place } from './table.ts'

/** Knows the table, makes it, and gives it the columns that a parcel needs. Other workers may be doing the same. */
export class Keeper {
  readonly #dialect: Dialect
  readonly #target: Target
  readonly #place: Place
  /** Only a table that the delivery can run on is remembered. */
  #usable: Layouts | undefined

  constructor(dialect: Dialect, target: Target, place: Place) {
    this.#dialect = dialect
    this.#target = target
    this.#place = place
  }

  /** The table as it is now, whether or not the delivery can run on it. */
  async current(): Promise<Layouts | undefined> {
    await this.hasChanged()
    return this.#usable ?? this.#look()
  }

  /** Whether the table has changed since it was last used. If so, it is looked at again before the next use. */
  async hasChanged(): Promise<boolean> {
    const table = this.#usable?.table
    if (!table || (await this.#dialect.version(table)) === table.version) return false
    this.#usable = undefined
    return true
  }

  async readyFor(parcel: Parcel): Promise<Layouts> {
    const { grammar } = this.#dialect
    const needs = (layouts: Layouts): string[] =>
      layouts.table.own ? alterationsSql(layouts, parcel, grammar) : []
    if (this.#usable && needs(this.#usable).length === 0) return this.#usable
    let layouts = (await this.#lookUsable()) ?? (await this.#create(parcel))
    for (let pending = needs(layouts); pending.length > 0; pending = needs(layouts)) {
      layouts = await this.#alter(layouts, pending)
    }
    return layouts
  }

  async #look(): Promise<Layouts | undefined> {
    this.#usable = undefined
    const table = await this.#dialect.describe(this.#place)
    return table && new Layouts(table, this.#target)
  }

  async #lookUsable(): Promise<Layouts | undefined> {
    const { grammar } = this.#dialect
    const layouts = await this.#look()
    stopAtFault(layouts ? tableRemarks(layouts, grammar) : nameRemarks(this.#place, grammar))
    this.#usable = layouts
    return layouts
  }

  async #create(parcel: Parcel): Promise<Layouts> {
    const { grammar } = this.#dialect
    const sql = creationSql(this.#place, parcel, this.#target, grammar)
    const failure = await this.#attempt(sql)
    const layouts = await this.#lookUsable()
    if (layouts) return layouts
    if (!failure) throw tableChanged()
    const cause = `${placeSql(grammar, this.#place)} is missing and cannot be made: ${failure.message}.`
    if (failure.fault === 'Data validation') {
      throw new Refused('Schema', `The table ${cause} Choose fewer fields with the setting \`columns\`.`)
    }
    if (failure.fault === 'denied') {
      throw new Outage('Connectivity', `the table ${cause}`, `Grant the user CREATE, or run: ${sql};`)
    }
    const { schema } = this.#place
    const fix = schema
      ? `If its schema is missing, run: CREATE SCHEMA ${grammar.quote(schema)};`
      : `Run: ${sql};`
    throw new Outage('Schema', `the table ${cause}`, fix)
  }

  async #alter({ table }: Layouts, statements: readonly string[]): Promise<Layouts> {
    let failure: Failure | undefined
    let sql = ''
    for (sql of statements) {
      failure = await this.#attempt(sql)
      if (failure) break
    }
    const layouts = await this.#lookUsable()
    if (layouts && layouts.table.version !== table.version) return layouts
    if (!layouts || !failure) throw tableChanged()
    const cause = `table ${table.sql} needs a change that failed: ${failure.message}.`
    if (failure.fault === 'denied')
      throw new Outage('Connectivity', `the ${cause}`, `As its owner, run: ${sql};`)
    throw new Refused('Schema', `The ${cause} Remove the cause and replay, for Millrace to run: ${sql};`)
  }

  /** A failure may only mean that another worker was first. */
  async #attempt(sql: string): Promise<Failure | undefined> {
    try {
      await this.#dialect.execute(sql)
      return undefined
    } catch (error) {
      if (isFault(error, 'lost', 'conflict', 'unavailable') || !(error instanceof Failure)) throw error
      return error
    }
  }
}
