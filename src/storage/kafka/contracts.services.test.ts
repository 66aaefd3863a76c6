import { afterAll } from 'vitest'
import { embeddedHalf } from '../paired/embedded-half.ts'
import { PairedStorage } from '../paired/paired-storage.ts'
import { openSqliteStorage } from '../sqlite/sqlite-storage.ts'
import { logContract } from '../testing/log-contract.ts'
import type { OpenStorage } from '../testing/site.ts'
import { openKafkaLog } from './kafka-log.ts'
import { removeTopics, testKafkaSettings } from './testing/settings.ts'

const settings = testKafkaSettings({ partitions: 3 })
const folders: string[] = []

const open: OpenStorage = async (folder, clock) => {
  if (!folders.includes(folder)) folders.push(folder)
  const topicPrefix = `${settings.topicPrefix}${folders.indexOf(folder)}.`
  const log = await openKafkaLog(
    { ...settings, topicPrefix },
    { clock, retentionOf: () => undefined, messageBytesMax: 2 ** 24 },
  )
  return new PairedStorage({ log, store: embeddedHalf(await openSqliteStorage(folder, clock)) })
}

afterAll(() => removeTopics(settings))

logContract('kafka', open, { trims: false, histories: 8 })
