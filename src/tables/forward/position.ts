import { encode } from '../../model/code.ts'
import type { Store, Write } from '../../storage/store.ts'
import type { Table } from '../catalog/table.ts'
import type { TableFile } from '../file/table-file.ts'

const POSITIONS = { name: 'forwarded' }

/**
 * The id of the last record of a table that is on its stream. It lives in the store, and so commits with the messages.
 * A new file, a new table or another stream begins at 0.
 */
export class Position {
  readonly #store: Store
  readonly #key: string

  constructor(store: Store, file: TableFile, table: Table) {
    this.#store = store
    this.#key = [file.id, table.id, table.declaration?.to ?? ''].map(encode).join('')
  }

  async get(): Promise<number> {
    const [row] = await (await this.#store.table(POSITIONS)).get([this.#key])
    return Number(row?.value ?? 0)
  }

  async set(id: number): Promise<Write> {
    return { table: await this.#store.table(POSITIONS), key: this.#key, value: String(id) }
  }
}
