import { join } from 'node:path'
import { type Clock, systemClock } from '../model/clock.ts'
import type { Logger } from '../model/logger.ts'
import type { Retention } from '../model/stream.ts'
import { Halted } from '../runtime/stage.ts'
import type { StoreHalf } from '../storage/halves.ts'
import type { KafkaSettings } from '../storage/kafka/settings.ts'
import { embeddedHalf } from '../storage/paired/embedded-half.ts'
import { PairedStorage } from '../storage/paired/paired-storage.ts'
import { LARGE_PAGE_CACHE_BYTES, SMALL_PAGE_CACHE_BYTES } from '../storage/sqlite/database.ts'
import { openSqliteStorage } from '../storage/sqlite/sqlite-storage.ts'
import type { Storage } from '../storage/storage.ts'
import type { Blueprint } from './blueprint.ts'
import { KAFKA_FOLDER } from './files.ts'
import { refuseNewerTables } from './newer-tables.ts'
import { checkPrefix } from './prefix-binding.ts'

/** An update is of no use once it is read, but none may be dropped before that, however long a pause lasts. */
const EXCHANGE_RETENTION: Retention = { keepMs: 60 * 60 * 1000, compact: true }

/** Opens the log and the store that the settings name. A driver is loaded only if they need it. */
export async function openStorage(
  blueprint: Blueprint,
  dataFolder: string,
  logger: Logger,
  clock: Clock = systemClock,
): Promise<Storage> {
  const { settings, catalog, plans } = blueprint
  refuseNewerTables(dataFolder)
  if (settings.log.type === 'embedded') return openEmbedded(blueprint, dataFolder, clock)
  const exchanges = [...plans.values()].flatMap(({ stages }) =>
    stages.flatMap(({ exchange }) => exchange?.stream ?? []),
  )
  const [{ openKafkaLog }, store] = await Promise.all([
    import('../storage/kafka/kafka-log.ts'),
    openStore(blueprint, dataFolder, logger, clock),
  ])
  try {
    const { messageSize, documentSize } = settings.limits
    const bind = await checkPrefix(store, settings.log.topicPrefix, settings)
    const kafka = await openKafkaLog(settings.log, {
      clock,
      retentionOf: (stream) =>
        catalog.get(stream).retention ?? (exchanges.includes(stream) ? EXCHANGE_RETENTION : undefined),
      // A forwarded update holds the document twice.
      messageBytesMax: Math.max(messageSize, 2 * documentSize),
    })
    const log = { ...kafka, prepare: (streams: readonly string[]) => kafka.prepare(streams).then(bind) }
    const { succession } = settings.log as KafkaSettings
    if (succession) {
      const { successorHalves } = await import('../storage/kafka/successor/open.ts')
      const parts = { log, store, settings: settings.log, succession, Halt: Halted, clock, logger }
      return new PairedStorage(await successorHalves(parts))
    }
    if (settings.store.type === 'embedded') return new PairedStorage({ log, store })
    const { openKafkaCluster } = await import('../storage/kafka/groups/kafka-cluster.ts')
    const cluster = openKafkaCluster(settings.log, {
      clock,
      logger,
      partitions: (stream) => log.partitions(stream),
    })
    return new PairedStorage({ log, store, cluster })
  } catch (error) {
    await store.close()
    throw error
  }
}

function openEmbedded({ plans }: Blueprint, folder: string, clock: Clock): Promise<Storage> {
  const keepsRecords = [...plans.values()].some((plan) => plan.keepsRecords)
  return openSqliteStorage(folder, clock, keepsRecords ? LARGE_PAGE_CACHE_BYTES : SMALL_PAGE_CACHE_BYTES)
}

async function openStore(
  blueprint: Blueprint,
  dataFolder: string,
  logger: Logger,
  clock: Clock,
): Promise<StoreHalf> {
  const { settings } = blueprint
  if (settings.store.type === 'embedded')
    return embeddedHalf(await openEmbedded(blueprint, join(dataFolder, KAFKA_FOLDER), clock))
  const { openMongoStore } = await import('../storage/mongodb/mongo-store.ts')
  return openMongoStore(settings.store, logger)
}
