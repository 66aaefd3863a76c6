import { despiteStalls } from '../../connections/mongodb/stalled.ts'
import type { Logger } from '../../model/logger.ts'
import type { Change, Fence, StoreHalf } from '../halves.ts'
import type { Lease } from '../storage.ts'
import type { Store } from '../store.ts'
import { Catalog, refuseNewerTables } from './catalog.ts'
import { ensureIndexes } from './collections.ts'
import { Connection } from './connection.ts'
import { PARTS_INDEX, partsName } from './layout.ts'
import { Leases } from './leases.ts'
import type { MongoSettings } from './settings.ts'
import type { Statement } from './statements.ts'
import { Writer } from './writer.ts'

export interface MongoStoreHalf extends StoreHalf {
  /** How many commands it has sent so far. */
  roundTrips(): number
}

export async function openMongoStore(settings: MongoSettings, logger: Logger): Promise<MongoStoreHalf> {
  return storeOn(await Connection.open(settings), logger)
}

/** The store takes the connection over, and closes it. */
export async function storeOn(connection: Connection, logger: Logger): Promise<MongoStoreHalf> {
  try {
    await refuseNewerTables(connection)
    await ensureIndexes(connection, { name: partsName(connection.prefix) }, [PARTS_INDEX])
  } catch (error) {
    await connection.close()
    throw connection.explain(error)
  }
  return new MongoStore(connection, logger)
}

class MongoStore implements MongoStoreHalf {
  readonly store: Store
  readonly #connection: Connection
  readonly #writer: Writer
  readonly #leases: Leases
  readonly #underWay = new Set<Promise<void>>()
  #closing: Promise<void> | undefined

  constructor(connection: Connection, logger: Logger) {
    this.store = new Catalog(connection)
    this.#connection = connection
    this.#writer = new Writer(connection, logger)
    this.#leases = new Leases(connection, logger)
  }

  write(change: Change): Promise<void> {
    return this.#write(change)
  }

  /**
   * Each fenced transaction writes the name's document first, so the server puts it wholly before or after
   * a claim. After one, its filter matches nothing, and its upsert meets the document's `_id`.
   */
  async claim(name: string): Promise<Fence> {
    const connection = this.#connection
    const collection = { name: `${connection.prefix}fences` }
    const raise = { findAndModify: collection.name, query: { _id: name }, update: { $inc: { epoch: 1 } } }
    const { value } = await connection.explaining(() =>
      despiteStalls(connection, () => connection.change({ ...raise, upsert: true, new: true })),
    )
    const fence: Statement = {
      kind: 'update',
      collection,
      filter: { _id: name, epoch: value.epoch },
      update: { $inc: { writes: 1 } },
      upsert: true,
      bytes: 256 + Buffer.byteLength(name),
    }
    return { write: (change) => this.#write(change, fence), release: async () => {} }
  }

  /** Reads see only what a majority has in its journals. */
  async flush(): Promise<void> {}

  tryLease(name: string): Promise<Lease | undefined> {
    return this.#connection.explaining(() => this.#leases.take(name))
  }

  isLeased(name: string): Promise<boolean> {
    return this.#connection.explaining(() => this.#leases.isHeld(name))
  }

  roundTrips(): number {
    return this.#connection.roundTrips
  }

  close(): Promise<void> {
    this.#closing ??= Promise.allSettled(this.#underWay)
      .then(() => this.#leases.releaseAll())
      .then(() => this.#connection.close())
    return this.#closing
  }

  async #write(change: Change, fence?: Statement): Promise<void> {
    if (this.#closing) throw new Error('The store is closed')
    const written = this.#writer.write(change, fence)
    this.#underWay.add(written)
    await written.finally(() => this.#underWay.delete(written))
  }
}
