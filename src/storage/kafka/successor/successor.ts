import type { Clock } from '../../../model/clock.ts'
import type { Logger } from '../../../model/logger.ts'
import type { Problem } from '../../../model/problem.ts'
import type { Application, Cluster, Job, Membership } from '../../cluster.ts'
import type { StoreHalf } from '../../halves.ts'
import type { Position } from '../../log.ts'
import type { Lease } from '../../storage.ts'
import { Group } from '../groups/group.ts'
import { Member } from '../groups/member.ts'
import { findWorking } from '../groups/working.ts'
import type { KafkaLog } from '../kafka-log.ts'
import { Routes } from '../routes.ts'
import { type KafkaSettings, topicName } from '../settings.ts'
import { groupPosition } from './group-position.ts'
import type { Succession } from './settings.ts'

/** Held while the group gives this replica the work. */
const ACTIVE_LEASE = 'active'

export interface SuccessorParts {
  readonly log: KafkaLog
  readonly store: StoreHalf
  readonly settings: KafkaSettings
  readonly succession: Succession
  /** Goes with each offset that this store commits. */
  readonly signature: string
  /** What to throw if the stage cannot go on until somebody acts. */
  readonly Halt: new (
    problem: Problem,
  ) => Error
  readonly clock: Clock
  readonly logger: Logger
}

/**
 * One stage, whose replicas share no store but only a consumer group. One of them has all the work, and the others
 * stand by. Whoever is given the work goes on from the group's offsets, unless its own store committed them.
 */
export class Successor implements Cluster {
  readonly #job: string
  readonly #parts: SuccessorParts
  readonly #routes: Routes
  readonly #group: Group
  #member: Member | undefined
  #active: Lease | undefined
  /** `current` once the store holds the position from which the present assignment began. */
  #state: 'behind' | 'opening' | 'current' = 'behind'
  #inherited: Position | undefined

  constructor(parts: SuccessorParts) {
    this.#parts = parts
    this.#routes = new Routes(parts.settings)
    const { client, group, topic } = this.#routes.of(parts.succession.input)
    this.#group = new Group(client, group ?? topic)
    this.#job = jobName(parts.settings, parts.succession)
  }

  async partitions(): Promise<number> {
    return 1
  }

  join(application: Application): Membership {
    const { log, succession, signature, clock, logger } = this.#parts
    const { topic } = this.#routes.of(succession.input)
    const onAssigned = (shards: readonly number[]): void => {
      this.#standBy()
      application.onAssigned(shards)
    }
    const member = new Member({
      application: { ...application, name: this.#job, onAssigned },
      startedMs: clock.nowMs(),
      group: this.#group,
      routes: this.#routes,
      topics: async () => [{ name: topic, partitions: await log.partitions(succession.input) }],
      signature,
      clock,
      logger,
      onLeft: () => this.#standBy(),
    })
    this.#member = member
    return {
      get failure() {
        return member.failure
      },
      confirm: (shard) => member.confirm(shard),
      report: (position) => this.#report(member, position),
      leave: () => member.leave(),
    }
  }

  /** Never undefined: a command that stood in would write what the group knows nothing of. */
  async working({ name }: Job): Promise<string | Problem> {
    const { store, settings, clock } = this.#parts
    const isActive = await store.isLeased(ACTIVE_LEASE)
    const fingerprint =
      isActive && (await findWorking(this.#group, this.#job, settings.sessionTimeout, clock))
    const cause = `no \`millrace run\` on this data is at work on "${name}", so it may be behind.`
    return fingerprint || { code: 'not-running', cause }
  }

  isCurrent(): boolean {
    return this.#state === 'current'
  }

  /** Settles whether the group's position takes the place of the store's. Called once earlier publishers are fenced. */
  async resume(repay: () => Promise<unknown>): Promise<void> {
    if (this.#state === 'current') return void (await repay())
    const { log, store, succession, signature, Halt } = this.#parts
    this.#active ??= await store.tryLease(ACTIVE_LEASE)
    this.#inherited = await groupPosition(log.log, this.#group, succession, signature)
    this.#state = 'opening'
    try {
      if (this.#inherited === undefined) await repay()
    } catch (error) {
      if (!(error instanceof Halt)) throw error
      // The topic still refuses the last batch, so that is made anew, by a script that may have been mended.
      this.#inherited = await groupPosition(log.log, this.#group, succession)
    }
  }

  /** What goes before the stored position, until that has been replaced with it. */
  get inherited(): Position | undefined {
    return this.#state === 'opening' ? this.#inherited : undefined
  }

  async close(): Promise<void> {
    await this.#member?.leave()
    this.#routes.close()
  }

  #report(member: Member, position: Position): void {
    if (this.#state === 'behind') return
    member.report(position)
    // Until the offsets are signed, a crash would send this replica back to them.
    if (this.#state === 'opening') void member.flush()
    this.#state = 'current'
  }

  #standBy(): void {
    this.#state = 'behind'
    void this.#active?.release()
    this.#active = undefined
  }
}

/** Names the work among all on the brokers. Consumers of one group may read different topics. */
export function jobName(settings: KafkaSettings, { input }: Succession): string {
  return `${settings.topics[input]?.group}.${topicName(settings, input)}`
}
