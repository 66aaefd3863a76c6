import { randomUUID } from 'node:crypto'
import type { TableFile } from '../file/table-file.ts'
import { type Binding, Catalog } from './catalog.ts'
import { type Declaration, type Definition, Table } from './table.ts'

type TableRow = [id: number, name: string, definition: string]
type BindingRow = [topic: string, tableId: number, settings: string]

/** A table, with the text of its definition in the file. */
interface Known {
  readonly table: Table
  readonly text: string
}

/**
 * Keeps the catalog in the file, and follows what other processes do to it. It applies its own changes to memory too,
 * so only theirs, and a rollback, make it read every table again.
 */
export class Registry {
  readonly #file: TableFile
  readonly #declarations: readonly Declaration[]
  /** Both are in the order of their rows, and as of `#revision`. */
  #tables = new Map<number, Known>()
  #bindings = new Map<string, Binding>()
  #revision: unknown
  /** By their tables' ids, once they are settled. */
  #settled: ReadonlyMap<number, Declaration | undefined> | undefined
  #catalog: Catalog | undefined
  #isChecked = false

  constructor(file: TableFile, declarations: readonly Declaration[]) {
    this.#file = file
    this.#declarations = declarations
    file.onDoubt(() => (this.#isChecked = false))
  }

  /** Exact within a transaction. Elsewhere it may miss another process's change for one turn of the event loop. */
  get catalog(): Catalog {
    if (this.#isChecked && this.#catalog) return this.#catalog
    const catalog = this.exactCatalog()
    this.#isChecked = true
    setImmediate(() => (this.#isChecked = false))
    return catalog
  }

  /** Asks the file each time. Within `file.read`, it is the catalog of that snapshot. */
  exactCatalog(): Catalog {
    this.#follow()
    this.#catalog ??= new Catalog(this.#ranked(), [...this.#bindings.values()])
    return this.#catalog
  }

  // The other methods are for use within a transaction.

  /** From now on each declaration keeps its table, also if a command with an edited project file calls that otherwise. */
  settle(): void {
    this.#settled = new Map(this.catalog.tables.map(({ id, declaration }) => [id, declaration]))
  }

  add(name: string, definition: Definition): number {
    const { database } = this.#file
    const text = JSON.stringify(definition)
    this.touch()
    const sql = 'INSERT INTO _tables (name, definition) VALUES (?, ?) RETURNING id'
    const id = database.value(sql, name, text) as number
    database.run('INSERT INTO _tallies (table_id) VALUES (?)', id)
    this.#tables.set(id, this.#knownAs(id, name, text))
    return id
  }

  put(id: number, name: string, definition: Definition): void {
    const text = JSON.stringify(definition)
    this.touch()
    this.#file.database.run('UPDATE _tables SET name = ?, definition = ? WHERE id = ?', name, text, id)
    this.#tables.set(id, this.#knownAs(id, name, text))
  }

  /** With every row that refers to it. */
  remove(id: number): void {
    this.touch()
    this.#file.database.run('DELETE FROM _tables WHERE id = ?', id)
    this.#tables.delete(id)
    for (const { topic, tableId } of this.#bindings.values()) if (tableId === id) this.#bindings.delete(topic)
  }

  bind({ topic, tableId, ...settings }: Binding): void {
    const sql = `INSERT INTO _bindings VALUES (?, ?, ?)
      ON CONFLICT DO UPDATE SET table_id = excluded.table_id, settings = excluded.settings`
    const row: BindingRow = [topic, tableId, JSON.stringify(settings)]
    this.touch()
    this.#file.database.run(sql, ...row)
    this.#bindings.set(topic, bindingOf(row))
  }

  unbind(topic: string): void {
    this.touch()
    this.#file.database.run('DELETE FROM _bindings WHERE topic = ?', topic)
    this.#bindings.delete(topic)
  }

  /** Gives every process a new `catalog`. The revision is random, so that one that was rolled back never returns. */
  touch(): void {
    this.#follow()
    const revision = randomUUID()
    this.#file.database.run('UPDATE _file SET revision = ?', revision)
    this.#revision = revision
    this.#catalog = undefined
  }

  #follow(): void {
    if (this.#storedRevision() !== this.#revision) this.#file.read(() => this.#read())
  }

  #storedRevision(): unknown {
    return this.#file.database.value('SELECT revision FROM _file')
  }

  #read(): void {
    const { database } = this.#file
    const revision = this.#storedRevision()
    const tables = database.all<TableRow>('SELECT id, name, definition FROM _tables ORDER BY id')
    const bindings = database.all<BindingRow>(
      'SELECT topic, table_id, settings FROM _bindings ORDER BY rowid',
    )
    this.#tables = new Map(tables.map((row) => [row[0], this.#knownAs(...row)]))
    this.#bindings = new Map(bindings.map((row) => [row[0], bindingOf(row)]))
    this.#revision = revision
    this.#catalog = undefined
  }

  /** Those of the project file come first, in its order. */
  #ranked(): Table[] {
    const ranks = new Map<unknown, number>(this.#declarations.map((declaration, at) => [declaration, at]))
    const rank = ({ declaration }: Table): number => ranks.get(declaration) ?? ranks.size
    return Array.from(this.#tables.values(), ({ table }) => table).sort(
      (one, other) => rank(one) - rank(other),
    )
  }

  #knownAs(id: number, name: string, text: string): Known {
    const known = this.#tables.get(id)
    if (known?.text === text && known.table.name === name) return known
    const definition: Definition = JSON.parse(text)
    const declaration = this.#settled
      ? this.#settled.get(id)
      : this.#declarations.find((each) => each.name === definition.declaredAs)
    return { table: new Table(id, name, definition, declaration), text }
  }
}

function bindingOf([topic, tableId, settings]: BindingRow): Binding {
  return { topic, tableId, ...JSON.parse(settings) }
}
