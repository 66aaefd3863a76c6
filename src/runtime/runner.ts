import type { LoggedMessage, Message } from '../model/message.ts'
import { MillraceError, messageOf, type Problem } from '../model/problem.ts'
import { Fenced, type Owner, type Refusal, type Storage } from '../storage/storage.ts'
import type { Write } from '../storage/store.ts'
import { Baton } from './baton.ts'
import { Bell, sleep } from './bell.ts'
import { breathe } from './breathe.ts'
import type { Ledger, Progress } from './ledger.ts'
import type { Orders } from './orders.ts'
import type { Post } from './post.ts'
import { PRUNE_LEASE, type Profile } from './profiles.ts'
import type { ReplayQueue } from './replay-queue.ts'
import { type Behind, type Effects, Halted, type Stage, type Surroundings, type Task } from './stage.ts'

/** One committed turn of a stage or task, for metrics. It leaves out what passed through an exchange. */
export interface Turn {
  readonly name: string
  readonly kind: string
  readonly received: readonly LoggedMessage[]
  readonly sent: readonly Message[]
  readonly durationMs: number
}

export interface RunnerParts extends Surroundings {
  readonly storage: Storage
  readonly ledger: Ledger
  readonly queue: ReplayQueue
  /** Rings for those who wait for the runners. */
  readonly bell: Bell
  readonly orders: Orders
  /** Waits for the stages that this one consults. Gives the reasons why some are still behind. */
  readonly consult: (stage: Stage, signal: AbortSignal) => Promise<readonly Problem[]>
  /** See `StageSurroundings`. */
  readonly reach: (names: readonly string[], signal: AbortSignal) => Promise<readonly Behind[]>
  readonly isStarted: () => boolean
  readonly observe: (turn: Turn) => void
}

const RETRY_MS_MIN = 100
const REPEAT_LOG_MS = 15_000

/** How soon to look again at a shard that cannot be worked yet. */
export const NOT_YET_MS = 100

/** The loop that stages and tasks share: owning a shard, taking turns, committing, and retrying without end. */
export abstract class Runner {
  readonly name: string
  protected readonly post: Post
  protected readonly parts: RunnerParts
  /** Ends a rest. */
  protected readonly alarm: Bell
  protected readonly retryMsMax: number = 30_000
  /** Messages of the last commit that a broker would not take. The next commit must account for them. */
  protected refusals: readonly Refusal[] = []
  /** Known here even when the store cannot take the news, as on a full disk. */
  failure: string | undefined
  /** What was thrown, while there is a `failure`. */
  protected cause: unknown
  #owner: Owner | undefined
  readonly #profile: Profile | undefined
  #baton: Baton | undefined
  #loggedMs = 0
  #failuresInRow = 0

  constructor(subject: Stage | Task, post: Post, parts: RunnerParts) {
    this.name = subject.name
    this.#profile = profileOf(subject)
    this.post = post
    this.parts = parts
    this.alarm = new Bell(parts.clock)
  }

  get halt(): Halted | undefined {
    return this.failure !== undefined && this.cause instanceof Halted ? this.cause : undefined
  }

  /** Ends after the turn in which the signal aborts. Never rejects. */
  async run(signal: AbortSignal): Promise<void> {
    const unwatch = this.parts.storage.watch(() => this.alarm.ring())
    while (!signal.aborted) {
      const seen = this.alarm.rings
      try {
        const restMs = await this.turn(signal)
        if (restMs === 0) await breathe()
        else await this.alarm.wait(seen, signal, Number.isFinite(restMs) ? restMs : undefined)
      } catch (error) {
        await this.#reportFailure(error)
        await this.#disown()
        await sleep(this.parts.clock, this.#retryDelayMs(), signal)
      }
    }
    unwatch()
    // The next owner makes up for it.
    await this.wrapUp().catch(() => {})
    await this.#disown()
  }

  /** Does some work, and says how long to rest unless something changes: 0 if there may be more. */
  protected abstract turn(stopping: AbortSignal): Promise<number>

  /** Commits what was left for a next turn, as there is none. */
  protected abstract wrapUp(): Promise<void>

  /** Drops all that is held in memory, which may be ahead of the store after a failure. */
  protected abstract forget(): Promise<void>

  protected isPaused(): Promise<boolean> {
    return this.parts.orders.isPaused(this.name)
  }

  /** Undefined if the shard is somebody else's. */
  protected async own(): Promise<Owner | undefined> {
    if (this.#owner) return this.#owner
    if (!(await this.post.confirm())) return undefined
    const introduction = await this.#introduction()
    this.#owner = await this.parts.storage.claim(this.name, this.post.shard.index)
    // A worker that froze just before its claim has fenced the rightful owner, and must not go on.
    if (!(await this.post.confirm())) throw new Fenced()
    this.refusals = await this.#owner.recover()
    if (introduction.length > 0) await this.#owner.note(introduction)
    return this.#owner
  }

  /** Before `own`: lets the shard's last owner finish, if it does so in time. */
  protected async awaitHandover(patienceMs: number, stopping: AbortSignal): Promise<void> {
    const { storage, clock } = this.parts
    if (this.#baton || !storage.cluster || !(await this.post.confirm())) return
    this.#baton = new Baton(`baton/${this.name}/${this.post.shard.index}`, storage, clock)
    await this.#baton.wait(patienceMs, stopping)
  }

  /** See `StageSurroundings.secure`. */
  protected async secure(owner: Owner, writes: readonly Write[] = []): Promise<void> {
    if (writes.length > 0) await owner.note(writes)
    await this.parts.storage.flush()
  }

  /** Commits a turn's effects with the progress that they make, and returns that progress. */
  protected async commit(effects: Effects, progress: Progress, endsFailure: boolean): Promise<Progress> {
    const { queue, ledger, storage } = this.parts
    const { relinks, messages, turnedAway } = effects
    const { index, count } = this.post.shard
    const counts = { ...progress.counts }
    effects.count('rejected', effects.rejections.length + effects.turnedAway.length)
    for (const [name, amount] of effects.counts) counts[name] = (counts[name] ?? 0) + amount
    const advanced = { ...progress, counts, shardCount: count }
    const rejecter = { stage: this.name, intake: false, shard: index || undefined }
    const writes: Write[] = effects.writes.concat(
      effects.resolved.map((subject) => queue.withdraw(this.name, subject)),
      effects.rejections.map((rejection) => queue.add(rejecter, rejection)),
      turnedAway.length > 0 ? await queue.addTurnedAway(turnedAway, messages, storage.log) : [],
      ledger.setProgress(this.name, index, advanced),
    )
    if (endsFailure && progress.failure !== undefined) writes.push(ledger.setFailure(this.name, index, null))
    this.refusals = await (this.#owner as Owner).commit({ writes, relinks, messages })
    if (!endsFailure) return advanced
    this.failure = undefined
    this.#failuresInRow = 0
    return { ...advanced, failure: undefined }
  }

  /** The writes by which its state is found once it is removed. Throws while that of an earlier life is being pruned. */
  async #introduction(): Promise<Write[]> {
    const { ledger, storage } = this.parts
    const [mark, writes] = this.#profile ? await ledger.profiles.consult(this.#profile) : [undefined, []]
    if (!mark || !(mark.hasBegun || (await storage.isLeased(PRUNE_LEASE)))) return writes
    const cause = `the state of an earlier "${this.name}" is being pruned.`
    throw new MillraceError('unavailable', {
      code: 'being-pruned',
      cause,
      fix: 'If that was cut short, start again.',
    })
  }

  async #reportFailure(error: unknown): Promise<void> {
    const { ledger, logger, bell, clock } = this.parts
    const place = { stage: this.name, shard: this.post.shard.index }
    if (error instanceof Fenced) return logger.info(place, `${this.name}: ${error.message}`)
    const failure = messageOf(error).replace(/\n\s*/g, ' ')
    const isOldNews = failure === this.failure && clock.monotonicMs() - this.#loggedMs < REPEAT_LOG_MS
    this.failure = failure
    this.cause = error
    this.#failuresInRow++
    if (!isOldNews) {
      this.#loggedMs = clock.monotonicMs()
      // An error that explains itself needs no stack trace.
      logger.error(
        error instanceof MillraceError ? place : { ...place, err: error },
        `${this.name} ${error instanceof Halted ? 'is halted' : 'failed and will be retried'}: ${failure}`,
      )
    }
    // If the store itself is what fails, the log line above says so.
    await this.#owner?.note([ledger.setFailure(this.name, place.shard, this.failure)]).catch(() => {})
    bell.ring()
  }

  async #disown(): Promise<void> {
    const owner = this.#owner
    this.#owner = undefined
    this.refusals = []
    await Promise.allSettled([this.forget(), owner?.release()])
    const baton = this.#baton
    this.#baton = undefined
    await baton?.drop().catch(() => {})
  }

  /** Exponential, with jitter so that workers do not all return at once. */
  #retryDelayMs(): number {
    const ceilingMs = Math.min(this.retryMsMax, RETRY_MS_MIN * 2 ** this.#failuresInRow)
    return ceilingMs * (0.5 + Math.random() / 2)
  }
}

/** Undefined for housekeeping. */
function profileOf(subject: Stage | Task): Profile | undefined {
  const { name, kind } = subject
  if ('reads' in subject)
    return { name, kind: subject.kind, writes: subject.writes, exchange: subject.exchange?.stream }
  return kind === undefined ? undefined : { name, kind, writes: [] }
}
