import { Pattern } from '../catalog/pattern.ts'
import type { Registry } from '../catalog/registry.ts'
import type { Table } from '../catalog/table.ts'
import type { TableFile } from '../file/table-file.ts'
import type { Draft } from '../steps/step.ts'
import { bytesOf, type Row } from './cells.ts'
import { type Field, PAYLOAD } from './fields.ts'
import { Inserter } from './inserter.ts'
import { Register } from './register.ts'

interface Tally {
  lastId: number
  records: number
  errors: number
}

/** Records that have their ids, and are about to be inserted. They are the last that the tally counts. */
interface Run {
  readonly table: Table
  readonly tally: Tally
  readonly rows: Row[]
}

/** Stores records. Every method is for use within a transaction. A draft has neither `id` nor `changeid`. */
export class Appender {
  readonly topics: Register
  readonly clients: Register
  readonly #file: TableFile
  readonly #registry: Registry
  readonly #hasBroker: boolean
  readonly #inserters = new WeakMap<Table, Inserter>()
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
    return this.appendAll([draft])[0]
  }

  /** Like `append` for each, and much quicker. */
  appendAll(drafts: readonly Draft[]): (number | undefined)[] {
    const runs = new Map<number, Run>()
    const ids = drafts.map((draft) => {
      const run = runs.get(draft.tableId) ?? this.#begin(draft.tableId, runs)
      return run && this.#number(draft, run)
    })
    for (const { table, tally, rows } of runs.values())
      this.#inserterOf(table).insert(rows, tally.lastId - rows.length + 1, this.#currentChangeId())
    for (const [at, draft] of drafts.entries()) if (ids[at] !== undefined) this.#follow(draft, ids[at])
    return ids
  }

  /** Like `append`, and leaves the record for the broker: under its own topic, or else under each of its table's. */
  announce(draft: Draft): number | undefined {
    const { catalog } = this.#registry
    const table = catalog.byId(draft.tableId)
    if (!table) return undefined
    const { row } = draft
    const topics = draft.topic === undefined ? filled(catalog.topicsOf(table), table, row) : [draft.topic]
    const forwarded = this.#hasBroker ? topics : []
    if (forwarded[0] !== undefined)
      row.set(
        'mqtt_forward_topic_id',
        this.topics.idOf(forwarded[0], table.id, row.get('create_ts') as string),
      )
    const id = this.append({ ...draft, topic: topics[0] }) as number
    for (const topic of forwarded) {
      const route = catalog.route(topic)
      const output = route?.table === table ? route.output.name : (table.declaration?.output ?? PAYLOAD)
      const sql = 'INSERT INTO _outbox (table_id, record_id, topic, output) VALUES (?, ?, ?, ?)'
      this.#file.database.run(sql, table.id, id, topic, output)
    }
    return id
  }

  #begin(tableId: number, runs: Map<number, Run>): Run | undefined {
    const table = this.#registry.catalog.byId(tableId)
    if (!table) return undefined
    const tally = this.#tallies.get(tableId) ?? {
      lastId: this.#inserterOf(table).lastId(),
      records: 0,
      errors: 0,
    }
    const run = { table, tally, rows: [] }
    this.#tallies.set(tableId, tally)
    runs.set(tableId, run)
    return run
  }

  #number({ row, topic, client }: Draft, { table, tally, rows }: Run): number {
    const time = row.get('create_ts') as string
    if (topic !== undefined) row.set('mqtt_topic_id', this.topics.idOf(topic, table.id, time))
    if (client !== undefined) row.set('mqtt_client_id', this.clients.idOf(client, table.id, time))
    rows.push(row)
    tally.records++
    if (row.get('error')) tally.errors++
    return ++tally.lastId
  }

  #follow({ offspring, onStored }: Draft, id: number): void {
    const offspringIds = offspring?.map((child) => {
      child.row.set('source_id', id)
      return this.announce(child)
    })
    onStored?.(id, offspringIds)
  }

  #inserterOf(table: Table): Inserter {
    let inserter = this.#inserters.get(table)
    if (!inserter) {
      inserter = new Inserter(this.#file.database, table)
      this.#inserters.set(table, inserter)
    }
    return inserter
  }

  #currentChangeId(): number {
    this.#changeId ??= (this.#file.database.value('SELECT changeid FROM _file') as number) + 1
    return this.#changeId
  }

  #finish(): void {
    const sql =
      'UPDATE _tallies SET last_id = ?, records = records + ?, errors = errors + ? WHERE table_id = ?'
    for (const [id, { lastId, records, errors }] of this.#tallies)
      this.#file.database.run(sql, lastId, records, errors, id)
    if (this.#changeId !== undefined) this.#file.database.run('UPDATE _file SET changeid = ?', this.#changeId)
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
