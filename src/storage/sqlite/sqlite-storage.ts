import { mkdir } from 'node:fs/promises'
import { dirname, resolve } from 'node:path'
import type { Clock } from '../../model/clock.ts'
import { MillraceError, messageOf } from '../../model/problem.ts'
import type { Commit, Lease, Owner, Storage } from '../storage.ts'
import { Checkpointer } from './checkpointer.ts'
import { Committer } from './committer.ts'
import { Database, LARGE_PAGE_CACHE_BYTES } from './database.ts'
import { Leases } from './lease.ts'
import { prepareSchema } from './schema.ts'
import { SqliteLog } from './sqlite-log.ts'
import { SqliteStore } from './sqlite-store.ts'
import { WalSync } from './wal-sync.ts'

/** How often to look for other processes' commits, while somebody watches. */
const POLL_MS = 20

/** Opens the embedded log and store: one SQLite file in `folder`, which is made if it is missing. */
export async function openSqliteStorage(
  folder: string,
  clock: Clock,
  pageCacheBytes = LARGE_PAGE_CACHE_BYTES,
): Promise<Storage> {
  let database: Database | undefined
  try {
    await mkdir(folder, { recursive: true })
    database = Database.open(resolve(folder, 'millrace.db'), pageCacheBytes)
    await prepareSchema(database)
    return new SqliteStorage(database, await WalSync.open(database), clock)
  } catch (error) {
    database?.close()
    if (error instanceof MillraceError) throw error
    throw new MillraceError('failed', {
      code: 'unusable-data',
      place: folder,
      cause: `the data cannot be opened: ${messageOf(error)}.`,
      fix: 'Check that this is a folder that you may write to, on a local disk with room, or choose another with --data.',
    })
  }
}

class SqliteStorage implements Storage {
  readonly log: SqliteLog
  readonly store: SqliteStore
  readonly #leases: Leases
  readonly #database: Database
  readonly #walSync: WalSync
  readonly #checkpointer: Checkpointer
  readonly #committer: Committer
  readonly #listeners = new Set<{ readonly listener: () => void }>()
  #poll: NodeJS.Timeout | undefined
  #closing: Promise<void> | undefined

  constructor(database: Database, walSync: WalSync, clock: Clock) {
    this.#leases = new Leases(dirname(database.path))
    this.#database = database
    this.#walSync = walSync
    this.log = new SqliteLog(database, (listener) => this.watch(listener))
    this.store = new SqliteStore(database, this.log)
    const walPages = (): number => database.first<number[]>('PRAGMA wal_checkpoint(NOOP)')?.[1] ?? 0
    this.#checkpointer = new Checkpointer(database.path, walPages)
    this.#committer = new Committer(database, this.log, clock, () => {
      this.#notify()
      return this.#checkpointer.afterCommit()
    })
  }

  async commit(commit: Commit): Promise<void> {
    if (this.#closing) throw new Error('The storage is closed')
    return this.#committer.commit(commit)
  }

  /** Nobody needs fencing: a lease gives the embedded data one worker, and ends only with it. */
  async claim(): Promise<Owner> {
    return {
      atomic: true,
      recover: async () => [],
      commit: (commit) => this.commit(commit).then(() => []),
      note: (writes) => this.commit({ writes, messages: [] }),
      release: async () => {},
    }
  }

  async flush(): Promise<void> {
    return this.#closing ?? this.#walSync.flush()
  }

  watch(listener: () => void): () => void {
    const entry = { listener }
    this.#listeners.add(entry)
    if (!this.#closing) this.#poll ??= this.#startPolling()
    return () => {
      this.#listeners.delete(entry)
      if (this.#listeners.size > 0) return
      clearInterval(this.#poll)
      this.#poll = undefined
    }
  }

  async tryLease(name: string): Promise<Lease | undefined> {
    return this.#leases.tryTake(name)
  }

  async isLeased(name: string): Promise<boolean> {
    return this.#leases.isHeld(name)
  }

  close(): Promise<void> {
    this.#closing ??= this.#close()
    return this.#closing
  }

  async #close(): Promise<void> {
    clearInterval(this.#poll)
    try {
      await this.#committer.drained()
      await this.#checkpointer.close()
      await this.#walSync.close()
    } finally {
      this.#database.close()
      this.#leases.releaseAll()
    }
  }

  #startPolling(): NodeJS.Timeout {
    let seen = this.#database.foreignVersion()
    return setInterval(() => {
      const version = this.#database.foreignVersion()
      if (version !== seen) this.#notify()
      seen = version
    }, POLL_MS)
  }

  #notify(): void {
    // Each on its own, so that one that throws stops neither the others nor the commits.
    for (const { listener } of this.#listeners) queueMicrotask(listener)
  }
}
