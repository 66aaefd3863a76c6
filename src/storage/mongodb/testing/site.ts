import { type Db, MongoClient } from 'mongodb'
import { onTestFinished } from 'vitest'
import { type Logger, silentLogger } from '../../../model/logger.ts'
import { Connection } from '../connection.ts'
import { type MongoStoreHalf, storeOn } from '../mongo-store.ts'
import type { MongoSettings } from '../settings.ts'
import { testMongoSettings } from './database.ts'

export interface OpenOptions extends Partial<MongoSettings> {
  readonly logger?: Logger
  /** False sends the commands that a server before MongoDB 8 gets. */
  readonly bulkWrite?: boolean
}

export interface MongoSite {
  readonly settings: MongoSettings
  /** The database as another program sees it. */
  readonly outside: Db
  /** Opens the store once more, as another process would. */
  open(options?: OpenOptions): Promise<MongoStoreHalf>
}

/** A new database, which is closed and removed when the test ends. */
export function newMongoSite(settings = testMongoSettings()): MongoSite {
  const client = new MongoClient(settings.url)
  const outside = client.db(settings.database)
  const opened: MongoStoreHalf[] = []
  onTestFinished(async () => {
    await Promise.all(opened.map((half) => half.close()))
    await outside.dropDatabase()
    await client.close()
  })
  return {
    settings,
    outside,
    async open({ logger = silentLogger, bulkWrite = true, ...other } = {}) {
      const connection = await Connection.open({ ...settings, ...other })
      connection.hasBulkWrite &&= bulkWrite
      const half = await storeOn(connection, logger)
      opened.push(half)
      return half
    },
  }
}
