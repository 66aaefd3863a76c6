import { createTopicsV7, deleteGroupsV2, deleteTopicsV6, offsetFetchV8 } from '@platformatic/kafka'
import { expect, onTestFinished } from 'vitest'
import { type Clock, systemClock } from '../../../../model/clock.ts'
import { silentLogger } from '../../../../model/logger.ts'
import type { Application, Cluster, Membership } from '../../../cluster.ts'
import type { Position } from '../../../log.ts'
import { services, uniqueName } from '../../../testing/services.ts'
import { KafkaClient, retrying } from '../../client.ts'
import { positionOf } from '../../position.ts'
import { kafkaSettings } from '../../settings.ts'
import { Group } from '../group.ts'
import { openKafkaCluster } from '../kafka-cluster.ts'

export const JOB = { name: 'view', reads: ['in'] }
export const ALL = [0, 1, 2, 3]

export interface Worker {
  readonly cluster: Cluster & { close(): Promise<void> }
  readonly member: Membership
  /** Every assignment so far. */
  readonly history: (readonly number[])[]
  readonly shards: readonly number[] | undefined
  readonly warnings: string[]
}

interface Options {
  readonly settings?: Record<string, unknown>
  readonly application?: Partial<Application>
  readonly clock?: Clock
}

/** One test's topics and groups on the shared broker, which go when the test ends. */
export class Site {
  readonly prefix = `${uniqueName()}.`
  readonly brokers = services().KAFKA_BROKERS as string
  readonly #client = new KafkaClient(kafkaSettings.parse({ type: 'kafka', brokers: this.brokers.split(',') }))
  readonly #workers: Worker[] = []
  #hasTopic = false

  constructor() {
    onTestFinished(() => this.#clean())
  }

  /** A worker with connections of its own. Its session outlasts any test, unless the settings differ. */
  start({ settings, application, clock = systemClock }: Options = {}): Worker {
    const history: (readonly number[])[] = []
    const warnings: string[] = []
    const cluster = openKafkaCluster(
      kafkaSettings.parse({
        type: 'kafka',
        brokers: this.brokers.split(','),
        topicPrefix: this.prefix,
        sessionTimeout: '5m',
        ...settings,
      }),
      {
        clock,
        logger: { ...silentLogger, warn: (_, text) => warnings.push(text) },
        partitions: async () => ALL.length,
      },
    )
    const member = cluster.join({
      ...JOB,
      shardCount: ALL.length,
      fingerprint: 'a',
      onAssigned: (shards) => history.push(shards),
      ...application,
    })
    const worker = {
      cluster,
      member,
      history,
      warnings,
      get shards() {
        return history.at(-1)
      },
    }
    this.#workers.push(worker)
    return worker
  }

  /** As `start`, and waits for the first assignment. */
  async joined(options?: Options): Promise<Worker> {
    const worker = this.start(options)
    await expect.poll(() => worker.shards).toBeDefined()
    return worker
  }

  group(name = JOB.name): Group {
    return new Group(this.#client, this.prefix + name)
  }

  /** Makes the topic of the stream `in`. */
  async createTopic(): Promise<void> {
    const name = `${this.prefix}in`
    const topic = { name, numPartitions: ALL.length, replicationFactor: -1, assignments: [], configs: [] }
    await this.#client.send(await this.#client.controller(), createTopicsV7.api, [topic], 10_000, false)
    this.#hasTopic = true
    await expect.poll(async () => (await this.#client.metadata([name])).size).toBe(1)
  }

  position(offsets: Record<number, number>): Position {
    return positionOf([{ stream: 'in', topic: `${this.prefix}in`, id: 'id', offsets }])
  }

  /** A group's committed offsets, by partition. */
  async offsets(name?: string): Promise<Record<number, number>> {
    const group = this.group(name)
    const request = [{ groupId: group.name, memberEpoch: -1, topics: null }]
    const { groups } = await retrying(10_000, () => group.send(offsetFetchV8.api, request, false))
    const partitions = groups.flatMap(({ topics }) => topics).flatMap(({ partitions }) => partitions)
    return Object.fromEntries(partitions.map((each) => [each.partitionIndex, Number(each.committedOffset)]))
  }

  async #clean(): Promise<void> {
    await Promise.all(this.#workers.map(({ cluster }) => cluster.close()))
    for (const group of [this.group(), this.group('named')]) {
      // Not every test makes both.
      await group.send(deleteGroupsV2.api, [group.name]).catch(() => {})
    }
    if (this.#hasTopic) {
      const topics = [{ name: `${this.prefix}in` }]
      await this.#client.send(await this.#client.controller(), deleteTopicsV6.api, topics, 10_000)
    }
    this.#client.close()
  }
}
