import type { Connection } from '../../connections/settings.ts'
import type { Auditable } from '../audit.ts'
import { overtaken, type Target } from '../destination.ts'
import { type Found, type Step, tableChanged } from '../sql/dialect.ts'
import type { Grammar } from '../sql/grammar.ts'
import type { Reading, ReadingDialect } from '../sql/reading.ts'
import { SqlDestination } from '../sql/sql-destination.ts'
import type { Place, Table } from '../sql/table.ts'
import { describe, versionOf } from './describe.ts'
import { File } from './file.ts'
import { grammar } from './grammar.ts'
import { SqliteReading } from './reading.ts'
import { findSql, writeSql } from './statements.ts'
import { boundValues } from './values.ts'

export function openDestination({ name, settings, folder }: Connection<'sqlite'>, target: Target): Auditable {
  // A file has one schema, so any other dot is part of the table's name.
  const place = { name: target.table.replace(/^main\./i, '') }
  return new SqlDestination(name, new Sqlite(new File(settings.path, folder)), target, place)
}

class Sqlite implements ReadingDialect {
  /** Small, as the thread does nothing else while a parcel is written. */
  readonly bytesMax = 2 * 2 ** 20
  readonly grammar: Grammar = grammar
  readonly reading: Reading
  readonly #file: File

  constructor(file: File) {
    this.#file = file
    this.reading = new SqliteReading(file)
  }

  describe({ name }: Place): Promise<Table | undefined> {
    return this.#file.read(() => describe(this.#file, name))
  }

  version({ place }: Table): Promise<string | undefined> {
    return this.#file.read(() => versionOf(this.#file, place.name))
  }

  read(sql: string): Promise<string | undefined> {
    return this.#file.read(() => this.#file.all(sql)[0]?.[0]?.toString())
  }

  async execute(sql: string): Promise<void> {
    await this.#file.write(() => this.#file.statement(sql).run())
  }

  async find(table: Table, { plan, rows }: Step): Promise<Found> {
    const sql = findSql(table, plan)
    const found: Found = new Map()
    await this.#file.read(() => {
      for (const [at, row] of rows.entries()) {
        const [stored] = this.#file.all(sql, ...boundValues(plan, row))
        if (stored) found.set(at, stored[0]?.toString() ?? null)
      }
    })
    return found
  }

  apply(table: Table, steps: readonly Step[], moveSql?: string): Promise<void> {
    const file = this.#file
    return file.write(() => {
      if (versionOf(file, table.place.name) !== table.version) throw tableChanged()
      if (moveSql && Number(file.statement(moveSql).run().changes) !== 1) throw overtaken()
      for (const { plan, rows } of steps) {
        const statement = file.statement(writeSql(table, plan))
        for (const row of rows) statement.run(...boundValues(plan, row))
      }
    })
  }

  close(): void {
    this.#file.close()
  }
}
