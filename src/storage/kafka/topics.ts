import { createTopicsV7 } from '@platformatic/kafka'
import { groupBy } from '../../model/group-by.ts'
import { MillraceError } from '../../model/problem.ts'
import type { Retention } from '../../model/stream.ts'
import { type Broker, despiteErrors, type KafkaClient, type Topic } from './client.ts'
import { errorId, KafkaError, refused } from './errors.ts'
import { PATIENCE_MS, retrying } from './retry.ts'
import type { Route, Routes } from './routes.ts'
import { topicConfigs } from './topic-configs.ts'

export interface TopicRules {
  /** Undefined keeps everything. */
  readonly retentionOf: (stream: string) => Retention | undefined
  /** The largest payload that new topics must take. */
  readonly messageBytesMax: number
}

/** How long writers go without noticing added partitions. */
const FRESH_MS = 5000
const CREATE_TIMEOUT_MS = 10_000

export function leaderOf({ name, leaders }: Topic, partition: number): Broker {
  const leader = leaders[partition]
  if (leader) return leader
  throw new KafkaError('LEADER_NOT_AVAILABLE', true, {
    code: 'kafka-error',
    cause: `partition ${partition} of the topic "${name}" has no leader`,
    fix: 'Start the brokers that hold it.',
  })
}

/** Finds the streams' topics, and makes those that are missing. All maps are by stream. */
export class Topics {
  readonly routes: Routes
  readonly #rules: TopicRules
  readonly #known = new Map<string, { readonly topic: Topic; readonly atMs: number }>()

  constructor(routes: Routes, rules: TopicRules) {
    this.routes = routes
    this.#rules = rules
  }

  /** Those that exist now. It asks once. */
  async find(streams: readonly string[]): Promise<Map<string, Topic>> {
    const found = new Map<string, Topic>()
    await Promise.all(
      [...this.#byClient(streams)].map(async ([client, routes]) => {
        const topics = await client.metadata(routes.map(({ topic }) => topic))
        for (const { stream, topic: name } of routes) {
          const topic = topics.get(name)
          if (topic) {
            found.set(stream, topic)
            this.#known.set(stream, { topic, atMs: performance.now() })
          } else this.#known.delete(stream)
        }
      }),
    )
    return found
  }

  /** All of them, made if need be. Throws and names the missing ones if they may not be made. */
  async ensure(streams: readonly string[]): Promise<Map<string, Topic>> {
    const found = await retrying(PATIENCE_MS, () => this.find(streams))
    const missing = streams.filter((stream) => !found.has(stream))
    if (missing.length === 0) return found
    if (!this.routes.settings.createTopics) throw this.#missingError(missing)
    await Promise.all(
      [...this.#byClient(missing)].map(([client, routes]) =>
        retrying(CREATE_TIMEOUT_MS, () => this.#create(client, routes)),
      ),
    )
    // Brokers hear of a new topic a moment after the controller has made it.
    return retrying(CREATE_TIMEOUT_MS, async () => {
      const made = await this.find(streams)
      const unseen = streams.find((stream) => !made.has(stream))
      if (unseen === undefined) return made
      const cause = `the topic "${this.routes.of(unseen).topic}" was made, but the brokers do not list it`
      throw new KafkaError('UNKNOWN_TOPIC_OR_PARTITION', true, { code: 'kafka-error', cause })
    })
  }

  /** As `ensure`, without asking where a recent answer is at hand. */
  async recent(streams: readonly string[]): Promise<Map<string, Topic>> {
    const topics = new Map<string, Topic>()
    for (const stream of streams) {
      const known = this.#known.get(stream)
      if (!known || performance.now() - known.atMs > FRESH_MS) return this.ensure(streams)
      topics.set(stream, known.topic)
    }
    return topics
  }

  #byClient(streams: readonly string[]): Map<KafkaClient, Route[]> {
    const routes = [...new Set(streams)].map((stream) => this.routes.of(stream))
    return groupBy(routes, ({ client }) => client)
  }

  async #create(client: KafkaClient, routes: readonly Route[]): Promise<void> {
    const { partitions, replicas, topics: listed } = this.routes.settings
    const { retentionOf, messageBytesMax } = this.#rules
    const candidates = [...routes, ...Object.keys(listed).map((stream) => this.routes.of(stream))]
    const requests = [...new Set(routes.map(({ topic }) => topic))].map((name) => {
      const sharers = candidates.filter((route) => route.topic === name && route.client === client)
      const retentions = sharers.map(({ stream }) => retentionOf(stream))
      const configs = Object.entries(topicConfigs(retentions, messageBytesMax))
      return {
        name,
        numPartitions: partitions,
        replicationFactor: replicas ?? -1,
        assignments: [],
        configs: configs.map(([name, value]) => ({ name, value })),
      }
    })
    const controller = await client.controller()
    const { topics } = await despiteErrors(
      client.send(controller, createTopicsV7.api, requests, CREATE_TIMEOUT_MS, false),
    )
    for (const { name, errorCode, errorMessage } of topics) {
      if (errorCode === 0 || errorId(errorCode) === 'TOPIC_ALREADY_EXISTS') continue
      throw refused(errorCode, `make the topic "${name}"`, errorMessage)
    }
  }

  #missingError(streams: readonly string[]): MillraceError {
    const problems = [...new Set(streams)].map((stream) => {
      const { topic, client } = this.routes.of(stream)
      return {
        code: 'missing-topic',
        cause: `the topic "${topic}", for the stream "${stream}", does not exist on ${client.settings.brokers.join(', ')}`,
        fix: 'Create the topic, or correct its name. With these settings Millrace creates no topics.',
      }
    })
    return new MillraceError('failed', ...problems)
  }
}
