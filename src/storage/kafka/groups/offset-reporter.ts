import { offsetCommitV8 } from '@platformatic/kafka'
import type { Clock } from '../../../model/clock.ts'
import type { Logger } from '../../../model/logger.ts'
import { messageOf } from '../../../model/problem.ts'
import { isKafkaError } from '../errors.ts'
import type { PartitionOffset } from '../position.ts'
import type { Group } from './group.ts'
import { type Identity, OUTSIDER } from './seat.ts'
import { backOffMs } from './waiting.ts'

const RETRY_MS_MAX = 10_000
/** What a group answers to one who is not its member. */
const NOT_A_MEMBER = ['UNKNOWN_MEMBER_ID', 'ILLEGAL_GENERATION', 'GROUP_ID_NOT_FOUND']

export interface ReporterSettings {
  readonly group: Group
  /** Who commits, where the worker is a member of a group of this name. */
  readonly member: Identity | undefined
  readonly owns: (partition: number) => boolean
  /** Is stored beside each offset. */
  readonly signature?: string | undefined
  readonly intervalMs: number
  readonly clock: Clock
  readonly logger: Logger
}

/** Commits the newest offsets to one group, at most once an interval. It never throws. */
export class OffsetReporter {
  readonly #settings: ReporterSettings
  readonly #pending = new Map<string, PartitionOffset>()
  #flushed: Promise<void> = Promise.resolve()
  #cancelTimer: (() => void) | undefined
  #failures = 0
  #warning: string | undefined
  #closed = false

  constructor(settings: ReporterSettings) {
    this.#settings = settings
  }

  add(offset: PartitionOffset): void {
    this.#pending.set(`${offset.topic} ${offset.partition}`, offset)
    this.#schedule()
  }

  /** Drops the offsets of partitions that have moved, which would set their new owner's back. */
  prune(): void {
    for (const [key, { partition }] of this.#pending) {
      if (!this.#settings.owns(partition)) this.#pending.delete(key)
    }
  }

  /** Tries once, now. Commits take turns, so that an older one never lands last. */
  flush(): Promise<void> {
    this.#flushed = this.#flushed.then(() => this.#commitPending())
    return this.#flushed
  }

  close(): void {
    this.#closed = true
    this.#cancelTimer?.()
  }

  #schedule(): void {
    if (this.#cancelTimer || this.#closed || this.#pending.size === 0) return
    const { clock, intervalMs } = this.#settings
    const retryMs = this.#failures === 0 ? 0 : backOffMs(100, this.#failures, RETRY_MS_MAX)
    this.#cancelTimer = clock.after(Math.max(intervalMs, retryMs), async () => {
      await this.flush()
      this.#cancelTimer = undefined
      this.#schedule()
    })
  }

  async #commitPending(): Promise<void> {
    const sent = [...this.#pending]
    if (sent.length === 0 || this.#closed) return
    try {
      await this.#commit(sent.map(([, offset]) => offset))
      for (const [key, offset] of sent) if (this.#pending.get(key) === offset) this.#pending.delete(key)
      this.#failures = 0
      this.#warning = undefined
    } catch (error) {
      this.#failures++
      this.#warn(error)
    }
  }

  async #commit(offsets: readonly PartitionOffset[]): Promise<void> {
    const { group, member, signature = '' } = this.#settings
    const topics = [...new Set(offsets.map(({ topic }) => topic))].map((name) => ({
      name,
      partitions: offsets
        .filter(({ topic }) => topic === name)
        .map(({ partition, offset }) => ({
          partitionIndex: partition,
          committedOffset: BigInt(offset),
          committedLeaderEpoch: -1,
          committedMetadata: signature,
        })),
    }))
    const commitAs = ({ generation, memberId }: Identity): Promise<unknown> =>
      group.send(offsetCommitV8.api, group.name, generation, memberId, null, topics)

    await commitAs(member ?? OUTSIDER).catch((error: unknown) => {
      // The group may be a namesake on another cluster. Only one without members takes an outsider's offsets.
      if (member && isKafkaError(error, ...NOT_A_MEMBER)) return commitAs(OUTSIDER)
      throw error
    })
  }

  /** Once for each reason in a row, and not for what passes by itself. */
  #warn(error: unknown): void {
    const { group, member, logger } = this.#settings
    const inUse = isKafkaError(error, ...NOT_A_MEMBER)
    const passing = isKafkaError(error) && (error.retriable || error.id === 'REBALANCE_IN_PROGRESS')
    if (this.#closed || passing || (inUse && member)) return
    const reason = inUse ? 'another program, such as Farm Data, is reading in it' : messageOf(error)
    if (reason === this.#warning) return
    this.#warning = reason
    logger.warn(
      { group: group.name },
      `The consumer group "${group.name}" does not show Millrace's progress: ${reason}`,
    )
  }
}
