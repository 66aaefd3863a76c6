import type { Problem } from '../model/problem.ts'
import type { Position } from './log.ts'

/** A stage or task, as its workers' group knows it. */
export interface Job {
  readonly name: string
  readonly reads: readonly string[]
  /** The stream by which its shards hand work to each other. Its settings name the group. */
  readonly exchange?: string | undefined
}

export interface Application extends Job {
  readonly shardCount: number
  /** Where members differ in this, only those that agree with the one that started last get shards. */
  readonly fingerprint: string
  /** Is given all the shards that are now this member's, whenever they change. */
  readonly onAssigned: (shards: readonly number[]) => void
}

/** A place in a group, which rejoins by itself after any outage. Ownership is advice: `Storage.claim` enforces it. */
export interface Membership {
  /** Why the member is not in its group, while it is not. */
  readonly failure: string | undefined
  /** Asks the group now whether the shard is this member's, waiting out a rebalance. False if it cannot tell. */
  confirm(shard: number): Promise<boolean>
  /** Shows how far a shard has read to the tools that watch the group. Nothing reads it back. */
  report(position: Position): void
  leave(): Promise<void>
}

/** Spreads shards over the workers that are alive. */
export interface Cluster {
  /** How many shards a stream could feed. */
  partitions(stream: string): Promise<number>
  /** Returns at once, and joins in the background. */
  join(application: Application): Membership
  /**
   * The fingerprint that the job's workers go by, or undefined if it has none. A dead one counts until its
   * session ends. A problem if another program has their place.
   */
  working(job: Job): Promise<string | Problem | undefined>
  /** Only where the workers share no store: whether this one's holds the job's position. */
  isCurrent?(name: string): boolean
}
