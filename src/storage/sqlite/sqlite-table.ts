import {
  type Found,
  justAfter,
  type KeyRange,
  type Probe,
  type Row,
  type Table,
  type Terms,
} from '../store.ts'
import type { Database } from './database.ts'
import type { KnownCounts } from './known-counts.ts'
import { unpackRows } from './packed-rows.ts'
import { RowWriter } from './row-writer.ts'
import type { SqliteLog } from './sqlite-log.ts'
import { type IndexSpecs, type IndexSql, type TableSql, tableSql } from './table-sql.ts'

/** Text, its UTF-8 if it holds a NUL (at which the driver would cut it), or the address of a message. */
type StoredValue = string | Uint8Array | number
type Columns = [key: string, meta: string, value: StoredValue | null, ...terms: (string | null)[]]

/** What one page may hold in memory. Each row counts for a little more than its value. */
const PAGE_CHARACTERS_MAX = 8 * 2 ** 20
const ROW_OVERHEAD = 128

const PROBES_PER_QUERY = 256
const ROWS_PER_QUERY = 4096

/** What is left of one call's memory. */
class Room {
  left: number
  /** Many probes may find one large row, which is then read and held once. */
  readonly largeRows = new Map<string, Row>()

  constructor(characters = PAGE_CHARACTERS_MAX) {
    this.left = characters
  }

  take(row: Row): Row {
    this.left -= row.value.length + ROW_OVERHEAD
    return row
  }
}

/** Sorts after every key. */
const LAST_KEY = '\uffff'

export class SqliteTable implements Table {
  readonly name: string
  readonly writer: RowWriter
  readonly #indexes: IndexSpecs
  readonly #hasMultiIndex: boolean
  readonly #sql: TableSql
  readonly #database: Database
  readonly #log: SqliteLog
  readonly #counts: KnownCounts

  constructor(
    name: string,
    id: number,
    indexes: IndexSpecs,
    database: Database,
    log: SqliteLog,
    counts: KnownCounts,
  ) {
    this.name = name
    this.#indexes = indexes
    this.#hasMultiIndex = indexes.some(({ multi }) => multi)
    this.#sql = tableSql(id, indexes)
    this.writer = new RowWriter(database, this.#sql, indexes, counts)
    this.#counts = counts
    this.#database = database
    this.#log = log
  }

  async get(keys: readonly string[]): Promise<(Row | undefined)[]> {
    return this.#getWithin(keys, new Room(Number.POSITIVE_INFINITY))
  }

  async getPage(keys: readonly string[]): Promise<(Row | undefined)[]> {
    return this.#getWithin(keys, new Room())
  }

  async getMeta(keys: readonly string[]): Promise<(string | undefined)[]> {
    const metas: (string | null)[] = JSON.parse(
      this.#database.value(this.#sql.getMeta, JSON.stringify(keys)) as string,
    )
    return metas.map((meta) => meta ?? undefined)
  }

  async scan({ after, before = LAST_KEY, rowsMax }: KeyRange): Promise<Row[]> {
    return this.#database.read(() => {
      const found = this.#database.all<Columns>(this.#sql.scan, firstKey(after), before, rowsMax)
      return this.#rowsWithin(found, new Room())
    })
  }

  async keys({ after, before = LAST_KEY, rowsMax }: KeyRange): Promise<string[]> {
    return this.#database.all<[string]>(this.#sql.keys, firstKey(after), before, rowsMax).flat()
  }

  async find(index: number, probes: readonly Probe[], rowsMax: number): Promise<Found[]> {
    const sql = this.#indexSql(index)
    const room = new Room()
    const results: Found[] = []
    this.#database.read(() => {
      while (results.length < probes.length) {
        const some = probes.slice(results.length, results.length + PROBES_PER_QUERY)
        const together = room.left > 0 ? this.#findTogether(sql, some, rowsMax, room) : []
        // The probes that a full query did not reach go into the next.
        for (const [at, probe] of some.slice(0, together.length || some.length).entries())
          results.push(together[at] ?? this.#findOne(sql, probe, rowsMax, room))
      }
    })
    return results
  }

  async count(index: number, terms: readonly string[]): Promise<number[]> {
    const { count } = this.#indexSql(index)
    return this.#counts.of(index, terms, (term) => this.#database.value(count, term) as number)
  }

  /** The usual case, terms that find a few small rows each, takes one query. Gives the results that are whole. */
  #findTogether(sql: IndexSql, probes: readonly Probe[], rowsMax: number, room: Room): (Found | undefined)[] {
    if (probes.some((probe) => typeof probe !== 'string')) return []
    const results: ({ rows: Row[] } | undefined)[] = probes.map(() => ({ rows: [] }))
    const packed = this.#database.value(
      sql.among,
      JSON.stringify(probes),
      ROWS_PER_QUERY,
    ) as Uint8Array | null
    let count = 0
    unpackRows(packed, this.#indexes.length, (asked, key, meta, terms, value) => {
      const rows = results[asked]?.rows
      if (++count === ROWS_PER_QUERY) results.length = asked
      else if (rows && rows.length < rowsMax && typeof value === 'string')
        rows.push(this.#rowOf(key, meta, terms, value))
      else results[asked] = undefined
    })
    // The first probe must make progress, so the others may not use up its room.
    if (!results[0]) return []
    room.left -= (packed?.length ?? 0) + count * ROW_OVERHEAD
    return results
  }

  #findOne(sql: IndexSql, probe: Probe, rowsMax: number, room: Room): Found {
    if (room.left <= 0) return { rows: [], next: probe }
    // One row more than is wanted tells whether there is a rest.
    const found =
      typeof probe === 'string'
        ? this.#database.all<Columns>(sql.equal, probe, rowsMax + 1)
        : this.#database.all<Columns>(sql.range, probe.from, firstKey(probe.afterKey), probe.to, rowsMax + 1)
    const rows = this.#rowsWithin(found.length > rowsMax ? found.slice(0, rowsMax) : found, room)
    if (rows.length === found.length) return { rows }
    const last = found[rows.length - 1] as Columns
    const [from, to] =
      typeof probe === 'string' ? [probe, justAfter(probe)] : [last.at(-1) as string, probe.to]
    return { rows, next: { from, to, afterKey: last[0] } }
  }

  #getWithin(keys: readonly string[], room: Room): (Row | undefined)[] {
    const rows = new Array<Row | undefined>(keys.length).fill(undefined)
    this.#database.read(() => {
      const packed = this.#database.value(this.#sql.get, JSON.stringify(keys)) as Uint8Array | null
      unpackRows(packed, this.#indexes.length, (asked, key, meta, terms, value) => {
        if (room.left <= 0) rows.length = Math.min(rows.length, asked)
        else
          rows[asked] =
            value === null ? this.#largeRow(key, room) : room.take(this.#rowOf(key, meta, terms, value))
      })
    })
    return rows
  }

  #rowsWithin(found: readonly Columns[], room: Room): Row[] {
    const rows: Row[] = []
    for (const [key, meta, value, ...terms] of found) {
      if (room.left <= 0) break
      const ownTerms = terms.slice(0, this.#indexes.length)
      rows.push(
        value === null ? this.#largeRow(key, room) : room.take(this.#rowOf(key, meta, ownTerms, value)),
      )
    }
    return rows
  }

  #largeRow(key: string, room: Room): Row {
    let row = room.largeRows.get(key)
    if (row) room.left -= ROW_OVERHEAD
    else {
      const [, meta, value, ...terms] = this.#database.first<Columns>(this.#sql.getWhole, key) as Columns
      row = room.take(this.#rowOf(key, meta, terms, value as StoredValue))
      room.largeRows.set(key, row)
    }
    return row
  }

  #rowOf(key: string, meta: string, columns: (string | null)[], stored: StoredValue): Row {
    const value = typeof stored === 'number' ? this.#log.payloadAt(stored) : textOf(stored)
    if (!this.#hasMultiIndex) return { key, value, meta, terms: columns }
    const terms = columns.map(
      (column, index): Terms => (column && this.#indexes[index]?.multi ? JSON.parse(column) : column),
    )
    return { key, value, meta, terms }
  }

  #indexSql(index: number): IndexSql {
    const sql = this.#sql.indexes[index]
    if (!sql) throw new Error(`${this.name} has no index ${index}`)
    return sql
  }
}

function textOf(stored: string | Uint8Array): string {
  return typeof stored === 'string' ? stored : Buffer.from(stored).toString()
}

function firstKey(afterKey: string | undefined): string {
  return afterKey === undefined ? '' : justAfter(afterKey)
}
