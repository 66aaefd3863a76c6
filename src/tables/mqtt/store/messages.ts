import { doubleQuote } from '../../../model/double-quote.ts'
import { isLarge, type Message } from '../../../mqtt/message.ts'
import type { Statement } from '../../../storage/sqlite/driver.ts'
import type { Table } from '../../catalog/table.ts'
import type { Engine } from '../../engine.ts'
import { bytesOf, type Cell } from '../../records/cells.ts'
import { type Field, PAYLOAD } from '../../records/fields.ts'
import { MESSAGE_COLUMNS, type MessageCells, messageFrom, withOutput, withRate } from './fields.ts'
import { refCells, type StoredRef } from './ref.ts'
import type { RetainedRows } from './retained.ts'

const SHARED_MAX = 32

type Cells = [topic: string, payload: Cell, output: Cell, ...MessageCells]

/** Reads the messages that subscribers are sent. */
export class Messages {
  readonly #engine: Engine
  readonly #retained: RetainedRows
  readonly #statements = new WeakMap<Table, Map<Field | undefined, Statement>>()
  /** The large messages that were read in this tick, as the subscribers that wait for one are woken together. */
  readonly #large = new Map<string, Message>()

  constructor(engine: Engine, retained: RetainedRows) {
    this.#engine = engine
    this.#retained = retained
  }

  read(ref: StoredRef): Message | undefined {
    const known = this.#large.size === 0 ? undefined : this.#large.get(JSON.stringify(refCells(ref)))
    if (known) return known
    const message = this.#readAnew(ref)
    if (message && isLarge(message.payload)) {
      if (this.#large.size === 0) queueMicrotask(() => this.#large.clear())
      if (this.#large.size < SHARED_MAX) this.#large.set(JSON.stringify(refCells(ref)), message)
    }
    return message
  }

  /** The table is named and read in one snapshot, as another process may rename it at any moment. */
  #readAnew(ref: StoredRef): Message | undefined {
    const { file, registry } = this.#engine
    return file.read(() => {
      const catalog = registry.exactCatalog()
      const table = catalog.byId(ref.tableId)
      const message = (table && this.#fromTable(table, ref)) ?? this.#retained.copyOf(ref)
      return message && withRate(message, catalog.route(message.topic)?.binding?.ratePerSecond)
    })
  }

  #fromTable(table: Table, ref: StoredRef): Message | undefined {
    const output = ref.output === null ? undefined : table.field(ref.output)
    const [found] = this.#select(table, output).all(ref.topic, ref.recordId) as Cells[]
    if (!found) return undefined
    const [topic, payload, outputCell, ...cells] = found
    const message = messageFrom(topic, bytesOf(table.field(PAYLOAD) as Field, payload), cells)
    return output ? withOutput(message, output, outputCell) : message
  }

  #select(table: Table, output: Field | undefined): Statement {
    let statements = this.#statements.get(table)
    if (!statements) {
      statements = new Map()
      this.#statements.set(table, statements)
    }
    let statement = statements.get(output)
    if (!statement) {
      const topic = 'ifnull(?, (SELECT t.topic FROM mqtt_topic t WHERE t.id = r.mqtt_topic_id))'
      const columns = `${topic}, ${PAYLOAD}, ${output ? doubleQuote(output.name) : 'NULL'}, ${MESSAGE_COLUMNS}`
      statement = this.#engine.file.database.prepare(
        `SELECT ${columns} FROM ${doubleQuote(table.name)} r WHERE id = ?`,
      )
      statement.setReadBigInts(true)
      statements.set(output, statement)
    }
    return statement
  }
}
