import { Admin } from '@platformatic/kafka'
import { onTestFinished } from 'vitest'
import type { KafkaSettings } from '../../src/storage/kafka/settings.ts'
import { removeTopics, testKafkaSettings } from '../../src/storage/kafka/testing/settings.ts'
import type { MongoSettings } from '../../src/storage/mongodb/settings.ts'
import { removeDatabase } from '../../src/storage/mongodb/testing/database.ts'
import { services, uniqueName } from '../../src/storage/testing/services.ts'

const TOPIC_RESOURCE = 2
const SET = 0

/** A topic prefix and a database for one test. Make it before the `Workspace`, whose processes must end first. */
export class ServerProject {
  readonly kafka: KafkaSettings
  readonly mongodb: MongoSettings & { readonly database: string }

  /** On a test's own servers nothing is removed, as their data ends with them. */
  constructor(ownServers?: Record<string, string>) {
    const { KAFKA_BROKERS = '', MONGODB_URL = '' } = ownServers ?? services()
    this.kafka = testKafkaSettings({ brokers: KAFKA_BROKERS.split(',') })
    this.mongodb = { type: 'mongodb', url: MONGODB_URL, database: uniqueName() }
    if (ownServers) return
    onTestFinished(
      async () => void (await Promise.all([removeTopics(this.kafka), removeDatabase(this.mongodb)])),
    )
  }

  /** The `log` and `store` of a project file. */
  yaml(log: object = {}, store: object = this.mongodb): string {
    const { type, brokers, topicPrefix } = this.kafka
    const settings = { type, brokers, topicPrefix, partitions: 2, ...log }
    return `\nlog: ${JSON.stringify(settings)}\nstore: ${JSON.stringify(store)}\n`
  }

  topicOf(stream: string): string {
    return this.kafka.topicPrefix + stream
  }

  /** The streams that have a topic. */
  async streams(): Promise<string[]> {
    const { topicPrefix } = this.kafka
    const topics = await this.#administer((admin) => admin.listTopics())
    return topics
      .flatMap((name) => (name.startsWith(topicPrefix) ? name.slice(topicPrefix.length) : []))
      .sort()
  }

  /** Takes each stream's number of partitions. */
  makeTopics(partitionCounts: Record<string, number>, config: Record<string, string> = {}): Promise<void> {
    const configs = Object.entries(config).map(([name, value]) => ({ name, value }))
    return this.#administer(async (admin) => {
      for (const [stream, partitions] of Object.entries(partitionCounts))
        await admin.createTopics({ topics: [this.topicOf(stream)], partitions, replicas: 1, configs })
    })
  }

  configureTopic(stream: string, name: string, value: string): Promise<void> {
    const configs = [{ name, value, configOperation: SET } as const]
    const resource = { resourceType: TOPIC_RESOURCE, resourceName: this.topicOf(stream), configs } as const
    return this.#administer((admin) => admin.incrementalAlterConfigs({ resources: [resource] }))
  }

  async #administer<Result>(work: (admin: Admin) => Promise<Result>): Promise<Result> {
    const admin = new Admin({ clientId: 'test', bootstrapBrokers: [...this.kafka.brokers] })
    try {
      return await work(admin)
    } finally {
      await admin.close()
    }
  }
}
