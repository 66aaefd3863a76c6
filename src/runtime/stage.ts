import type { Clock } from '../model/clock.ts'
import type { Logger } from '../model/logger.ts'
import type { LoggedMessage, Message } from '../model/message.ts'
import { MillraceError, type Problem } from '../model/problem.ts'
import type { Batch, Log, Position, Shard } from '../storage/log.ts'
import type { Refusal, Storage } from '../storage/storage.ts'
import type { Relink, Store, Write } from '../storage/store.ts'
import type { Group } from './groups.ts'
import type { Ledger, Progress } from './ledger.ts'
import type { RebuildProgress } from './rebuild.ts'
import type { QueueEntry, Rejection, ReplayQueue, TurnedAway } from './replay-queue.ts'

/** What one turn of a stage or task hands back. The runtime commits all of it, or none. */
export class Effects {
  readonly writes: Write[] = []
  readonly relinks: Relink[] = []
  readonly messages: Message[] = []
  readonly rejections: Rejection[] = []
  /** The subjects of earlier rejections that no longer hold. */
  readonly resolved: string[] = []
  /** Only from a task. */
  readonly turnedAway: TurnedAway[] = []
  /** Only from a replay: the ids of the entries that it leaves for its next turn. */
  readonly postponed: string[] = []
  readonly counts = new Map<string, number>()
  readonly #storage: Pick<Storage, 'foresee'>

  constructor(storage: Pick<Storage, 'foresee'> = {}) {
    this.#storage = storage
  }

  get isEmpty(): boolean {
    const { writes, relinks, messages, rejections, resolved, turnedAway, counts } = this
    return (
      counts.size === 0 && [writes, relinks, messages, rejections, resolved, turnedAway].every(isEmptyList)
    )
  }

  /** Queues a record that was on its way into a stream. It is listed and replayed as one that `send` rejected. */
  turnAway(stream: string, rejection: Rejection): void {
    this.turnedAway.push({ stream, rejection, at: this.messages.length })
  }

  /** Lets the storage prepare the messages so far while the turn goes on. From now on they may only be added to. */
  passAhead(): void {
    this.#storage.foresee?.(this.messages)
  }

  /** Adds to one of the counts that `status` shows. */
  count(name: string, amount = 1): void {
    this.counts.set(name, (this.counts.get(name) ?? 0) + amount)
  }
}

function isEmptyList(list: readonly unknown[]): boolean {
  return list.length === 0
}

/** A stage cannot go on until somebody acts. It is retried like any failure, but `run --until-idle` does not wait. */
export class Halted extends MillraceError {
  constructor(...problems: Problem[]) {
    super('failed', ...problems)
  }
}

/** A stage that has not caught up, and will not until somebody acts. */
export interface Behind extends Problem {
  readonly stage: string
}

/** What the runtime hands to a stage or task. Neither writes anything but through `Effects`. */
export interface Surroundings {
  readonly store: Store
  readonly clock: Clock
  readonly logger: Logger
}

/** What the owner of a shard is handed. */
interface OwnerSurroundings extends Surroundings {
  readonly log: Log
  /**
   * Comes before anything leaves the process: makes all commits durable, and with them these writes.
   * Writing throws if another worker has taken over the shard.
   */
  secure(writes?: readonly Write[]): Promise<void>
  /** Aborts when the shard is to be given up. The turn in progress is still committed. */
  readonly stopping: AbortSignal
}

export interface StageSurroundings extends OwnerSurroundings {
  /** The part of the stage's streams that this worker is given. Without a cluster, it is all of them. */
  readonly shard: Shard
  /** How far the shard had come before this opening. */
  readonly stored: Progress
  /** Once this resolves, the other shards owe no messages, and commit nothing until they have opened again. */
  evictOthers(): Promise<void>
  readonly ledger: Pick<Ledger, 'progress' | 'isPaused'>
  readonly queue: Pick<ReplayQueue, 'get'>
  /** What `take` would be given for a message that was read from `log`. `refuse` hears why it would be queued. */
  admit(message: LoggedMessage, refuse?: (group: Group, reason: string) => void): readonly LoggedMessage[]
  /** A command works the stage for a while, because no `run` does. */
  readonly isStandIn: boolean
  /** Ends a rest. */
  wake(): void
  /** Waits for these stages and their feeders, and gives those that stay behind. A turn must not wait for its own. */
  catchUp(names: readonly string[]): Promise<readonly Behind[]>
}

/**
 * When a worker wants its next `step`: before any more input, in turns with the input,
 * or only when no input is waiting.
 */
export type Urgency = 'first' | 'alternate' | 'last'

/** A bounded piece of work that somebody has asked for. */
export type Errand = (effects: Effects) => Promise<void>

/**
 * A stage at work. Its calls never overlap, and each sees the effects of the one before. After a call or
 * a commit fails, the runtime opens a new worker, so a worker may keep in memory what it has written.
 */
export interface StageWorker {
  /** Handles the first messages of a batch, and says how many: at least one, unless its pending work now comes first. */
  take(batch: Batch, effects: Effects): Promise<number>
  /** Undefined when all output for the messages taken has been handed back. */
  pending(): Urgency | undefined
  /** Why it owes output that it cannot make until more input comes. Nothing is pending meanwhile. */
  awaits?(): Problem | undefined
  /** Does a bounded piece of the pending work. */
  step(effects: Effects): Promise<void>
  /** Tries entries of the replay queue again. One that still fails goes back into `effects.rejections`. */
  replay(entries: readonly QueueEntry[], effects: Effects): Promise<void>
  /** Is told of its messages that a broker would not take, in the turn after their commit. It adds no messages. */
  refused(refusals: readonly Refusal[], effects: Effects): Promise<void>
  /** Whether its pending work may include some that other shards have left to it. */
  building?(): boolean
  /** What `status` should point out. */
  warnings(): readonly Problem[]
  /** Errands take turns with the input. Unlike pending work, they hold up nobody who waits for the input. */
  errand?(): Promise<Errand | undefined>
  /** While it has no errand, how soon it may have one without new input. */
  restMs?(): number
  /** Is asked before each turn, and again before each batch. True has it finished, and opened anew. */
  isOutdated?(): Promise<boolean>
  /** Its last turn, unless it fails: hands back what came of the work that it has under way. */
  readonly finish?: ((effects: Effects) => Promise<void>) | undefined
  /** Ends its connections. */
  close?(): Promise<void>
}

export interface OpenedStage {
  readonly worker: StageWorker
  /** Only where `reads` may change at any time: the streams that this worker is to be given. */
  readonly reads?: readonly string[]
  /** The streams whose stored read position still holds. The others are read from their start. */
  readonly resumes: readonly string[]
  /** Where to begin instead, in the streams that it covers. */
  readonly from?: Position | undefined
}

/** A stream by which the shards of a stage hand work to each other. Its batches come through `take`. */
export interface Exchange {
  readonly stream: string
  /** How long messages are gathered before they are taken. */
  readonly windowMs: number
  /** The most times that the work for one message passes through it. */
  readonly hops: number
  /** Its messages name their shard, so the stage has as many shards as it has partitions. */
  readonly isAddressed?: boolean
}

/** Messages are gathered until the window has passed since the first, or there are this many. */
export interface Gathering {
  readonly windowMs: number
  readonly messagesMax: number
}

/** Which later messages of its key make a queued one out of date. `previous` is the key's last before `later`. */
export type Superseding =
  'none' | ((later: LoggedMessage, queued: LoggedMessage, previous: LoggedMessage) => boolean)

interface Placed {
  /** Only if it works on one machine's own data: whether this worker of a cluster has that. */
  belongsHere?(surroundings: Surroundings): Promise<boolean>
}

/** Work that does not wait for input: `paced` if all of it waits for a rate limit. */
export type Busy = 'working' | 'paced' | undefined

/** One of the things, such as journeys, that a stage works for. Users see and pause it as a stage of its own. */
export interface Part {
  readonly name: string
  readonly kind: string
  /** Those of the stage's streams that concern it. */
  readonly reads: readonly string[]
  /** Undefined while it goes on as the stage does. */
  readonly state: 'paused' | 'stopped' | undefined
  /** Messages that it has put aside. */
  readonly lag: number
  readonly counts: Readonly<Record<string, number>>
  readonly warnings: readonly Problem[]
  /** Messages, for the stages that its stage consults, that pause or resume it. Throws if that cannot be done. */
  orders(paused: boolean): Message[]
}

/** Reads streams. */
export interface Stage extends Placed {
  readonly name: string
  /** Such as `view`. */
  readonly kind: string
  readonly reads: readonly string[]
  readonly writes: readonly string[]
  readonly exchange?: Exchange | undefined
  /** The stages whose state it reads. They catch up before each of its batches, unless they wait for it. */
  readonly consults?: readonly string[]
  /** In a cluster, how long a shard's new owner waits for the last one's `finish`. */
  readonly handoverMs?: number
  /** Its state is not split by key, so it has one shard. */
  readonly isUndivided?: boolean
  /** It can be told to read its streams again. */
  readonly rewinds?: boolean
  /** What it takes of other programs' messages besides change events: JSON objects, or any text. */
  readonly tolerates?: 'objects' | 'anything'
  /** Streams whose unreadable messages it passes over, as another stage queues them. */
  readonly overhears?: readonly string[]
  /** Without it, input is taken as soon as it is there. */
  readonly gathering?: Gathering
  /** The most entries of the replay queue that it takes in a turn. */
  readonly replaysMax?: number | undefined
  /** Whether this entry may end a failure, and so is then tried even before the work that is `first`. */
  readonly isRemedy?: ((entry: QueueEntry) => boolean) | undefined
  /** Without it, all do. */
  readonly superseding?: Superseding | undefined
  /** Whether it would try this entry of the replay queue with another payload. Its stream keeps the original. */
  takesEdit?(entry: QueueEntry): boolean
  /** Only where its worker is not given the log's messages as they are: `StageSurroundings.admit`, for any process. */
  readonly admit?: ((message: LoggedMessage) => readonly LoggedMessage[]) | undefined
  /** Where its unfinished errands have come to in its streams. Retention keeps what follows, and it is not idle. */
  errands?(store: Store): Promise<Position[]>
  /** Undefined unless it is changing over to a new definition. A command that stands in for `run` sees that through. */
  rebuild?(store: Store): Promise<RebuildProgress | undefined>
  /** The streams that an earlier definition reads until the changeover. Retention waits for that too. */
  formerReads?(store: Store): Promise<readonly string[]>
  /** Of all its shards, and in any process. It is not idle meanwhile. */
  busy?(surroundings: Surroundings & Pick<StageSurroundings, 'ledger'>): Promise<Busy>
  /** Only where the store has a say in `reads`: brings that up to date. */
  refresh?(store: Store): Promise<void>
  parts?(surroundings: Surroundings & Pick<StageSurroundings, 'ledger'>): Promise<Part[]>
  /** The messages by which it hears that these, its entries of the replay queue, are being discarded. */
  discarded?(entries: readonly QueueEntry[], nowMs: number): Message[]
  /** Changes whenever the definition does, so that readers can tell output of another definition. */
  readonly fingerprint: string
  /**
   * `effects` is committed before the worker's first turn. Undefined means not yet: then only the writes
   * are committed, and it is asked again soon.
   */
  open(surroundings: StageSurroundings, effects: Effects): Promise<OpenedStage | undefined>
}

/** All that a stage reads, with its exchange. */
export function feedsOf({ reads, exchange }: Stage): readonly string[] {
  return exchange ? [...reads, exchange.stream] : reads
}

/** The streams whose partitions decide how many shards a stage has. */
export function splitBy(stage: Stage): readonly string[] {
  if (stage.isUndivided) return []
  return stage.exchange?.isAddressed ? [stage.exchange.stream] : feedsOf(stage)
}

export interface TaskSurroundings extends OwnerSurroundings {
  readonly ledger: StageSurroundings['ledger']
  /** Makes the next step due at once. */
  wake(): void
  /** Makes the topics of streams that the project did not know of at its start. */
  prepare(streams: readonly string[]): Promise<void>
}

/**
 * A task at work. Its steps never overlap, and each sees the effects of the one before. After a failure or a pause
 * the runtime closes it and opens a new one, so it may keep in memory what it has written. A failure is retried, but
 * a `MillraceError` of any kind other than `unavailable` ends `run --until-idle`.
 */
export interface TaskWorker {
  /** Does one bounded, resumable step, and says in how many milliseconds the next is due. */
  step(effects: Effects): Promise<number>
  /** Whether it has unfinished work, though it rests. */
  isBusy?(): boolean
  /** What `status` should point out. */
  warnings?(): readonly Problem[]
  /** Ends its connections. */
  close?(): Promise<void>
}

export const SNAPSHOT_STATES = ['waiting', 'reading', 'done'] as const

/** How far the latest reading of a whole table has come. */
export interface SnapshotProgress {
  readonly table: string
  readonly stream: string
  readonly state: (typeof SNAPSHOT_STATES)[number]
  readonly rows: number
  readonly rowsEstimate?: number | undefined
}

/** What `status` shows of a task, besides what the runtime counts. */
export interface TaskReport {
  /** Records that it has yet to handle. */
  readonly lag?: number | undefined
  readonly counts?: Readonly<Record<string, number>> | undefined
  readonly snapshots?: readonly SnapshotProgress[] | undefined
  /** The log that a server keeps for it. */
  readonly retainedBytes?: number | undefined
  readonly warnings?: readonly Problem[]
}

/** Is driven by time or by the outside world, and has one owner. */
export interface Task extends Placed {
  readonly name: string
  /** Such as `source`. A task without a kind is housekeeping: not shown, not paused. */
  readonly kind?: string
  open(surroundings: TaskSurroundings): Promise<TaskWorker>
  /** Works in any process, whether or not the task runs. */
  report?(surroundings: Surroundings): Promise<TaskReport>
}

/** A task that users see and operate. */
export type ShownTask = Task & { readonly kind: string }
