import { mkdir } from 'node:fs/promises'
import { dirname, resolve } from 'node:path'
import type { Clock } from '../../model/clock.ts'
import type { Message } from '../../model/message.ts'
import type { Commit, Lease, Owner, Storage } from '../storage.ts'
import { Checkpointer } from './checkpointer.ts'
import { Committer } from './committer.ts'
import { enterFolder, STORAGE_FILE } from './data-folder.ts'
import { Database, LARGE_PAGE_CACHE_BYTES, unusableData } from './database.ts'
import { Leases } from './lease.ts'
import { NOT_FOR_OTHERS } from './modes.ts'
import { prepareSchema, STORAGE_FORMAT } from './schema.ts'
import { soleOwnerOf } from './sole-owner.ts'
import { SqliteLog } from './sqlite-log.ts'
import { SqliteStore } from './sqlite-store.ts'
import { WalSync } from './wal-sync.ts'
import { Watchers } from './watchers.ts'

/** Opens the embedded log and store: one SQLite file in `folder`, which is made if it is missing. */
export async function openSqliteStorage(
  folder: string,
  clock: Clock,
  pageCacheBytes = LARGE_PAGE_CACHE_BYTES,
  enter: (folder: string) => Lease = enterFolder,
): Promise<Storage & { readonly store: SqliteStore }> {
  let database: Database | undefined
  let presence: Lease | undefined
  try {
    await mkdir(folder, { recursive: true, mode: NOT_FOR_OTHERS.folder })
    presence = enter(folder)
    database = Database.open(resolve(folder, STORAGE_FILE), pageCacheBytes)
    await prepareSchema(database, STORAGE_FORMAT)
    return new SqliteStorage(database, await WalSync.open(database), presence, clock)
  } catch (error) {
    database?.close()
    presence?.release()
    throw unusableData(error, folder)
  }
}

class SqliteStorage implements Storage {
  readonly log: SqliteLog
  readonly store: SqliteStore
  readonly #leases: Leases
  readonly #presence: Lease
  readonly #database: Database
  readonly #walSync: WalSync
  readonly #checkpointer: Checkpointer
  readonly #committer: Committer
  readonly #watchers: Watchers
  #closing: Promise<void> | undefined

  constructor(database: Database, walSync: WalSync, presence: Lease, clock: Clock) {
    this.#presence = presence
    this.#leases = new Leases(dirname(database.path))
    this.#database = database
    this.#walSync = walSync
    this.log = new SqliteLog(database, (listener) => this.watch(listener))
    this.store = new SqliteStore(database, this.log)
    this.#watchers = new Watchers(database)
    this.#checkpointer = new Checkpointer(database, { waitsForReaders: true })
    this.#committer = new Committer(database, this.log, clock, () => {
      this.#watchers.notify()
      return this.#checkpointer.afterCommit()
    })
  }

  async commit(commit: Commit): Promise<void> {
    if (this.#closing) throw new Error('The storage is closed')
    return this.#committer.commit(commit)
  }

  foresee(messages: readonly Message[]): void {
    this.#committer.foresee(messages)
  }

  async claim(): Promise<Owner> {
    return soleOwnerOf(this)
  }

  async flush(): Promise<void> {
    return this.#closing ?? this.#walSync.flush()
  }

  watch(listener: () => void): () => void {
    return this.#watchers.add(listener)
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
    this.#watchers.close()
    try {
      await this.#committer.close()
      await this.#checkpointer.close()
      await this.#walSync.close()
    } finally {
      this.#database.close()
      this.#leases.releaseAll()
      this.#presence.release()
    }
  }
}
