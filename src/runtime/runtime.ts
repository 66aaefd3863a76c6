import type { Clock } from '../model/clock.ts'
import type { Logger } from '../model/logger.ts'
import { MillraceError } from '../model/problem.ts'
import type { Retention } from '../model/stream.ts'
import { suggest } from '../model/suggest.ts'
import type { ReadLimits } from '../storage/log.ts'
import type { Storage } from '../storage/storage.ts'
import { awaitLease } from './await-lease.ts'
import { Bell } from './bell.ts'
import { CatchUp } from './catch-up.ts'
import { ClusterCrew } from './cluster-crew.ts'
import { type Crew, fingerprintOf } from './crew.ts'
import type { Edit } from './edit.ts'
import { Ledger } from './ledger.ts'
import { Orders } from './orders.ts'
import { type Intake, type ReplayCounts, Replayer, type Selection } from './replay.ts'
import { ReplayQueue } from './replay-queue.ts'
import { type Resident, Residents } from './resident.ts'
import { retentionTask } from './retention.ts'
import { rewind } from './rewind.ts'
import type { RunnerParts, Turn } from './runner.ts'
import { SoloCrew } from './solo-crew.ts'
import { type Behind, feedsOf, type Halted, type ShownTask, type Stage, type Task } from './stage.ts'
import { awaitedBy, fedBy, withFeeders } from './stage-graph.ts'
import { partStatus, residentStatus, type Status, stageStatus, streamStatuses } from './status.ts'

export interface RuntimeOptions {
  readonly storage: Storage
  readonly clock: Clock
  readonly logger: Logger
  readonly stages: readonly Stage[]
  readonly tasks?: readonly Task[]
  readonly residents?: readonly Resident[]
  /** Every stream that the project names. */
  readonly streams: readonly { readonly name: string; readonly retention?: Retention | undefined }[]
  readonly batchLimits?: ReadLimits
  /** Comes in `start`, once the topics are there and no other process can refuse it, and before any work. */
  readonly beforeWork?: () => Promise<void>
}

const BATCH_LIMITS: ReadLimits = { messagesMax: 16_384, bytesMax: 4 * 2 ** 20 }
/** A shared store takes far longer over a transaction, and ends one that takes a minute. */
const SHARD_BATCH_LIMITS: ReadLimits = { ...BATCH_LIMITS, messagesMax: 4096 }

/** Held while entries are replayed or discarded, so that two commands never both send one. */
const QUEUE_LEASE = 'queue'

/**
 * Runs a project's stages and tasks, and operates them. All that it knows of them is in the store,
 * so every method works alike in the process that runs them and in any other.
 */
export class Runtime {
  readonly storage: Storage
  readonly clock: Clock
  readonly queue: ReplayQueue
  readonly ledger: Pick<Ledger, 'progress' | 'isPaused'>
  readonly stages: readonly Stage[]
  readonly #parts: RunnerParts
  readonly #batchLimits: ReadLimits
  readonly #streams: readonly string[]
  readonly #operated: readonly (Stage | ShownTask)[]
  readonly #observers = new Set<(turn: Turn) => void>()
  readonly #closing = new AbortController()
  readonly #crew: Crew
  readonly #catchUp: CatchUp
  readonly #residents: Residents
  #isStarted = false

  private constructor(options: RuntimeOptions, ledger: Ledger, queue: ReplayQueue) {
    const { storage, clock, logger, stages, tasks = [], streams } = options
    const batchLimits = options.batchLimits ?? (storage.cluster ? SHARD_BATCH_LIMITS : BATCH_LIMITS)
    this.#batchLimits = batchLimits
    this.storage = storage
    this.clock = clock
    this.queue = queue
    this.ledger = ledger
    this.stages = stages
    this.#streams = streams.map(({ name }) => name)
    this.#operated = [...tasks.filter((task): task is ShownTask => task.kind !== undefined), ...stages]
    const observe = (turn: Turn): void => {
      for (const observer of this.#observers) observer(turn)
    }
    const rewindable = stages.filter(({ rewinds }) => rewinds).map(({ name }) => name)
    this.#parts = {
      storage,
      store: storage.store,
      clock,
      logger,
      ledger,
      queue,
      bell: new Bell(clock),
      orders: new Orders({ ledger, queue, clock, rewindable, isShared: storage.cluster !== undefined }),
      observe,
      reach: (names, signal) => this.#catchUp.reach(this.#withFeeders(names), signal),
      isStarted: () => this.#isStarted,
      consult: (stage, signal) => this.#catchUp.reach(withFeeders(awaitedBy(stage, stages), stages), signal),
    }
    const retentions = new Map(
      streams.flatMap(({ name, retention }) => (retention ? [[name, retention]] : [])),
    )
    const trim = storage.log.trim?.bind(storage.log)
    const housekeeping = trim ? [retentionTask(retentions, stages, trim, ledger)] : []
    const needed = new Set([
      ...this.#streams,
      ...stages.flatMap((stage) => [...feedsOf(stage), ...stage.writes]),
    ])
    const prepare = async (): Promise<void> => {
      await storage.prepare?.([...needed])
      if (this.#isStarted) await options.beforeWork?.()
    }
    const duties = { stages, tasks: [...tasks, ...housekeeping], batchLimits, prepare }
    this.#crew = storage.cluster
      ? new ClusterCrew(storage.cluster, duties, this.#parts)
      : new SoloCrew(duties, this.#parts)
    this.#catchUp = new CatchUp(this.#crew, this.#parts)
    this.#residents = new Residents(options.residents ?? [])
  }

  static async open(options: RuntimeOptions): Promise<Runtime> {
    const { storage, clock } = options
    await refresh(options.stages, storage)
    return new Runtime(options, await Ledger.open(storage), await ReplayQueue.open(storage.store, clock))
  }

  /** Whether this process is a `run`, as against a command. */
  get isStarted(): boolean {
    return this.#isStarted
  }

  /** The stages and tasks that users see. */
  get subjects(): readonly (Stage | ShownTask)[] {
    return this.#operated
  }

  /** After `start`: where the residents listen. */
  get urls(): string[] {
    return this.#residents.urls
  }

  /** Starts every stage, task and resident. Without a cluster, refused if another process runs them. */
  async start({ serves = true } = {}): Promise<void> {
    this.#isStarted = true
    await this.#crew.start()
    await this.#residents.start({ ...this.#parts, serves })
  }

  /** After `start`: resolves once no stage has work and no task is due, or when the signal aborts. */
  async idle(signal?: AbortSignal, { waitsOutRates = true } = {}): Promise<void> {
    await this.#residents.idle(signal)
    const stages = await this.#crew.ownOf(withFeeders(this.stages, this.stages))
    await this.#catchUp.idle(stages, signal, waitsOutRates)
  }

  /** After `start`: resolves once a stage of this process is halted, or to undefined when the signal aborts. */
  async halted(signal: AbortSignal): Promise<Halted | undefined> {
    const { bell } = this.#parts
    while (!signal.aborted) {
      const halt = this.stages.map(({ name }) => this.#crew.haltOf(name)).find(Boolean)
      if (halt) return halt
      await bell.wait(bell.rings, signal)
    }
    return undefined
  }

  /** Lets every turn in progress commit, and ends all waiting. The storage stays open. */
  async close(): Promise<void> {
    this.#closing.abort()
    try {
      await this.#residents.close()
    } finally {
      await this.#catchUp.close()
      await this.#crew.stop()
    }
    await this.storage.flush()
  }

  /**
   * Waits until these stages, and those that feed them, have handled all that was sent before the call.
   * If no `run` is at work, it runs them itself meanwhile. Returns those that it could not wait for.
   */
  catchUp(names: readonly string[], signal?: AbortSignal): Promise<Behind[]> {
    return this.#catchUp.reach(this.#withFeeders(names), signal)
  }

  /** The stages that a stream's messages reach. */
  fedBy(stream: string): Stage[] {
    return fedBy(stream, this.stages)
  }

  async setPaused(name: string, paused: boolean): Promise<void> {
    const names = this.#operated.map((subject) => subject.name)
    const parts = await Promise.all(
      this.stages.map(async (stage) =>
        ((await stage.parts?.(this.#parts)) ?? []).map((part) => ({ stage, part })),
      ),
    )
    const found = parts.flat().find(({ part }) => part.name === name)
    names.push(...parts.flat().map(({ part }) => part.name))
    if (!names.includes(name)) {
      const cause = `the project has no stage ${JSON.stringify(name)}.`
      throw new MillraceError('not-found', { code: 'unknown-stage', cause, fix: suggest(name, names) })
    }
    const messages = found?.part.orders(paused) ?? []
    await this.storage.commit({ writes: [this.#parts.ledger.setPaused(name, paused)], messages })
    this.#parts.orders.forget()
    if (messages.length > 0) await this.catchUp(found?.stage.consults ?? [])
    await this.storage.flush()
  }

  /** Has a stage read its streams again. Gives the number of queue entries that this makes needless, and removes. */
  async rewind(stage: Stage, resets: boolean): Promise<number> {
    return this.#withQueue(() => rewind(stage, resets, this.#parts))
  }

  /** Whether a `run`, in any process, is at work on a stage or task. */
  async isRunning(name: string): Promise<boolean> {
    const subject = this.#operated.find((each) => each.name === name)
    return subject !== undefined && typeof (await this.#crew.running(subject)) === 'string'
  }

  /** Whether a `run` is at work on something of this name that is not this project's. */
  async isWorkedOtherwise(name: string, exchange?: string): Promise<boolean> {
    const own = this.#operated.find((each) => each.name === name)
    const working = await this.#crew.working(name, exchange)
    return typeof working === 'string' && working !== (own && fingerprintOf(own))
  }

  /** Resolves once no command, in any process, works the stages as it did at the call. */
  outwaitStandIn(signal: AbortSignal): Promise<void> {
    return this.#crew.outwaitStandIn(signal)
  }

  async status(): Promise<Status> {
    await refresh(this.stages, this.storage)
    const stages = this.#operated.map(async (subject) => {
      const observed = {
        running: await this.isRunning(subject.name),
        failure: this.#crew.failureOf(subject.name),
      }
      const own = await stageStatus(subject, observed, this.#parts)
      const parts = ('parts' in subject && (await subject.parts?.(this.#parts))) || []
      return [own, ...(await Promise.all(parts.map((part) => partStatus(part, own, this.#parts))))]
    })
    const residents = this.#residents.all.map((resident) => residentStatus(resident, this.#parts))
    return {
      stages: (await Promise.all([...residents, ...stages])).flat(),
      streams: await streamStatuses(this.#streams, this.#parts),
    }
  }

  /** Tries entries of the replay queue again, and waits for their stages' answer unless these are paused. */
  async replay(selection: Selection | Edit, intake: Intake, force = false): Promise<ReplayCounts> {
    const [counts, handed] = await this.#withQueue((replayer) =>
      replayer.replay(selection, { intake, stages: this.stages, force }),
    )
    this.#parts.orders.forget()
    await this.catchUp([...handed.keys()])
    const { failed, waiting } = await this.queue.countRemaining([...handed.values()].flat())
    return {
      ...counts,
      replayed: counts.replayed - failed,
      failed: counts.failed + failed,
      ...(waiting > 0 && { waiting }),
    }
  }

  /** Returns how many entries were removed. */
  discard(selection: Selection): Promise<number> {
    return this.#withQueue((replayer) => replayer.discard(selection, this.stages, this.clock.nowMs()))
  }

  /** Calls `observer` after each turn that this process commits. */
  observe(observer: (turn: Turn) => void): void {
    this.#observers.add(observer)
  }

  #withFeeders(names: readonly string[]): Stage[] {
    return withFeeders(
      this.stages.filter(({ name }) => names.includes(name)),
      this.stages,
    )
  }

  async #withQueue<Result>(work: (replayer: Replayer) => Promise<Result>): Promise<Result> {
    const { bell } = this.#parts
    const lease = await awaitLease(this.storage, bell, QUEUE_LEASE, this.#closing.signal)
    if (!lease) throw new Error('The runtime is closed')
    try {
      return await work(new Replayer(this.storage, this.queue, this.#batchLimits))
    } finally {
      await lease.release()
      bell.ring()
    }
  }
}

async function refresh(stages: readonly Stage[], { store }: Storage): Promise<void> {
  for (const stage of stages) await stage.refresh?.(store)
}
