import type { Clock } from '../../model/clock.ts'
import type { Limits } from '../../model/limits.ts'
import type { TableFile } from '../file/table-file.ts'
import { Pool } from './pool.ts'
import type { Result } from './protocol.ts'
import { bind, type Parameters, soleQuery } from './statement.ts'

export interface Query {
  readonly sql: string
  readonly parameters?: Parameters | undefined
  readonly skip?: number | undefined
  /** The limits may allow fewer. */
  readonly rowsMax?: number | undefined
}

/** Users' SQL. It runs in other processes, so that nothing here waits for it. */
export class Queries {
  readonly #file: TableFile
  readonly #rowsMax: number
  readonly #pool: Pool

  constructor(file: TableFile, limits: Limits, clock: Clock) {
    const { path } = file.database
    const setup = { path, memoryBytesMax: limits.sqlMemory, resultBytesMax: limits.sqlResultSize }
    this.#file = file
    this.#rowsMax = limits.sqlRows
    this.#pool = new Pool(setup, limits.sqlTime, clock)
  }

  /** Reads one snapshot, and resolves once that is durable. Throws a `MillraceError`, or the signal's reason. */
  async run(query: Query, signal?: AbortSignal): Promise<Result> {
    const { sql, parameters = new Map(), skip = 0, rowsMax = this.#rowsMax } = query
    const order = { ...bind(soleQuery(sql), parameters), skip, rowsMax: Math.min(rowsMax, this.#rowsMax) }
    const result = await this.#pool.run(order, signal)
    await this.#file.flush()
    return result
  }

  close(): Promise<void> {
    return this.#pool.close()
  }
}
