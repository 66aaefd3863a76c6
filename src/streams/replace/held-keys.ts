import { NO_VARIATION, supersedes, type Variation } from '../../model/variation.ts'
import { type Connection, connect, type Statement } from '../../storage/sqlite/driver.ts'

/** What one message says of a key. */
export interface KeyChange {
  readonly code: string
  /** The key as the log has it, which decides the partition. */
  readonly spelling: string
  readonly isDelete: boolean
  readonly variation: Variation
  /** The key's fields and the variation, as JSON. */
  readonly stub: string
}

export type HeldKey = Pick<KeyChange, 'code' | 'spelling' | 'stub'>

const CACHE_KIB = 16 * 1024

// A key without a spelling is deleted or spared. Nothing is ever committed, as nothing is to last.
const SET_UP = `
  PRAGMA temp_store = FILE;
  PRAGMA journal_mode = OFF;
  PRAGMA cache_size = -${CACHE_KIB};
  BEGIN;
  CREATE TABLE keys (
    code TEXT PRIMARY KEY, spelling TEXT, stub TEXT, variation TEXT NOT NULL, spared INTEGER NOT NULL
  ) WITHOUT ROWID;
`
const PUT = `
  INSERT INTO keys VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
  SET spelling = excluded.spelling, stub = excluded.stub, variation = excluded.variation, spared = excluded.spared
  WHERE NOT spared
`
const VARIATION = 'SELECT variation FROM keys WHERE code = ?'
const PAGE = `
  SELECT code, spelling, coalesce(stub, spelling) AS stub FROM keys
  WHERE code > ? AND spelling IS NOT NULL ORDER BY code
`

/** The keys that a stream holds, in a temporary database that not even a crash leaves behind. */
export class HeldKeys {
  readonly #connection: Connection = connect('')
  readonly #hasVariations: boolean
  readonly #put: Statement
  readonly #variation: Statement

  constructor(hasVariations: boolean) {
    this.#hasVariations = hasVariations
    this.#connection.exec(SET_UP)
    this.#put = this.#connection.prepare(PUT)
    this.#variation = this.#connection.prepare(VARIATION)
  }

  /** By the rule of views and upserts. */
  apply({ code, spelling, isDelete, variation, stub }: KeyChange): void {
    const stored: Variation = (this.#hasVariations && this.#variation.get(code)?.variation) || NO_VARIATION
    if (this.#hasVariations && !supersedes(variation, stored, isDelete)) return
    if (isDelete) this.#put.run(code, null, null, variation || stored, 0)
    else this.#put.run(code, spelling, stub === spelling ? null : stub, variation, 0)
  }

  /** Leaves the key out for good, whatever is applied later. */
  spare(code: string): void {
    this.#put.run(code, null, null, NO_VARIATION, 1)
  }

  /** The next keys in order of code: at most `keysMax`, and few if they are long. */
  page(afterCode: string, keysMax: number, lengthMax: number): HeldKey[] {
    const keys: HeldKey[] = []
    let length = 0
    for (const key of this.#connection.prepare(PAGE).iterate(afterCode) as Iterable<HeldKey>) {
      length += key.spelling.length + key.stub.length
      if (keys.push(key) === keysMax || length >= lengthMax) break
    }
    return keys
  }

  close(): void {
    this.#connection.close()
  }
}
