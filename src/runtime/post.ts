import { type Position, type Shard, WHOLE } from '../storage/log.ts'

/** The shard that a runner has been given. */
export interface Post {
  readonly shard: Shard
  /** Asks whoever gave it whether it still is this runner's. */
  confirm(): Promise<boolean>
  /** Is told how far the shard has read. */
  report(position: Position): void
}

/** Without a cluster, a lease gives one process all the work. */
export const SOLE_POST: Post = { shard: WHOLE, confirm: async () => true, report: () => {} }
