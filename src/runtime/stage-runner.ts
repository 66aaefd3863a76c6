import type { LoggedMessage } from '../model/message.ts'
import { MillraceError } from '../model/problem.ts'
import type { Batch, ReadLimits } from '../storage/log.ts'
import type { Owner } from '../storage/storage.ts'
import type { Feed } from './feed.ts'
import type { Progress } from './ledger.ts'
import type { Post } from './post.ts'
import type { QueueEntry } from './replay-queue.ts'
import { finishRewind } from './rewind.ts'
import { NOT_YET_MS, Runner, type RunnerParts } from './runner.ts'
import { Session } from './session.ts'
import { Effects, type Errand, Halted, type Stage, type StageSurroundings } from './stage.ts'

/** How long work that gives way to input waits for messages that a broker has but does not send. */
const PATIENCE_MS = 5000

/** Hands a shard its batches. It reads the next only when the last is committed, which is the back-pressure. */
export class StageRunner extends Runner {
  readonly #stage: Stage
  readonly #batchLimits: ReadLimits
  #session: Session | undefined
  #steppedLast = false
  #ranErrandLast = false
  #lastFeed: Feed | undefined
  #lastInputMs = 0

  constructor(stage: Stage, post: Post, batchLimits: ReadLimits, parts: RunnerParts) {
    super(stage, post, parts)
    this.#stage = stage
    this.#batchLimits = batchLimits
  }

  protected async turn(stopping: AbortSignal): Promise<number> {
    if (this.#session && this.refusals.length > 0) return this.#work(this.#session, async () => [])
    if (await this.isPaused()) return this.wrapUp().then(() => Number.POSITIVE_INFINITY)
    if (this.#session && (await this.#isRewound(this.#session))) await this.forget()
    if (await this.#session?.worker.isOutdated?.()) await this.wrapUp()
    const session = this.#session ?? (await this.#open(stopping))
    if (!session) return NOT_YET_MS
    const { isRemedy } = this.#stage
    const hasFailed = (this.failure ?? session.progress.failure) !== undefined
    const remedies = hasFailed && isRemedy ? (await this.#requested()).filter(isRemedy) : []
    if (remedies.length > 0) return this.#replay(session, remedies, stopping)
    const urgency = session.worker.pending()
    if (urgency === 'first' || (urgency === 'alternate' && !this.#steppedLast)) return this.#step(session)
    const entries = await this.#requested()
    if (entries.length > 0) return this.#replay(session, entries.slice(0, this.#stage.replaysMax), stopping)
    const errand = await session.worker.errand?.()
    if (errand && !this.#ranErrandLast) return this.#run(session, errand)
    let restMs = Math.max(1, session.worker.restMs?.() ?? Number.POSITIVE_INFINITY)
    for (const feed of this.#feedsInTurn(session)) {
      const offer = await feed.offer()
      if (typeof offer !== 'number') return this.#take(session, feed, offer, stopping)
      restMs = Math.min(restMs, offer)
    }
    if (errand) return this.#run(session, errand)
    if (!urgency) return this.#rest(session, restMs)
    if (urgency === 'last' && (await this.#expectsInput(session))) return Math.min(restMs, NOT_YET_MS)
    return this.#step(session)
  }

  protected async wrapUp(): Promise<void> {
    const session = this.#session
    if (!session) return
    const effects = new Effects()
    await session.worker.finish?.(effects)
    if (!effects.isEmpty || session.isAhead || this.refusals.length > 0)
      await this.#commit(session, effects, false)
    if (session.worker.finish) await this.forget()
  }

  protected async forget(): Promise<void> {
    const session = this.#session
    this.#session = undefined
    await session?.close()
  }

  async #open(stopping: AbortSignal): Promise<Session | undefined> {
    const { handoverMs } = this.#stage
    if (handoverMs !== undefined) await this.awaitHandover(handoverMs, stopping)
    const owner = handoverMs !== undefined && stopping.aborted ? undefined : await this.own()
    if (!owner) return undefined
    const evicted: Owner[] = []
    try {
      const { storage } = this.parts
      const effects = new Effects()
      const { shard } = this.post
      const stored = await this.#storedProgress(evicted, effects)
      const session = await this.#openAs(owner, effects, {
        ...this.parts,
        log: storage.log,
        shard,
        stored: await finishRewind(this.#stage, shard, stored, effects, this.parts),
        stopping,
        admit: (message) => [message],
        isStandIn: !this.parts.isStarted(),
        wake: () => this.alarm.ring(),
        catchUp: (names) => this.parts.reach(names, stopping),
        evictOthers: () => this.#evictOthers(evicted, shard.count),
        secure: (writes) => this.secure(owner, writes),
      })
      // Only now, as until the commit above their outboxes were the only record of what a broker had refused.
      if (session) for (const other of evicted) await other.commit({ writes: [], messages: [] })
      return session
    } finally {
      await Promise.allSettled(evicted.map((other) => other.release()))
    }
  }

  /** A stage that has become undivided takes over the work of its other shards. */
  async #storedProgress(evicted: Owner[], effects: Effects): Promise<Progress> {
    const { ledger } = this.parts
    const { index, count } = this.post.shard
    const stored = await ledger.shardProgress(this.name, index)
    if (!this.#stage.isUndivided || stored.shardCount <= count) return stored
    await this.#evictOthers(evicted, stored.shardCount)
    for (let other = count; other < stored.shardCount; other++)
      effects.writes.push(...ledger.removeShard(this.name, other))
    return ledger.progress(this.name)
  }

  async #openAs(
    owner: Owner,
    effects: Effects,
    surroundings: StageSurroundings,
  ): Promise<Session | undefined> {
    const { parts } = this
    const { shard, stored } = surroundings
    if (this.#stage.refresh) {
      if (!(await this.#consult(surroundings.stopping))) return undefined
      await this.#stage.refresh(parts.store)
      await parts.storage.prepare?.(this.#stage.reads)
    }
    const opened = await this.#stage.open(surroundings, effects)
    if (!opened) {
      if (effects.writes.length > 0) await owner.note(effects.writes)
      return undefined
    }
    const reading = { shard, limits: this.#batchLimits, wake: () => this.alarm.ring() }
    this.#session = await Session.open(
      { stage: this.#stage, opened, stored, atomic: owner.atomic, ...reading },
      parts,
    ).catch(async (error) => {
      await opened.worker.close?.()
      throw error
    })
    this.#steppedLast = false
    this.#lastInputMs = parts.clock.monotonicMs()
    effects.count('received', 0)
    await this.#commit(this.#session, effects, false)
    return this.#session
  }

  async #evictOthers(evicted: Owner[], count: number): Promise<void> {
    const { index } = this.post.shard
    for (let other = 0; other < count; other++) {
      if (other === index) continue
      const owner = await this.parts.storage.claim(this.name, other)
      evicted.push(owner)
      this.refusals = this.refusals.concat(await owner.recover())
    }
  }

  async #requested(): Promise<QueueEntry[]> {
    const { orders, queue } = this.parts
    if (!(await orders.mayHaveReplays(this.name))) return []
    return queue.requested(this.name, this.post.shard)
  }

  async #isRewound({ progress }: Session): Promise<boolean> {
    if (!this.#stage.rewinds) return false
    return (await this.parts.orders.rewindCount(this.name)) > (progress.rewinds?.count ?? 0)
  }

  /** False if the wait was cut short. */
  async #consult(stopping: AbortSignal): Promise<boolean> {
    if (!this.#stage.consults?.length) return true
    const [obstacle] = await this.parts.consult(this.#stage, stopping)
    if (!obstacle || obstacle.code === 'interrupted') return !obstacle
    const { code, cause, fix } = obstacle
    const problem = { code, cause: `"${this.name}" waits for what it looks up: ${cause}`, fix }
    throw code === 'paused' || code === 'halted'
      ? new Halted(problem)
      : new MillraceError('unavailable', problem)
  }

  /** Asked after a read, so that nothing sent after a pause or a replay was asked for can overtake it. */
  async #hasNewOrders(): Promise<boolean> {
    const { ledger, queue, orders } = this.parts
    const [paused, entries] = await Promise.all([
      ledger.isPaused(this.name),
      queue.requested(this.name, this.post.shard),
    ])
    if (!paused && entries.length === 0) return false
    orders.forget()
    return true
  }

  /** The two alternate, unless the worker wants all its input first. */
  #feedsInTurn({ input, exchange, worker }: Session): Feed[] {
    if (!exchange) return [input]
    return this.#lastFeed === input && worker.pending() !== 'last' ? [exchange, input] : [input, exchange]
  }

  /** A broker's messages take a while to arrive, so a feed with nothing to offer may not be at its end. */
  async #expectsInput({ input, atomic }: Session): Promise<boolean> {
    const { storage, clock } = this.parts
    if (atomic || clock.monotonicMs() - this.#lastInputMs > PATIENCE_MS) return false
    const { log } = storage
    const { reads } = this.#stage
    const end = await log.end(reads)
    // The other shards' partitions count as read.
    const position = log.merge([end, input.position])
    return reads.some((stream) => log.distance(stream, position, end) > 0)
  }

  async #take(session: Session, feed: Feed, batch: Batch, stopping: AbortSignal): Promise<number> {
    const { clock } = this.parts
    const isInput = feed === session.input
    if (isInput && (await this.#hasNewOrders())) return 0
    if (!(await this.#consult(stopping))) return NOT_YET_MS
    if (await session.worker.isOutdated?.()) return 0
    await this.#work(session, async (effects) => {
      const taken = await session.worker.take(batch, effects)
      const takenMin = taken === 0 && session.worker.pending() === 'first' ? 0 : 1
      if (!Number.isInteger(taken) || taken < takenMin || taken > batch.messages.length)
        throw new Error(`${this.name} took ${taken} messages`)
      feed.took(taken)
      return isInput ? batch.messages.slice(0, taken) : []
    })
    this.#steppedLast = false
    this.#ranErrandLast = false
    this.#lastFeed = feed
    if (isInput) this.#lastInputMs = clock.monotonicMs()
    return 0
  }

  #step(session: Session): Promise<number> {
    return this.#work(session, async (effects) => {
      this.#steppedLast ||= session.worker.pending() !== 'first'
      await session.worker.step(effects)
      return []
    })
  }

  #run(session: Session, errand: Errand): Promise<number> {
    this.#ranErrandLast = true
    return this.#work(session, (effects) => errand(effects).then(() => []))
  }

  async #replay(session: Session, entries: readonly QueueEntry[], stopping: AbortSignal): Promise<number> {
    if (!(await this.#consult(stopping))) return NOT_YET_MS
    return this.#work(session, async (effects) => {
      session.settled = null
      await session.worker.replay(entries, effects)
      const tried = entries.filter(({ id }) => !effects.postponed.includes(id))
      for (const { id } of tried) effects.writes.push(this.parts.queue.remove(id))
      effects.count('replayed', tried.length)
      return []
    })
  }

  /** With nothing to do, a failure is over. But the messages that it met may not have been handed over again yet. */
  async #rest(session: Session, restMs: number): Promise<number> {
    const hasFailed = (this.failure ?? session.progress.failure) !== undefined
    if (hasFailed && (session.input.holds || (await this.#expectsInput(session))))
      return Math.min(restMs, NOT_YET_MS)
    if (session.isAhead || hasFailed) await this.#commit(session, new Effects(), true)
    return restMs
  }

  async #work(
    session: Session,
    act: (effects: Effects) => Promise<readonly LoggedMessage[]>,
  ): Promise<number> {
    const { clock, observe, storage } = this.parts
    const startMs = clock.monotonicMs()
    const effects = new Effects(storage)
    const received = await act(effects)
    effects.count('received', received.length)
    await this.#commit(session, effects, true)
    const { name, kind, writes } = this.#stage
    const sent = effects.messages.filter(({ stream }) => writes.includes(stream))
    observe({ name, kind, received, sent, durationMs: clock.monotonicMs() - startMs })
    return 0
  }

  async #commit(session: Session, effects: Effects, endsFailure: boolean): Promise<void> {
    const exchange = this.#stage.exchange?.stream
    if (this.refusals.length > 0) await session.worker.refused(this.refusals, effects)
    effects.count('sent', effects.messages.filter(({ stream }) => stream !== exchange).length)
    session.progress = await this.commit(effects, session.advance(effects.messages.length > 0), endsFailure)
    this.post.report(session.progress.position)
  }
}
