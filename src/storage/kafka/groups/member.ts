import type { Clock } from '../../../model/clock.ts'
import type { Logger } from '../../../model/logger.ts'
import { messageOf } from '../../../model/problem.ts'
import type { Application, Membership } from '../../cluster.ts'
import type { Position } from '../../log.ts'
import { isKafkaError } from '../errors.ts'
import { PATIENCE_MS } from '../retry.ts'
import type { Routes } from '../routes.ts'
import type { Subscription } from './consumer-protocol.ts'
import type { Group } from './group.ts'
import { explainFailure, outdated } from './problems.ts'
import { Progress } from './progress.ts'
import { Questions } from './questions.ts'
import { rebalanceLimitMs, Seat } from './seat.ts'
import { backOffMs, waitAtMost } from './waiting.ts'

const HEARTBEAT_MS = 500
const RETRY_MS_FIRST = 50
/** In an outage, short enough to be heard within the session that a restarted coordinator grants. */
const OUTAGE_RETRY_MS_MAX = 2000
const REFUSAL_RETRY_MS_MAX = 5000
/** For each step that the group can do without: the last offsets, and the notice of leaving. */
const COURTESY_MS_MAX = 1000

export interface MemberSettings {
  readonly application: Application
  readonly startedMs: number
  readonly group: Group
  readonly routes: Routes
  readonly topics: () => Promise<Subscription['topics']>
  /** Of a member with a store of its own. It signs its offsets, and keeps its work when others join. */
  readonly signature?: string
  readonly clock: Clock
  readonly logger: Logger
  readonly onLeft: () => void
}

/**
 * Keeps a worker in a job's group. It holds on to its shards through rebalances and outages,
 * until the group says that they have moved or turns it away.
 */
export class Member implements Membership {
  readonly #settings: MemberSettings
  readonly #sessionTimeoutMs: number
  readonly #seat: Seat
  readonly #progress: Progress
  readonly #questions: Questions
  /** Undefined until the first assignment. */
  #held: { readonly shards: readonly number[]; readonly generation: number } | undefined
  #mustJoin = true
  #outdated = false
  #failure: string | undefined
  #failures = 0
  #failingSinceMs = 0
  #wake: (() => void) | undefined
  #left: Promise<void> | undefined

  constructor(settings: MemberSettings) {
    const { group, routes, clock, logger, application } = settings
    this.#settings = settings
    this.#sessionTimeoutMs = routes.settings.sessionTimeout
    this.#seat = new Seat(group, this.#sessionTimeoutMs)
    this.#questions = new Questions(clock, rebalanceLimitMs(this.#sessionTimeoutMs))
    this.#progress = new Progress(routes, {
      group,
      member: this.#seat,
      owns: (partition) => this.#holds(partition % application.shardCount),
      signature: settings.signature,
      intervalMs: routes.settings.commitInterval,
      clock,
      logger,
    })
    void this.#run()
  }

  get failure(): string | undefined {
    return this.#failure ?? (this.#outdated ? outdated(this.#settings.application.name) : undefined)
  }

  confirm(shard: number): Promise<boolean> {
    if (this.#left) return Promise.resolve(false)
    const answer = this.#questions.ask(shard)
    // A caller that keeps asking must not undo the back-off.
    if (this.#failures === 0) this.#wake?.()
    return answer
  }

  report(position: Position): void {
    if (this.#left) return
    try {
      this.#progress.add(position)
    } catch (error) {
      this.#log('warn', `A position cannot be shown in the consumer group: ${messageOf(error)}`)
    }
  }

  /** Commits the offsets that have been reported, now. It never rejects. */
  flush(): Promise<void> {
    return this.#progress.flush()
  }

  leave(): Promise<void> {
    this.#left ??= this.#leave()
    return this.#left
  }

  async #leave(): Promise<void> {
    const { clock, onLeft } = this.#settings
    this.#wake?.()
    this.#questions.denyAll()
    await waitAtMost(clock, COURTESY_MS_MAX, this.#progress.flush())
    this.#progress.close()
    await waitAtMost(clock, COURTESY_MS_MAX, this.#seat.close())
    onLeft()
  }

  async #run(): Promise<void> {
    while (!this.#left) {
      try {
        await (this.#mustJoin ? this.#join() : this.#beat())
      } catch (error) {
        if (this.#left) return
        await (isKafkaError(error, 'REBALANCE_IN_PROGRESS') ? this.#prepareToJoin() : this.#recover(error))
      }
    }
  }

  async #join(): Promise<void> {
    const { application, startedMs, topics, signature } = this.#settings
    const { name: job, fingerprint, shardCount } = application
    const share = await this.#seat.join({
      job,
      fingerprint,
      startedMs,
      shardCount,
      owned: [...(this.#held?.shards ?? [])],
      generation: this.#held?.generation ?? -1,
      topics: await topics(),
      ...(signature !== undefined && { keeps: true }),
    })
    this.#mustJoin = false
    this.#succeed()
    if (share.outdated && !this.#outdated) this.#log('warn', outdated(job))
    this.#outdated = share.outdated
    if (share.strangers.length > 0) {
      this.#log('warn', `These members are not Millrace, and get no work: ${share.strangers.join(', ')}`)
    }
    this.#hold(share.shards)
  }

  async #beat(): Promise<void> {
    // A heartbeat says nothing about a question that was asked after it was sent.
    const asked = this.#questions.open
    await this.#seat.heartbeat()
    this.#succeed()
    for (const { shard, answer } of asked) answer(this.#holds(shard))
    if (this.#questions.open.length === 0)
      await this.#pause(Math.min(HEARTBEAT_MS, this.#sessionTimeoutMs / 3))
  }

  /** The group takes this generation's offsets only until its members have joined the next. */
  async #prepareToJoin(): Promise<void> {
    this.#mustJoin = true
    const limitMs = Math.min(COURTESY_MS_MAX, this.#sessionTimeoutMs / 4)
    await waitAtMost(this.#settings.clock, limitMs, this.#progress.flush())
  }

  async #recover(error: unknown): Promise<void> {
    const isOutage = isKafkaError(error) && error.retriable
    const nowMs = this.#settings.clock.monotonicMs()
    if (this.#failures === 0) this.#failingSinceMs = nowMs
    // A coordinator that is being chosen or is loading, as on a new cluster, is no failure yet.
    if (!isOutage || nowMs - this.#failingSinceMs >= PATIENCE_MS) {
      const failure = explainFailure(error, this.#settings.group.name, this.#sessionTimeoutMs)
      if (failure !== this.#failure) this.#log('warn', failure)
      this.#failure = failure
    }
    this.#seat.disconnect()
    if (!isOutage) {
      if (isKafkaError(error, 'UNKNOWN_MEMBER_ID')) this.#seat.forgetIdentity()
      this.#mustJoin = true
      if (this.#held) this.#hold([])
    }
    this.#questions.denyAll()
    const limitMs = isOutage
      ? Math.min(OUTAGE_RETRY_MS_MAX, this.#sessionTimeoutMs / 3)
      : REFUSAL_RETRY_MS_MAX
    await this.#pause(backOffMs(RETRY_MS_FIRST, this.#failures++, limitMs))
  }

  #succeed(): void {
    if (this.#failure) this.#log('info', `In the consumer group "${this.#settings.group.name}" now.`)
    this.#failure = undefined
    this.#failures = 0
  }

  #hold(shards: readonly number[]): void {
    const changed = this.#held?.shards.join() !== shards.join()
    this.#held = { shards, generation: this.#seat.generation }
    if (!changed || this.#left) return
    this.#progress.prune()
    try {
      this.#settings.application.onAssigned(shards)
    } catch (error) {
      this.#log('error', `The shards [${shards}] could not be taken up: ${messageOf(error)}`)
    }
  }

  #holds(shard: number): boolean {
    return this.#held?.shards.includes(shard) ?? false
  }

  async #pause(delayMs: number): Promise<void> {
    if (this.#left) return
    const woken = new Promise<void>((resolve) => {
      this.#wake = resolve
    })
    await waitAtMost(this.#settings.clock, delayMs, woken)
  }

  #log(level: keyof Logger, text: string): void {
    const { logger, application, group } = this.#settings
    logger[level]({ job: application.name, group: group.name }, text)
  }
}
