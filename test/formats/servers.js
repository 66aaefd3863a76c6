// A cluster's state, taken from the tests' Kafka and MongoDB and put back there.

import { randomBytes } from 'node:crypto'
import { existsSync, readFileSync } from 'node:fs'
import { deflateRawSync, inflateRawSync } from 'node:zlib'
import { Admin, Consumer, Producer } from '@platformatic/kafka'
import { BSON, MongoClient } from 'mongodb'
import { sendOnce } from '../support/send-once.js'

const SAVED = new URL('../../.services/env.json', import.meta.url)

function address(name) {
  const value = process.env[name] ?? (existsSync(SAVED) && JSON.parse(readFileSync(SAVED, 'utf8'))[name])
  if (!value) throw new Error(`${name} is not set. Run \`npm run services up\`.`)
  return value
}

export function uniqueName() {
  return `test${randomBytes(6).toString('hex')}`
}

/** A new database, and the topics of one prefix. A store's positions and fingerprints hold the topics' names. */
export class Servers {
  #kafka = { clientId: 'test', bootstrapBrokers: address('KAFKA_BROKERS').split(',') }
  #admin = new Admin(this.#kafka)
  #client = new MongoClient(address('MONGODB_URL'))
  database = this.#client.db(uniqueName())

  constructor(topicPrefix) {
    this.topicPrefix = topicPrefix
  }

  /** The variables of the project file. */
  get env() {
    const [KAFKA_BROKERS, MONGODB_URL] = [address('KAFKA_BROKERS'), address('MONGODB_URL')]
    return {
      KAFKA_BROKERS,
      MONGODB_URL,
      TOPIC_PREFIX: this.topicPrefix,
      DATABASE: this.database.databaseName,
    }
  }

  /** Each collection with its indexes and documents, in extended JSON. */
  async dumpDatabase() {
    const collections = []
    for (const { name } of await this.database.listCollections().toArray()) {
      const collection = this.database.collection(name)
      const documents = await collection.find({}, { promoteValues: false }).toArray()
      collections.push({ name, indexes: await collection.indexes(), documents })
    }
    collections.sort((a, b) => a.name.localeCompare(b.name))
    return BSON.EJSON.stringify(collections, { relaxed: false })
  }

  /** `rewrite` changes the text of each row's body. */
  async restoreDatabase(dump, rewrite = (text) => text) {
    for (const { name, indexes, documents } of BSON.EJSON.parse(dump, { relaxed: false })) {
      for (const row of documents) {
        if (row._z) row._z = deflateRawSync(rewrite(inflateRawSync(row._z.buffer).toString()))
        else if (typeof row._v === 'string') row._v = rewrite(row._v)
      }
      await this.database.command({ createIndexes: name, indexes })
      if (documents.length > 0) await this.database.collection(name).insertMany(documents)
    }
  }

  /** Each topic's name, its id, and the offsets at which its partitions end. */
  async describeTopics() {
    const names = await this.#topicNames()
    const consumer = new Consumer({ ...this.#kafka, groupId: uniqueName() })
    try {
      const { topics } = await consumer.metadata({ topics: names })
      const ends = await consumer.listOffsets({ topics: names })
      return names.map((name) => ({ name, id: topics.get(name).id, ends: ends.get(name).map(Number) }))
    } finally {
      await consumer.close()
    }
  }

  /**
   * Makes topics that end where these did, and gives their new ids. The messages are no JSON,
   * so a stage that has lost its position puts them in the replay queue.
   */
  async remakeTopics(topics) {
    await this.#removeTopics()
    const ids = []
    const producer = new Producer({ ...this.#kafka, retries: 20, retryDelay: 200 })
    try {
      for (const { name: topic, ends } of topics) {
        const [made] = await this.#admin.createTopics({
          topics: [topic],
          partitions: ends.length,
          replicas: 1,
        })
        ids.push(made.id)
        const filler = { topic, key: Buffer.from('read'), value: Buffer.from('before') }
        const messages = ends.flatMap((end, partition) => Array(end).fill({ ...filler, partition }))
        await sendOnce(producer, messages)
      }
    } finally {
      await producer.close()
    }
    return ids
  }

  async close() {
    await Promise.all([this.#removeTopics(), this.database.dropDatabase()]).finally(() =>
      Promise.all([this.#admin.close(), this.#client.close()]),
    )
  }

  async #topicNames() {
    return (await this.#admin.listTopics()).filter((name) => name.startsWith(this.topicPrefix)).sort()
  }

  async #removeTopics() {
    const topics = await this.#topicNames()
    if (topics.length > 0) await this.#admin.deleteTopics({ topics })
  }
}
