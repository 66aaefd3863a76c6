import type { Message } from '../model/message.ts'
import type { Cluster } from './cluster.ts'
import type { Log } from './log.ts'
import type { Relink, Store, Write } from './store.ts'

export interface Commit {
  /** Applied in order. */
  readonly writes: readonly Write[]
  /** Applied after the writes, by a store that other programs can read. */
  readonly relinks?: readonly Relink[] | undefined
  readonly messages: readonly Message[]
}

export interface Lease {
  release(): Promise<void> | void
}

/** A message that a broker will not take, however often it is asked. */
export interface Refusal {
  readonly message: Message
  /** The cause and the fix. */
  readonly reason: string
}

/** A broker took all messages of a commit but these. The commit's writes were not applied. */
export class MessagesRefused extends Error {
  readonly refusals: readonly Refusal[]

  constructor(refusals: readonly Refusal[]) {
    super(refusals[0]?.reason)
    this.refusals = refusals
  }
}

/** Somebody else has claimed the shard, and what was attempted has had no effect. */
export class Fenced extends Error {
  constructor(options?: ErrorOptions) {
    super('another worker has taken over', options)
  }
}

/** The sole right to commit for one shard of a stage or task. Its calls never overlap. */
export interface Owner {
  /** Whether messages are in the log with their commit. If not, they follow it, and may repeat after a crash. */
  readonly atomic: boolean
  /** Sends the messages that the shard's last commit may still owe. It comes before any commit. */
  recover(): Promise<readonly Refusal[]>
  /**
   * Resolves once the messages are in the log, but for those that it returns. Until the next commit,
   * `recover` would send them all again. If it throws, the commit may or may not have been applied.
   */
  commit(commit: Commit): Promise<readonly Refusal[]>
  /** Writes without giving up what `recover` would send. */
  note(writes: readonly Write[]): Promise<void>
  release(): Promise<void>
}

/** A log and a store that commit together. Several processes may have the same storage open. */
export interface Storage {
  readonly log: Log
  readonly store: Store
  /** Present if several workers may share the work. */
  readonly cluster?: Cluster | undefined
  /**
   * Applies all of a commit or none of it, in the order of the calls. Once this resolves, reads see the
   * commit and it survives a crash of the process. It survives a power cut only after `flush`.
   * On Kafka the messages go first, so a commit that fails may leave some of them.
   */
  commit(commit: Commit): Promise<void>
  /**
   * Lets it begin work on a list of messages that may be committed later, and that only grows until then.
   * Nothing is stored.
   */
  foresee?(messages: readonly Message[]): void
  /** Only where `commit` may leave some of its messages: appends all or none. With `MessagesRefused`, it was none. */
  appendWhole?(messages: readonly Message[]): Promise<void>
  /** Makes the topics that are missing, or throws and names them if it may not. Absent where streams need no making. */
  prepare?(streams: readonly string[]): Promise<void>
  /** Takes over a shard. From now on its earlier owners fail with `Fenced`, where there can be any. */
  claim(name: string, shard: number): Promise<Owner>
  /**
   * Resolves once everything that a read could have seen so far would survive a power cut.
   * Await it before anything leaves the process. Concurrent calls share one sync.
   */
  flush(): Promise<void>
  /** Calls `listener` after commits, also those of other processes, and perhaps at other times. Returns a function that ends this. */
  watch(listener: () => void): () => void
  /** Takes a named lease, unless somebody holds it. It ends with its holder, however that ends. */
  tryLease(name: string): Promise<Lease | undefined>
  /** Whether anybody holds a lease. Asking gets in nobody's way. */
  isLeased(name: string): Promise<boolean>
  /** Completes the commits under way, and ends this storage's watches and leases. */
  close(): Promise<void>
}
