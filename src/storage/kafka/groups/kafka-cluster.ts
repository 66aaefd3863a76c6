import type { Clock } from '../../../model/clock.ts'
import type { Logger } from '../../../model/logger.ts'
import type { Problem } from '../../../model/problem.ts'
import type { Application, Cluster, Job, Membership } from '../../cluster.ts'
import { closedError } from '../errors.ts'
import { Routes } from '../routes.ts'
import type { KafkaSettings } from '../settings.ts'
import { agree, type Edition } from './assignment.ts'
import type { Subscription } from './consumer-protocol.ts'
import { type Group, groupOf } from './group.ts'
import { Member } from './member.ts'
import { findWorking } from './working.ts'

export interface ClusterNeeds {
  readonly clock: Clock
  readonly logger: Logger
  readonly partitions: (stream: string) => Promise<number>
}

/** Hands out each job's shards through a consumer group. It connects on first use. */
export function openKafkaCluster(
  settings: KafkaSettings,
  needs: ClusterNeeds,
): Cluster & { close(): Promise<void> } {
  return new KafkaCluster(settings, needs)
}

class KafkaCluster implements Cluster {
  readonly #routes: Routes
  readonly #needs: ClusterNeeds
  readonly #members = new Set<Member>()
  readonly #editions = new Map<string, Edition>()
  #closed = false

  constructor(settings: KafkaSettings, needs: ClusterNeeds) {
    this.#routes = new Routes(settings)
    this.#needs = needs
  }

  partitions(stream: string): Promise<number> {
    return this.#needs.partitions(stream)
  }

  join(application: Application): Membership {
    if (this.#closed) throw closedError()
    const group = groupOf(this.#routes, application)
    let topics: Subscription['topics'] | undefined
    const member: Member = new Member({
      application,
      startedMs: this.#editionOf(application).startedMs,
      group,
      routes: this.#routes,
      // Once, so that no later rebalance waits for it.
      topics: async () => (topics ??= await this.#topicsOf(application, group)),
      clock: this.#needs.clock,
      logger: this.#needs.logger,
      onLeft: () => this.#members.delete(member),
    })
    this.#members.add(member)
    return member
  }

  working(job: Job): Promise<string | Problem | undefined> {
    const { sessionTimeout } = this.#routes.settings
    return findWorking(groupOf(this.#routes, job), job.name, sessionTimeout, this.#needs.clock)
  }

  /** Leaves every group. */
  async close(): Promise<void> {
    this.#closed = true
    await Promise.all([...this.#members].map((member) => member.leave()))
    this.#routes.close()
  }

  /** A worker that joins again unchanged keeps its age, or an outdated one would take the job back. */
  #editionOf({ name, fingerprint, shardCount }: Application): Edition {
    const fresh = { fingerprint, shardCount, startedMs: this.#needs.clock.nowMs() }
    const earlier = this.#editions.get(name)
    const edition = earlier && agree(earlier, fresh) ? earlier : fresh
    this.#editions.set(name, edition)
    return edition
  }

  /** What Kafka's tools show beside a member. They cannot show a topic of another cluster. */
  #topicsOf({ reads, exchange }: Job, group: Group): Promise<Subscription['topics']> {
    const { brokers } = group.client.settings
    const routes = [...new Set([reads, exchange ?? []].flat())]
      .map((stream) => this.#routes.of(stream))
      .filter(({ client }) => client.settings.brokers.some((broker) => brokers.includes(broker)))
    return Promise.all(
      routes.map(async ({ stream, topic }) => ({ name: topic, partitions: await this.partitions(stream) })),
    )
  }
}
