import { doubleQuote } from '../../model/double-quote.ts'
import { LIMIT } from '../../storage/sqlite/database.ts'
import type { Statement } from '../../storage/sqlite/driver.ts'
import type { Table } from '../catalog/table.ts'
import type { TableFile } from '../file/table-file.ts'
import { type Cell, jsonTextOf, type Row } from './cells.ts'

export interface StoredRecord {
  readonly id: number
  /** Without its nulls. Whole numbers are bigints only where they must be. */
  readonly row: Row
  readonly topic: string | undefined
}

export interface RecordRange {
  /** Where to begin, exclusive. Without it, at the oldest record, or backwards at the newest. */
  readonly afterId?: number | undefined
  /** Where to end, inclusive. */
  readonly untilId?: number | undefined
  readonly backwards?: boolean
  readonly onlyErrors?: boolean
  readonly recordsMax: number
}

/** What is in a table now. */
export interface Tally {
  /** Of the newest record that it has ever had. */
  readonly lastId: number
  readonly records: number
  readonly errors: number
}

/** A page ends soon after it passes this size. */
const PAGE_BYTES_MAX = 4 * 2 ** 20

/** Reads records by id. What it gives may not be durable yet: see `TableFile.flush`. */
export class Reader {
  readonly #file: TableFile
  readonly #statements = new WeakMap<Table, Map<string, Statement>>()

  constructor(file: TableFile) {
    this.#file = file
  }

  get(table: Table, id: number): StoredRecord | undefined {
    return this.#first(table, 'id = ?', id)
  }

  /** Large records may cut a page short: only an empty page is the end. */
  page(
    table: Table,
    { afterId, untilId, backwards = false, onlyErrors = false, recordsMax }: RecordRange,
  ): StoredRecord[] {
    const condition = `${onlyErrors ? 'error AND ' : ''}${backwards ? 'id < ? AND id >= ? ORDER BY id DESC' : 'id > ? AND id <= ? ORDER BY id'}`
    const records: StoredRecord[] = []
    let bytes = 0
    const from = afterId ?? (backwards ? Number.MAX_SAFE_INTEGER : 0)
    const to = untilId ?? (backwards ? 0 : Number.MAX_SAFE_INTEGER)
    for (const cells of this.#select(table, `${condition} ${LIMIT}`).iterate(from, to, recordsMax)) {
      records.push(recordOf(table, cells))
      for (const cell of cells as Cell[]) bytes += (cell as string | null)?.length ?? 0
      if (bytes > PAGE_BYTES_MAX) break
    }
    return records
  }

  /** The ids of its oldest and its newest record. In an empty table the first is above the last. */
  bounds(table: Table): [firstId: number, lastId: number] {
    const [first] = this.page(table, { recordsMax: 1 })
    const [last] = this.page(table, { backwards: true, recordsMax: 1 })
    const lastId = last?.id ?? this.tally(table).lastId
    return [first?.id ?? lastId + 1, lastId]
  }

  tally({ id }: Table): Tally {
    const sql = 'SELECT last_id, records, errors FROM _tallies WHERE table_id = ?'
    const [lastId = 0, records = 0, errors = 0] = this.#file.database.first<number[]>(sql, id) ?? []
    return { lastId, records, errors }
  }

  #first(table: Table, condition: string, id: number): StoredRecord | undefined {
    const [cells] = this.#select(table, condition).all(id)
    return cells && recordOf(table, cells)
  }

  #select(table: Table, condition: string): Statement {
    const statements = this.#statements.get(table) ?? new Map<string, Statement>()
    this.#statements.set(table, statements)
    let statement = statements.get(condition)
    if (!statement) {
      const columns = table.fields.map(({ name }) => doubleQuote(name))
      const topic = '(SELECT t.topic FROM mqtt_topic t WHERE t.id = r.mqtt_topic_id)'
      statement = this.#file.database.prepare(
        `SELECT ${columns}, ${topic} FROM ${doubleQuote(table.name)} r WHERE ${condition}`,
      )
      statement.setReadBigInts(true)
      statements.set(condition, statement)
    }
    return statement
  }
}

/** What comes before each field's value in the JSON of a table's records. */
const HEADS = new WeakMap<Table, readonly string[]>()

/** One JSON object with every field, and with `topic` unless a field has that name. */
export function recordText(table: Table, { row, topic }: Pick<StoredRecord, 'row' | 'topic'>): string {
  const { fields } = table
  let heads = HEADS.get(table)
  if (!heads) {
    heads = fields.map(({ name }, at) => `${at === 0 ? '{' : ','}${JSON.stringify(name)}:`)
    HEADS.set(table, heads)
  }
  const parts = fields.map((field, at) => heads[at] + jsonTextOf(field, row.get(field.name)))
  parts.push(table.field('topic')?.name === 'topic' ? '}' : `,"topic":${JSON.stringify(topic ?? null)}}`)
  return parts.join('')
}

function recordOf({ fields }: Table, cells: readonly Cell[]): StoredRecord {
  const row: Row = new Map()
  fields.forEach(({ name }, at) => {
    const cell = cells[at] as Cell
    if (cell !== null)
      row.set(name, typeof cell === 'bigint' && Number.isSafeInteger(Number(cell)) ? Number(cell) : cell)
  })
  return { id: row.get('id') as number, row, topic: (cells[fields.length] as string | null) ?? undefined }
}
