import { CODE_TOP } from '../../model/code.ts'
import type { Row, Table, Write } from '../../storage/store.ts'

export type Job = Pick<Row, 'key' | 'value'>

/** A durable set, worked round and round so that no job starves. Reads see only what is committed. */
export class WorkList {
  readonly #table: Table
  readonly #prefix: string
  #after = ''
  /** False only if the list is known to be empty. */
  mayHaveWork = true

  constructor(table: Table, prefix: string) {
    this.#table = table
    this.#prefix = prefix
  }

  put(key: string, value = ''): Write {
    this.mayHaveWork = true
    return { table: this.#table, key: this.#prefix + key, value }
  }

  remove(key: string): Write {
    return { table: this.#table, key: this.#prefix + key, value: null }
  }

  /** The next jobs of this round; none at its end, after which a new round begins. */
  async next(rowsMax: number): Promise<Job[]> {
    const range = { after: this.#prefix + this.#after, before: this.#prefix + CODE_TOP, rowsMax }
    const rows = this.mayHaveWork ? await this.#table.scan(range) : []
    if (rows.length === 0) {
      this.mayHaveWork &&= this.#after !== ''
      this.#after = ''
    }
    return rows.map(({ key, value }) => ({ key: key.slice(this.#prefix.length), value }))
  }

  passed(key: string): void {
    this.#after = key
  }
}
