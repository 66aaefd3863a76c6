import { Consumer, Producer, stringDeserializers, stringSerializers } from '@platformatic/kafka'
import { sendOnce } from '../send-once.js'
import type { ServerProject } from '../server-project.ts'

/** An outside program, which knows only Kafka. */
export class Adaptor {
  readonly #servers: ServerProject
  readonly #reach: { clientId: string; bootstrapBrokers: string[] }

  constructor(servers: ServerProject) {
    this.#servers = servers
    this.#reach = { clientId: 'adaptor', bootstrapBrokers: [...servers.kafka.brokers] }
  }

  /** A text is written as it is, and null is a tombstone. */
  async write(values: Record<string, readonly (object | string | null)[]>, key?: string): Promise<void> {
    const messages = Object.entries(values).flatMap(([stream, own]) =>
      own.map((value) => ({
        topic: this.#servers.topicOf(stream),
        key,
        value: value === null ? undefined : typeof value === 'string' ? value : JSON.stringify(value),
      })),
    )
    const producer = new Producer({ ...this.#reach, serializers: stringSerializers })
    await sendOnce(producer, messages).finally(() => producer.close())
  }

  /** Waits for so many of the emails that are an adaptor's to send. */
  async takeEmails(count: number): Promise<Record<string, string>[]> {
    const topic = this.#servers.topicOf('OUTGOING_EMAIL')
    const options = { groupId: topic, maxWaitTime: 100, deserializers: stringDeserializers }
    const consumer = new Consumer({ ...this.#reach, ...options })
    const emails = new Map<string, Record<string, string>>()
    try {
      for await (const { value } of await consumer.consume({
        topics: [topic],
        mode: 'earliest',
        autocommit: false,
      })) {
        const { external, sourceInstanceId, audiences } = JSON.parse(value)
        if (external) for (const each of audiences) emails.set(each.sendId, { ...each, sourceInstanceId })
        if (emails.size >= count) break
      }
      return [...emails.values()]
    } finally {
      await consumer.close(true)
    }
  }
}
