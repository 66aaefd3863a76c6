import { setTimeout as sleep } from 'node:timers/promises'
import { inflateRawSync } from 'node:zlib'
import type { Document, Timestamp } from 'mongodb'
import { CODES, hasCode } from '../../connections/mongodb/errors.ts'
import type { Row, Terms } from '../store.ts'
import { type Collection, guard } from './collections.ts'
import type { Connection, Page } from './connection.ts'
import {
  entriesName,
  partsName,
  type Registration,
  type StoredPart,
  type StoredRow,
  termField,
} from './layout.ts'
import { locate } from './placement.ts'
import { slices } from './sizes.ts'

const MOVES_MAX = 10

/** Where one table's rows are just now, and how they are read. */
export class TableSite {
  readonly connection: Connection
  readonly registration: Registration
  readonly hasLists: boolean
  /** Selects the fields of a `StoredRow`. */
  readonly projection: Document
  rows: Collection

  constructor(connection: Connection, registration: Registration, rows: Collection) {
    const { multi } = registration
    this.connection = connection
    this.registration = registration
    this.rows = rows
    this.hasLists = multi.includes(true)
    const terms = multi.flatMap((isMulti, index) => (isMulti ? [] : [termField(index)]))
    this.projection = Object.fromEntries(['_id', '_m', '_v', '_z', ...terms].map((field) => [field, 1]))
  }

  /** The collection of a multi index's entries. Undefined for a single index. */
  entries(index: number): string | undefined {
    const { _id, id, multi } = this.registration
    if (multi[index] === undefined) throw new Error(`${_id} has no index ${index}`)
    return multi[index] ? entriesName(this.connection.prefix, id, index) : undefined
  }

  /** Follows the collection after another table has taken its name. */
  async relocate(): Promise<void> {
    const rows = await locate(this.connection, this.registration)
    if (!rows) throw new Error(`The table ${this.registration._id} has been dropped`)
    this.rows = rows
  }

  /** Runs the query that is made for the name of the rows' collection. */
  read<Item = StoredRow>(query: (rows: string) => Document, at?: Timestamp): Promise<Page<Item>> {
    return this.connection.explaining(async () => {
      for (let moves = 0; ; moves++) {
        try {
          const moment = moves === 0 ? at : undefined
          return await this.connection.read<Item>({ ...query(this.rows.name), ...guard(this.rows) }, moment)
        } catch (error) {
          const moved = hasCode(error, CODES.collectionUuidMismatch, CODES.namespaceNotFound)
          if (!moved || moves === MOVES_MAX) throw error
          // The snapshot that a majority has may be from before the move.
          await sleep(10 * moves ** 2)
          await this.relocate()
        }
      }
    })
  }

  /** Makes rows of what pages held, with the parts that they had at those pages' moments. */
  async rowsOf(
    stored: Iterable<StoredRow>,
    momentOf: (row: StoredRow) => Timestamp,
  ): Promise<Map<string, Row>> {
    const rows = new Map<string, Row>()
    const parted = new Map<Timestamp, StoredRow[]>()
    for (const row of stored) {
      if (typeof row._v === 'string') rows.set(row._id, this.#rowOf(row, row._v))
      else if (row._z) rows.set(row._id, this.#rowOf(row, inflateRawSync(row._z.buffer).toString()))
      else parted.set(momentOf(row), [...(parted.get(momentOf(row)) ?? []), row])
    }
    for (const [at, all] of parted) {
      for (const some of slices(all, (row) => row._id)) {
        const bodies = await this.connection.explaining(() => this.#bodies(some, at))
        for (const [index, row] of some.entries())
          rows.set(row._id, this.#rowOf(row, bodies[index] as string))
      }
    }
    return rows
  }

  async #bodies(rows: readonly StoredRow[], at: Timestamp): Promise<string[]> {
    const { id, _id: name } = this.registration
    const parts = new Map(rows.map(({ _id }): [string, Uint8Array[]] => [id + _id, []]))
    const query = { find: partsName(this.connection.prefix), sort: { row: 1, number: 1 }, hint: 'parts' }
    const take = async (filter: Document): Promise<StoredPart | undefined> => {
      const { items, cut } = await this.connection.read<StoredPart>({ ...query, filter }, at)
      for (const { row, bytes } of items) parts.get(row)?.push(bytes.buffer)
      return cut ? items.at(-1) : undefined
    }
    for (let waiting = [...parts.keys()]; waiting.length > 0; ) {
      const stop = await take({ row: { $in: waiting } })
      for (let last = stop; last; ) last = await take({ row: last.row, number: { $gt: last.number } })
      waiting = stop ? waiting.filter((row) => row > stop.row) : []
    }
    return rows.map(({ _id, _v }) => {
      const body = Buffer.concat(parts.get(id + _id) ?? [])
      if (body.length !== _v) throw new Error(`A row of ${name} has ${body.length} of its ${_v} bytes`)
      return body.toString()
    })
  }

  #rowOf(row: StoredRow, body: string): Row {
    const listsEnd = this.hasLists ? body.indexOf('\n') : -1
    const lists: Terms[] = this.hasLists ? JSON.parse(body.slice(0, listsEnd)) : []
    const terms = this.registration.multi.map(
      (isMulti, index) => (isMulti ? lists[index] : row[termField(index)]) ?? null,
    )
    return { key: row._id, value: body.slice(listsEnd + 1), meta: row._m, terms }
  }
}
