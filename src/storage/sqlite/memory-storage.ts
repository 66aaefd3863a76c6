import type { Clock } from '../../model/clock.ts'
import type { Commit, Lease, Owner, Storage } from '../storage.ts'
import { Committer } from './committer.ts'
import { Database, SMALL_PAGE_CACHE_BYTES } from './database.ts'
import { prepareSchema, STORAGE_FORMAT } from './schema.ts'
import { soleOwnerOf } from './sole-owner.ts'
import { SqliteLog } from './sqlite-log.ts'
import { SqliteStore } from './sqlite-store.ts'
import { Watchers } from './watchers.ts'

/** The embedded log and store without a file, for `millrace test`. All is gone once it is closed. */
export async function openMemoryStorage(clock: Clock): Promise<Storage> {
  const database = Database.open(':memory:', SMALL_PAGE_CACHE_BYTES)
  await prepareSchema(database, STORAGE_FORMAT)
  return new MemoryStorage(database, clock)
}

/** A test may look at a message long after its retention has ended. */
class KeepingLog extends SqliteLog {
  override async trim(): Promise<boolean> {
    return false
  }
}

class MemoryStorage implements Storage {
  readonly log: SqliteLog
  readonly store: SqliteStore
  readonly #database: Database
  readonly #watchers: Watchers
  readonly #committer: Committer
  readonly #leases = new Map<string, Lease>()
  #closing: Promise<void> | undefined

  constructor(database: Database, clock: Clock) {
    this.#database = database
    this.log = new KeepingLog(database, (listener) => this.watch(listener))
    this.store = new SqliteStore(database, this.log)
    this.#watchers = new Watchers(database)
    this.#committer = new Committer(database, this.log, clock, async () => this.#watchers.notify())
  }

  async commit(commit: Commit): Promise<void> {
    if (this.#closing) throw new Error('The storage is closed')
    return this.#committer.commit(commit)
  }

  async claim(): Promise<Owner> {
    return soleOwnerOf(this)
  }

  async flush(): Promise<void> {}

  watch(listener: () => void): () => void {
    return this.#watchers.add(listener)
  }

  async tryLease(name: string): Promise<Lease | undefined> {
    if (this.#leases.has(name)) return undefined
    const lease: Lease = {
      release: () => {
        if (this.#leases.get(name) === lease) this.#leases.delete(name)
      },
    }
    this.#leases.set(name, lease)
    return lease
  }

  async isLeased(name: string): Promise<boolean> {
    return this.#leases.has(name)
  }

  close(): Promise<void> {
    this.#watchers.close()
    this.#closing ??= this.#committer.close().finally(() => this.#database.close())
    return this.#closing
  }
}
