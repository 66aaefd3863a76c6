import { KafkaClient } from './client.ts'
import { type Compression, type ConnectionSettings, type KafkaSettings, topicName } from './settings.ts'
import type { Placement } from './successor/settings.ts'

/** Where a stream's messages are. */
export interface Route {
  readonly stream: string
  readonly topic: string
  readonly client: KafkaClient
  readonly compression: Compression
  /** The consumer group that the settings name for it, if any. */
  readonly group: string | undefined
  /** Set where the topic is written as librdkafka would write it. */
  readonly placement: Placement | undefined
}

/** Finds each stream's topic. Topics with the same connection settings share a client. */
export class Routes {
  readonly settings: KafkaSettings
  /** For the topics that have no connection of their own. */
  readonly main: KafkaClient
  readonly #clients = new Map<string, KafkaClient>()
  readonly #routes = new Map<string, Route>()

  constructor(settings: KafkaSettings) {
    this.settings = settings
    this.main = this.#clientFor(settings, 'log')
    // All clients are made now, so that `close` reaches them.
    for (const stream of Object.keys(settings.topics)) this.of(stream)
  }

  of(stream: string): Route {
    const known = this.#routes.get(stream)
    if (known) return known
    const { topics, compression, succession } = this.settings
    const own = Object.hasOwn(topics, stream) ? topics[stream] : undefined
    const route = {
      stream,
      topic: topicName(this.settings, stream),
      client: own?.connection
        ? this.#clientFor(own.connection, `log.topics.${stream}.connection`)
        : this.main,
      compression: own?.compression ?? compression,
      group: own?.group,
      placement: succession?.placements.get(stream),
    }
    this.#routes.set(stream, route)
    return route
  }

  close(): void {
    for (const client of this.#clients.values()) client.close()
  }

  #clientFor({ brokers, tls, sasl, clientId }: ConnectionSettings, place: string): KafkaClient {
    const connection = { brokers, tls, sasl, clientId }
    const key = JSON.stringify(connection)
    const client = this.#clients.get(key) ?? new KafkaClient(connection, place)
    this.#clients.set(key, client)
    return client
  }
}
