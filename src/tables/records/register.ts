import type { REGISTERS } from '../catalog/names.ts'
import type { TableFile } from '../file/table-file.ts'

/** Bounds the memory of remembered ids, in characters of their names, with an allowance for each. */
const KNOWN_SIZE_MAX = 2 ** 23
const ENTRY_SIZE = 100

export type RegisterName = (typeof REGISTERS)[number]

const NAME_COLUMNS = { mqtt_topic: 'topic', mqtt_client: 'client_id' }

/** Gives topics, or clients, the ids by which records refer to them. */
export class Register {
  readonly #file: TableFile
  readonly #name: RegisterName
  /** With the tables that are known to mention each. */
  readonly #known = new Map<string, { readonly id: number; readonly tableIds: number[] }>()
  #knownSize = 0

  constructor(file: TableFile, name: RegisterName) {
    this.#file = file
    this.#name = name
    file.onDoubt(() => this.forget())
  }

  /** Within a transaction that adds a record to the table. */
  idOf(name: string, tableId: number, time: string): number {
    const entry = this.#known.get(name) ?? this.#enter(name, time)
    if (!entry.tableIds.includes(tableId)) {
      this.#file.database.run(
        'INSERT OR IGNORE INTO _mentions VALUES (?, ?, ?)',
        this.#name,
        entry.id,
        tableId,
      )
      entry.tableIds.push(tableId)
    }
    return entry.id
  }

  /** Whoever removes entries or mentions calls this. */
  forget(): void {
    this.#known.clear()
    this.#knownSize = 0
  }

  #enter(name: string, time: string): { id: number; tableIds: number[] } {
    const { database } = this.#file
    const column = NAME_COLUMNS[this.#name]
    const id = (database.value(`SELECT id FROM ${this.#name} WHERE ${column} = ?`, name) ??
      database.value(
        `INSERT INTO ${this.#name} (${column}, create_ts) VALUES (?, ?) RETURNING id`,
        name,
        time,
      )) as number
    if (this.#knownSize > KNOWN_SIZE_MAX) this.forget()
    this.#knownSize += name.length + ENTRY_SIZE
    const entry = { id, tableIds: [] }
    this.#known.set(name, entry)
    return entry
  }
}
