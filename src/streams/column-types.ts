import { encode } from '../model/code.ts'
import type { Store, Table, Write } from '../storage/store.ts'
import type { FoundType } from './column-survey.ts'

export type FoundTypes = ReadonlyMap<string, FoundType>

/** Remembers the types that CSV columns were found to have: a row for each stream. */
export class ColumnTypes {
  readonly #store: Store
  readonly #save: (writes: readonly Write[]) => Promise<void>
  #table: Table | undefined
  #lastChange: Promise<unknown> = Promise.resolve()

  constructor(store: Store, save: (writes: readonly Write[]) => Promise<void>) {
    this.#store = store
    this.#save = save
  }

  async of(stream: string): Promise<FoundTypes> {
    const [row] = await (await this.#open()).get([encode(stream)])
    return new Map(row ? JSON.parse(row.value) : [])
  }

  /** Adds the columns that have no type yet, and gives all. Of files that come together, one is the first. */
  remember(stream: string, found: FoundTypes): Promise<FoundTypes> {
    const change = this.#lastChange.then(() => this.#add(stream, found))
    this.#lastChange = change.catch(() => {})
    return change
  }

  async #add(stream: string, found: FoundTypes): Promise<FoundTypes> {
    const known = await this.of(stream)
    const all = new Map([...found, ...known])
    if (all.size > known.size) {
      const write = { table: await this.#open(), key: encode(stream), value: JSON.stringify([...all]) }
      await this.#save([write])
    }
    return all
  }

  async #open(): Promise<Table> {
    this.#table ??= await this.#store.table({ name: 'column-types' })
    return this.#table
  }
}
