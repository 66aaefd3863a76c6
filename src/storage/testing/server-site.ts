import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { systemClock as clock } from '../../model/clock.ts'
import { silentLogger as logger } from '../../model/logger.ts'
import { openKafkaCluster } from '../kafka/groups/kafka-cluster.ts'
import { openKafkaLog } from '../kafka/kafka-log.ts'
import type { KafkaSettings } from '../kafka/settings.ts'
import { removeTopics, testKafkaSettings } from '../kafka/testing/settings.ts'
import { openMongoStore } from '../mongodb/mongo-store.ts'
import { removeDatabase, testMongoSettings } from '../mongodb/testing/database.ts'
import { embeddedHalf } from '../paired/embedded-half.ts'
import type { Halves } from '../paired/paired-storage.ts'
import { openSqliteStorage } from '../sqlite/sqlite-storage.ts'

/** The stores that go with Kafka. */
export const STORES = ['embedded', 'mongodb'] as const
export type StoreType = (typeof STORES)[number]

export interface SiteOptions {
  readonly partitions?: number
  readonly messageBytesMax?: number
}

/** Topics and a store of their own, on the tests' servers. */
export class ServerSite {
  readonly kafka: KafkaSettings
  readonly mongodb = testMongoSettings()
  readonly type: StoreType
  readonly #messageBytesMax: number
  readonly #folder = mkdtempSync(join(tmpdir(), 'millrace-'))

  constructor(type: StoreType, { partitions = 2, messageBytesMax = 2 ** 25 }: SiteOptions = {}) {
    this.type = type
    this.kafka = testKafkaSettings({ partitions })
    this.#messageBytesMax = messageBytesMax
  }

  /** Opens the site once more, as another process would. `partitions` is for the topics that it makes. */
  async halves(partitions = this.kafka.partitions): Promise<Halves> {
    const rules = { clock, retentionOf: () => undefined, messageBytesMax: this.#messageBytesMax }
    const log = await openKafkaLog({ ...this.kafka, partitions }, rules)
    if (this.type === 'embedded')
      return { log, store: embeddedHalf(await openSqliteStorage(this.#folder, clock)) }
    const cluster = openKafkaCluster(this.kafka, {
      clock,
      logger,
      partitions: (name) => log.partitions(name),
    })
    return { log, store: await openMongoStore(this.mongodb, logger), cluster }
  }

  async remove(): Promise<void> {
    rmSync(this.#folder, { recursive: true })
    await Promise.all([removeTopics(this.kafka), this.type === 'mongodb' && removeDatabase(this.mongodb)])
  }
}
