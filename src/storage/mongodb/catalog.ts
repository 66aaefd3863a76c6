import { randomBytes } from 'node:crypto'
import type { Document } from 'mongodb'
import { CODES, hasCode } from '../../connections/mongodb/errors.ts'
import { despiteStalls } from '../../connections/mongodb/stalled.ts'
import { MillraceError } from '../../model/problem.ts'
import { newerData } from '../newer-data.ts'
import type { Store, Table, TableSpec } from '../store.ts'
import { type Collection, dropCollection, ensureIndexes } from './collections.ts'
import type { Connection } from './connection.ts'
import { describeExposed } from './indexer.ts'
import {
  ENTRY_ROW_INDEX,
  entriesName,
  FORMAT,
  partsName,
  type Registration,
  tablesName,
  termIndex,
} from './layout.ts'
import { ExposedTable, MongoTable } from './mongo-table.ts'
import { locate, place } from './placement.ts'
import { TableSite } from './table-site.ts'

/** What a step fails with when another process has taken a step on the same table. */
const OVERTAKEN = [
  CODES.collectionUuidMismatch,
  CODES.namespaceNotFound,
  CODES.namespaceExists,
  CODES.indexOptionsConflict,
  CODES.indexBuildAborted,
  CODES.duplicateKey,
]
const ATTEMPTS_MAX = 20

/** Makes and drops tables. Each step may be repeated, so whoever comes next completes what a crash left. */
export class Catalog implements Store {
  readonly #connection: Connection
  readonly #name: string

  constructor(connection: Connection) {
    this.#connection = connection
    this.#name = tablesName(connection.prefix)
  }

  table(spec: TableSpec): Promise<Table> {
    return this.#persist(async () => {
      for (;;) {
        const table = await this.#open(spec)
        if (table) return table
      }
    })
  }

  tables(): Promise<string[]> {
    return this.#connection.explaining(async () => {
      const query = { find: this.#name, projection: { _id: 1 }, sort: { _id: 1 } }
      return (await this.#connection.read(query)).items.map(({ _id }) => _id)
    })
  }

  drop(name: string): Promise<void> {
    return this.#persist(async () => {
      const table = await this.#registration(name)
      if (!table) return
      await this.#update({ _id: name, id: table.id }, { $set: { state: 'dropping' } })
      await this.#remove(table)
    })
  }

  /** Undefined if the table was being dropped. */
  async #open(spec: TableSpec): Promise<Table | undefined> {
    const table = (await this.#registration(spec.name)) ?? (await this.#register(spec))
    if (table.state === 'dropping') return this.#remove(table)
    if (String(table.multi) !== String(multiFlags(spec)))
      throw new Error(`The table ${spec.name} exists with other indexes`)
    const rows = table.state === 'ready' ? await locate(this.#connection, table) : await this.#make(table)
    if (rows) {
      const site = new TableSite(this.#connection, table, rows)
      return table.exposure ? new ExposedTable(site) : new MongoTable(site)
    }
    const now = await this.#registration(spec.name)
    if (now?.id !== table.id || now.state === 'dropping') return this.#remove(table)
    throw new MillraceError('failed', {
      place: this.#connection.place,
      code: 'mongodb-collection-missing',
      cause: `the collection of the table "${table.exposure?.name ?? spec.name}" has been dropped or renamed.`,
      fix: 'Restore it, or use another database, which Millrace fills from the streams.',
    })
  }

  async #registration(name: string): Promise<Registration | undefined> {
    const query = { find: this.#name, filter: { _id: name } }
    const [table] = (await this.#connection.read<Registration>(query)).items
    if (!table || table.format === FORMAT) return table
    throw newerData(this.#connection.place, table.format, FORMAT)
  }

  #register(spec: TableSpec): Promise<Registration> {
    const table: Omit<Registration, '_id'> = {
      format: FORMAT,
      id: randomBytes(8).toString('hex'),
      multi: multiFlags(spec),
      exposure: spec.exposure ?? null,
      state: 'making',
    }
    return this.#update({ _id: spec.name }, { $setOnInsert: table }, true) as Promise<Registration>
  }

  /** Undefined if the table has been dropped meanwhile. */
  async #make(table: Registration): Promise<Collection | undefined> {
    const connection = this.#connection
    const { _id, id, multi, exposure } = table
    const rows = await place(connection, table)
    const ours = multi.flatMap((isMulti, index) => (isMulti ? [] : [termIndex(index)]))
    const theirs = describeExposed(exposure && !exposure.unread ? [exposure] : []).flatMap(
      ({ indexes }) => indexes,
    )
    await ensureIndexes(connection, rows, [...ours, ...theirs])
    for (const [index, isMulti] of multi.entries()) {
      const name = entriesName(connection.prefix, id, index)
      if (isMulti) await ensureIndexes(connection, { name }, [termIndex(index), ENTRY_ROW_INDEX])
    }
    const made = await this.#update({ _id, id, state: { $ne: 'dropping' } }, { $set: { state: 'ready' } })
    return made ? rows : undefined
  }

  async #remove(table: Registration): Promise<undefined> {
    const connection = this.#connection
    const { _id, id, multi } = table
    const rows = await locate(connection, table)
    if (rows) await dropCollection(connection, rows)
    for (const [index, isMulti] of multi.entries())
      if (isMulti) await dropCollection(connection, { name: entriesName(connection.prefix, id, index) })
    const parts = { row: { $gte: id, $lt: `${id}\uffff` } }
    await connection.change({ delete: partsName(connection.prefix), deletes: [{ q: parts, limit: 0 }] })
    await connection.change({ delete: this.#name, deletes: [{ q: { _id, id }, limit: 1 }] })
  }

  async #update(query: Document, update: Document, upsert = false): Promise<Registration | null> {
    return (await this.#connection.change({ findAndModify: this.#name, query, update, upsert, new: true }))
      .value
  }

  async #persist<Result>(steps: () => Promise<Result>): Promise<Result> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await despiteStalls(this.#connection, steps)
      } catch (error) {
        if (attempt === ATTEMPTS_MAX || !hasCode(error, ...OVERTAKEN)) throw this.#connection.explain(error)
      }
    }
  }
}

/** A later release may have changed only some tables, and none may be written before that is seen. */
export async function refuseNewerTables(connection: Connection): Promise<void> {
  const query = { find: tablesName(connection.prefix), filter: { format: { $ne: FORMAT } }, hint: { _id: 1 } }
  const [table] = (await connection.read<Registration>(query)).items
  if (table) throw newerData(connection.place, table.format, FORMAT)
}

function multiFlags({ indexes = [] }: TableSpec): boolean[] {
  return indexes.map(({ multi }) => multi)
}
