import { encode } from '../../model/code.ts'
import { keyCodeOfText } from '../../model/key.ts'
import type { Store, Table, Write } from '../../storage/store.ts'
import type { TableState } from './state.ts'

const FIRST_GENERATION = 1
const SWEEP_ROWS = 4096
/** With this many, the pages are filed, so that the tombstones can go. */
const TOMBSTONES_MAX = 20_000

export interface BookTables {
  readonly rows: Table
  readonly pages: Table
}

export async function openBookTables(store: Store): Promise<BookTables> {
  return {
    rows: await store.table({ name: 'captured-keys' }),
    pages: await store.table({ name: 'captured-pages' }),
  }
}

/**
 * The keys that a stream holds, so that those which vanish can be deleted. A key's row bears the generation in which
 * it was last seen, the key's own text, and perhaps its record. A tombstone has the generation alone.
 *
 * A row for each key would be most of the cost of a first snapshot. So its keys are kept in pages, which are filed
 * into rows only if that is ever needed. Where a key has a row or a tombstone, that holds and its page does not.
 */
export class KeyBook {
  readonly #tables: BookTables
  readonly #prefix: string
  readonly #state: TableState

  constructor(tables: BookTables, stream: string, state: TableState) {
    this.#tables = tables
    this.#prefix = encode(stream)
    this.#state = state
  }

  get needsSweep(): boolean {
    return this.#state.generation > FIRST_GENERATION || this.isCluttered
  }

  get isCluttered(): boolean {
    return this.#state.tombstones >= TOMBSTONES_MAX
  }

  put(key: string, record = ''): Write {
    return this.#row(key, `${this.#state.generation} ${key}`, record)
  }

  /** Notes keys that a snapshot has read. */
  putAll(keys: readonly string[], writes: Write[]): void {
    const state = this.#state
    if (state.generation > FIRST_GENERATION) for (const key of keys) writes.push(this.put(key))
    else if (keys.length > 0)
      writes.push({ table: this.#tables.pages, key: this.#prefix + state.pages++, value: keys.join('\n') })
  }

  /** A tombstone keeps a chunk that was read earlier, or a page, from bringing the key back. */
  remove(key: string): Write {
    const state = this.#state
    if (state.phase !== 'reading' && state.pages === 0)
      return { table: this.#tables.rows, key: this.#rowKey(key), value: null }
    state.tombstones++
    return this.#row(key, `${state.generation} `, '')
  }

  /** Whether each key was put or removed in this generation. */
  async areCurrent(keys: readonly string[]): Promise<boolean[]> {
    const metas = await this.#tables.rows.getMeta(keys.map((key) => this.#rowKey(key)))
    return metas.map((meta) => meta !== undefined && this.#isCurrent(meta))
  }

  /** A record of an earlier generation may have missed changes, and is not given. */
  async records(keys: readonly string[]): Promise<(string | undefined)[]> {
    const rows = await this.#tables.rows.get(keys.map((key) => this.#rowKey(key)))
    return rows.map((row) => (row?.value && this.#isCurrent(row.meta) ? row.value : undefined))
  }

  /** Removes some tombstones and keys of earlier generations, and gives those keys. Undefined when none is left. */
  async sweep(writes: Write[]): Promise<string[] | undefined> {
    const [state, table] = [this.#state, this.#tables.rows]
    if (state.pages > 0) return this.#file(writes)
    const range = { after: state.cursor ?? this.#prefix, before: `${this.#prefix}~`, rowsMax: SWEEP_ROWS }
    const rows = await table.scan(range)
    state.cursor = rows.at(-1)?.key
    state.tombstones = 0
    const gone: string[] = []
    for (const { key, meta } of rows) {
      const keyText = meta.slice(meta.indexOf(' ') + 1)
      if (keyText !== '' && this.#isCurrent(meta)) continue
      writes.push({ table, key, value: null })
      if (keyText !== '') gone.push(keyText)
    }
    return rows.length > 0 ? gone : undefined
  }

  async #file(writes: Write[]): Promise<string[]> {
    const { pages, rows } = this.#tables
    const place = { table: pages, key: this.#prefix + --this.#state.pages }
    const [page] = await pages.get([place.key])
    const keys = page?.value.split('\n') ?? []
    const metas = await rows.getMeta(keys.map((key) => this.#rowKey(key)))
    const unfiled = keys.filter((_, at) => metas[at] === undefined)
    writes.push({ ...place, value: null })
    if (this.#state.generation > FIRST_GENERATION) return unfiled
    for (const key of unfiled) writes.push(this.put(key))
    return []
  }

  #isCurrent(meta: string): boolean {
    return Number.parseInt(meta, 10) === this.#state.generation
  }

  #row(key: string, meta: string, value: string): Write {
    return { table: this.#tables.rows, key: this.#rowKey(key), meta, value }
  }

  #rowKey(key: string): string {
    return this.#prefix + keyCodeOfText(key)
  }
}
