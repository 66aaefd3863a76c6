import { mkdir } from 'node:fs/promises'
import { resolve } from 'node:path'
import { setImmediate } from 'node:timers/promises'
import { Checkpointer } from '../../storage/sqlite/checkpointer.ts'
import { Database, unusableData } from '../../storage/sqlite/database.ts'
import { NOT_FOR_OTHERS } from '../../storage/sqlite/modes.ts'
import { prepareSchema } from '../../storage/sqlite/schema.ts'
import { WalSync } from '../../storage/sqlite/wal-sync.ts'
import { Watchers } from '../../storage/sqlite/watchers.ts'
import { TABLES_FILE } from './name.ts'
import { TABLES_FORMAT } from './schema.ts'

const PAGE_CACHE_BYTES = 16 * 2 ** 20
/** Half of SQLite's default, as a commit writes whole pages, and each device's record dirties two of its own in the indexes. */
const PAGE_BYTES = 2048

interface Waiting {
  readonly work: () => unknown
  resolve(result: unknown): void
  reject(error: unknown): void
}

/** The SQLite file of the tables and the broker. Several processes may have it open. */
export class TableFile {
  /** For reading anywhere, and for writing within `write`. */
  readonly database: Database
  /** Tells this file from one that is made in its place. */
  readonly id: string
  readonly #walSync: WalSync
  readonly #checkpointer: Checkpointer
  readonly #watchers: Watchers
  readonly #doubters: (() => void)[] = []
  readonly #finishers: (() => void)[] = []
  #queue: Waiting[] = []
  #foreignVersion = 0
  #draining: Promise<void> | undefined
  #closing: Promise<void> | undefined

  private constructor(database: Database, walSync: WalSync) {
    this.database = database
    this.id = database.value('SELECT id FROM _file') as string
    this.#walSync = walSync
    // A checkpoint that waited for a query to end would hold up the writers meanwhile.
    this.#checkpointer = new Checkpointer(database, { waitsForReaders: false })
    this.#watchers = new Watchers(database)
  }

  static async open(folder: string): Promise<TableFile> {
    let database: Database | undefined
    try {
      await mkdir(folder, { recursive: true, mode: NOT_FOR_OTHERS.folder })
      database = Database.open(resolve(folder, TABLES_FILE), PAGE_CACHE_BYTES)
      // Only a new file heeds this.
      database.exec(`PRAGMA page_size = ${PAGE_BYTES}`)
      await prepareSchema(database, TABLES_FORMAT)
      return new TableFile(database, await WalSync.open(database))
    } catch (error) {
      database?.close()
      throw unusableData(error, folder)
    }
  }

  /**
   * Does all of `work` or none, after that of earlier calls, and resolves once it would survive a power cut. Calls that
   * wait together share a transaction and a sync. If one of them throws, the others are rolled back and run again.
   */
  write<Result>(work: () => Result): Promise<Result> {
    if (this.#closing) return Promise.reject(new Error('The tables are closed'))
    return new Promise((resolve, reject) => {
      this.#queue.push({ work, resolve, reject })
      this.#draining ??= this.#drain()
    })
  }

  /** Reads from one snapshot. */
  read<Result>(work: () => Result): Result {
    return this.database.isInTransaction ? work() : this.database.read(work)
  }

  /** Like `read`, for what is to leave the process. */
  async readDurably<Result>(work: () => Result): Promise<Result> {
    const result = this.read(work)
    await this.flush()
    return result
  }

  /** Resolves once all that a read could have seen would survive a power cut. Await it before that leaves the process. */
  flush(): Promise<void> {
    return this.#closing ?? this.#walSync.flush()
  }

  /** Calls `listener` after commits, also those of other processes. Returns a function that ends this. */
  watch(listener: () => void): () => void {
    return this.#watchers.add(listener)
  }

  /** Calls `forget` after a rollback, and as a transaction begins if another process has written since the last. */
  onDoubt(forget: () => void): void {
    this.#doubters.push(forget)
  }

  /** Calls `finish` at the end of each transaction, within it. */
  beforeCommit(finish: () => void): void {
    this.#finishers.push(finish)
  }

  close(): Promise<void> {
    this.#closing ??= this.#close()
    return this.#closing
  }

  async #close(): Promise<void> {
    this.#watchers.close()
    try {
      await this.#draining
      await this.#checkpointer.close()
      await this.#walSync.close()
    } finally {
      this.database.close()
    }
  }

  async #drain(): Promise<void> {
    while (this.#queue.length > 0) {
      await setImmediate()
      const group = this.#queue
      this.#queue = []
      await this.#commit(group)
    }
    this.#draining = undefined
  }

  async #commit(group: readonly Waiting[]): Promise<void> {
    let results: unknown[]
    try {
      results = await this.database.write(() => this.#apply(group))
    } catch (error) {
      for (const forget of this.#doubters) forget()
      if (group.length === 1) group[0]?.reject(error)
      else for (const waiting of group) await this.#commit([waiting])
      return
    }
    try {
      await this.#walSync.flush()
      for (const [at, { resolve }] of group.entries()) resolve(results[at])
    } catch (error) {
      for (const { reject } of group) reject(error)
    }
    this.#watchers.notify()
    // Housekeeping that fails is tried again after the next commit, which reports a broken disk itself.
    await this.#checkpointer.afterCommit().catch(() => {})
  }

  #apply(group: readonly Waiting[]): unknown[] {
    const foreignVersion = this.database.foreignVersion()
    if (foreignVersion !== this.#foreignVersion) for (const forget of this.#doubters) forget()
    this.#foreignVersion = foreignVersion
    const results = group.map(({ work }) => work())
    for (const finish of this.#finishers) finish()
    return results
  }
}
