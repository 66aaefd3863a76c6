import type { Statement } from '../../storage/sqlite/driver.ts'
import { Pattern } from '../catalog/pattern.ts'
import type { Registry } from '../catalog/registry.ts'
import { quoted, type Table } from '../catalog/table.ts'
import type { TableFile } from '../file/table-file.ts'
import type { Draft } from '../steps/step.ts'
import { bytesOf, type Row } from './cells.ts'
import { type Field, PAYLOAD } from './fields.ts'
import { Register } from './register.ts'

/** A statement names only the fields that a record has. This many sets of them are kept for a table. */
const SHAPES_MAX = 64

interface Tally {
  lastId: number
  records: number
  errors: number
}

/** Stores records. Every method is for use within a transaction. */
export class Appender {
  readonly topics: Register
  readonly clients: Register
  readonly #file: TableFile
  readonly #registry: Registry
  readonly #hasBroker: boolean
  readonly #statements = new WeakMap<Table, Map<string, Statement>>()
  /** What this transaction has added, by the table's id. */
  readonly #tallies = new Map<number, Tally>()
  #changeId: number | undefined

  constructor(file: TableFile, registry: Registry, hasBroker: boolean) {
    this.topics = new Register(file, 'mqtt_topic')
    this.clients = new Register(file, 'mqtt_client')
    this.#file = file
    this.#registry = registry
    this.#hasBroker = hasBroker
    file.beforeCommit(() => this.#finish())
    file.onDoubt(() => this.#reset())
  }

  /** Gives the record's id, or undefined if its table has been deleted. The caller sees to subscribers. */
  append(draft: Draft): number | undefined {
    const table = this.#registry.catalog.byId(draft.tableId)
    if (!table) return undefined
    const { row, topic, client, offspring = [] } = draft
    const tally = this.#tallyOf(table)
    const id = ++tally.lastId
    tally.records++
    if (row.get('error')) tally.errors++
    this.#changeId ??= this.#file.database.value(
      'UPDATE _file SET changeid = changeid + 1 RETURNING changeid',
    ) as number
    row.set('id', id).set('changeid', this.#changeId)
    const time = row.get('create_ts') as string
    if (topic !== undefined) row.set('mqtt_topic_id', this.topics.idOf(topic, table.id, time))
    if (client !== undefined) row.set('mqtt_client_id', this.clients.idOf(client, table.id, time))
    this.#statementFor(table, row).run(...row.values())
    for (const child of offspring) {
      child.row.set('source_id', id)
      this.announce(child)
    }
    draft.onStored?.(id)
    return id
  }

  /** Like `append`, and leaves the record for the broker: under its own topic, or else under each of its table's. */
  announce(draft: Draft): number | undefined {
    const { catalog } = this.#registry
    const table = catalog.byId(draft.tableId)
    if (!table) return undefined
    const topics =
      draft.topic === undefined ? filled(catalog.topicsOf(table), table, draft.row) : [draft.topic]
    const id = this.append({ ...draft, topic: topics[0] }) as number
    for (const topic of this.#hasBroker ? topics : []) {
      const route = catalog.route(topic)
      const output = route?.table === table ? route.output.name : (table.declaration?.output ?? PAYLOAD)
      const sql = 'INSERT INTO _outbox (table_id, record_id, topic, output) VALUES (?, ?, ?, ?)'
      this.#file.database.run(sql, table.id, id, topic, output)
    }
    return id
  }

  #tallyOf(table: Table): Tally {
    const { id, name } = table
    let tally = this.#tallies.get(id)
    if (!tally) {
      // Another program may have inserted.
      const sql = `SELECT max(last_id, ifnull((SELECT max(id) FROM ${quoted(name)}), 0)) FROM _tallies WHERE table_id = ${id}`
      const [lastId] = this.#prepared(table, '', () => sql).all()[0] as [number]
      tally = { lastId, records: 0, errors: 0 }
      this.#tallies.set(id, tally)
    }
    return tally
  }

  #statementFor(table: Table, row: Row): Statement {
    const names = [...row.keys()]
    return this.#prepared(
      table,
      names.join('\0'),
      () => `INSERT INTO ${quoted(table.name)} (${names.map(quoted)}) VALUES (${names.map(() => '?')})`,
    )
  }

  #prepared(table: Table, shape: string, sql: () => string): Statement {
    let statements = this.#statements.get(table)
    const known = statements?.get(shape)
    if (known) return known
    if (!statements || statements.size >= SHAPES_MAX) {
      statements = new Map()
      this.#statements.set(table, statements)
    }
    const statement = this.#file.database.prepare(sql())
    statements.set(shape, statement)
    return statement
  }

  #finish(): void {
    const sql =
      'UPDATE _tallies SET last_id = ?, records = records + ?, errors = errors + ? WHERE table_id = ?'
    for (const [id, { lastId, records, errors }] of this.#tallies)
      this.#file.database.run(sql, lastId, records, errors, id)
    this.#reset()
  }

  #reset(): void {
    this.#tallies.clear()
    this.#changeId = undefined
  }
}

/** The topics that a record has by these patterns. */
function filled(patterns: readonly string[], table: Table, row: Row): string[] {
  const textOf = (name: string): string | undefined => {
    const field = table.field(name) as Field
    const cell = row.get(field.name) ?? null
    return cell === null ? undefined : bytesOf(field, cell).toString()
  }
  const declared = table.declaration?.topics ?? []
  const topics = patterns.map((text) =>
    declared.includes(text) ? new Pattern(text).fill(textOf) : /[+#]/.test(text) ? undefined : text,
  )
  return [...new Set(topics.filter((topic) => topic !== undefined))]
}
