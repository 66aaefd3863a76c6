import { randomBytes } from 'node:crypto'
import type { Clock } from '../model/clock.ts'
import { encode } from '../model/code.ts'
import type { Store, Table, Write } from '../storage/store.ts'

/** How soon a source that rests notices a request, which any process may have made. */
export const REQUEST_POLL_MS = 250

const ROWS_MAX = 256

/** Somebody has run `millrace snapshot`. */
export interface Request {
  /** Empty for all. */
  readonly tables: readonly string[]
  /** Ends the request. It belongs in the commit that takes the work on. */
  readonly removal: Write
}

export function askFor(requests: readonly Request[], table: string): boolean {
  return requests.some(({ tables }) => tables.length === 0 || tables.includes(table))
}

/** The snapshots that one source is asked for. Each has a row of its own, so askers never overwrite each other. */
export class Requests {
  readonly #table: Table
  readonly #prefix: string
  #dueMs = Number.NEGATIVE_INFINITY

  private constructor(table: Table, source: string) {
    this.#table = table
    this.#prefix = encode(source)
  }

  static async open(store: Store, source: string): Promise<Requests> {
    return new Requests(await store.table({ name: 'snapshot-requests' }), source)
  }

  add(tables: readonly string[]): Write {
    const key = this.#prefix + randomBytes(8).toString('hex')
    return { table: this.#table, key, value: JSON.stringify(tables) }
  }

  async waiting(): Promise<Request[]> {
    const table = this.#table
    const rows = await table.scan({ after: this.#prefix, before: `${this.#prefix}~`, rowsMax: ROWS_MAX })
    return rows.map(({ key, value }) => ({ tables: JSON.parse(value), removal: { table, key, value: null } }))
  }

  /** Like `waiting`, for every step of a worker: it asks the store only now and then. */
  async poll(clock: Clock): Promise<Request[]> {
    if (clock.monotonicMs() < this.#dueMs) return []
    this.#dueMs = clock.monotonicMs() + REQUEST_POLL_MS
    return this.waiting()
  }
}
