import { randomUUID } from 'node:crypto'
import type { TableFile } from '../file/table-file.ts'
import { type Binding, Catalog } from './catalog.ts'
import { type Declaration, type Definition, Table } from './table.ts'

/** Keeps the catalog in the file, and follows what other processes do to it. */
export class Registry {
  readonly #file: TableFile
  readonly #declarations: readonly Declaration[]
  /** By the text of their rows. */
  #tables = new Map<string, Table>()
  /** By their tables' ids, once they are settled. */
  #settled: ReadonlyMap<number, Declaration | undefined> | undefined
  #catalog = new Catalog([], [])
  #revision: unknown
  #isChecked = false

  constructor(file: TableFile, declarations: readonly Declaration[]) {
    this.#file = file
    this.#declarations = declarations
    file.onDoubt(() => (this.#isChecked = false))
  }

  /** Exact within a transaction. Elsewhere it may miss another process's change for one turn of the event loop. */
  get catalog(): Catalog {
    if (this.#isChecked) return this.#catalog
    const catalog = this.exactCatalog()
    this.#isChecked = true
    setImmediate(() => (this.#isChecked = false))
    return catalog
  }

  /** Asks the file each time. Within `file.read`, it is the catalog of that snapshot. */
  exactCatalog(): Catalog {
    const revision = this.#file.database.value('SELECT revision FROM _file')
    if (revision !== this.#revision) this.#catalog = this.#file.read(() => this.#read())
    this.#revision = revision
    return this.#catalog
  }

  // The other methods are for use within a transaction.

  /** From now on each declaration keeps its table, also if a command with an edited project file calls that otherwise. */
  settle(): void {
    this.#settled = new Map(this.catalog.tables.map(({ id, declaration }) => [id, declaration]))
  }

  add(name: string, definition: Definition): number {
    const sql = 'INSERT INTO _tables (name, definition) VALUES (?, ?) RETURNING id'
    const id = this.#file.database.value(sql, name, JSON.stringify(definition)) as number
    this.#change('INSERT INTO _tallies (table_id) VALUES (?)', id)
    return id
  }

  put(id: number, name: string, definition: Definition): void {
    this.#change(
      'UPDATE _tables SET name = ?, definition = ? WHERE id = ?',
      name,
      JSON.stringify(definition),
      id,
    )
  }

  /** With every row that refers to it. */
  remove(id: number): void {
    this.#change('DELETE FROM _tables WHERE id = ?', id)
  }

  bind({ topic, tableId, ...settings }: Binding): void {
    const sql = `INSERT INTO _bindings VALUES (?, ?, ?)
      ON CONFLICT DO UPDATE SET table_id = excluded.table_id, settings = excluded.settings`
    this.#change(sql, topic, tableId, JSON.stringify(settings))
  }

  unbind(topic: string): void {
    this.#change('DELETE FROM _bindings WHERE topic = ?', topic)
  }

  /** Gives every process a new `catalog`. The revision is random, so that one that was rolled back never returns. */
  touch(): void {
    this.#file.database.run('UPDATE _file SET revision = ?', randomUUID())
    this.#isChecked = false
  }

  #change(sql: string, ...parameters: (string | number)[]): void {
    this.#file.database.run(sql, ...parameters)
    this.touch()
  }

  #read(): Catalog {
    const { database } = this.#file
    const rows = database.all<[number, string, string]>(
      'SELECT id, name, definition FROM _tables ORDER BY id',
    )
    this.#tables = new Map(
      rows.map((row) => {
        const text = row.join('\0')
        return [text, this.#tables.get(text) ?? this.#tableOf(...row)]
      }),
    )
    const rank = ({ declaration }: Table): number =>
      declaration ? this.#declarations.indexOf(declaration) : this.#declarations.length
    const bindings = database
      .all<[string, number, string]>('SELECT topic, table_id, settings FROM _bindings ORDER BY rowid')
      .map(([topic, tableId, settings]): Binding => ({ topic, tableId, ...JSON.parse(settings) }))
    return new Catalog(
      [...this.#tables.values()].sort((one, other) => rank(one) - rank(other)),
      bindings,
    )
  }

  #tableOf(id: number, name: string, text: string): Table {
    const definition: Definition = JSON.parse(text)
    const declaration = this.#settled
      ? this.#settled.get(id)
      : this.#declarations.find((each) => each.name === definition.declaredAs)
    return new Table(id, name, definition, declaration)
  }
}
