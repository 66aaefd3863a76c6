import { MillraceError, type Problem } from '../../../model/problem.ts'
import type { StreamDefinition } from '../../../model/stream.ts'
import { breathe } from '../../../runtime/breathe.ts'
import type { Progress } from '../../../runtime/ledger.ts'
import { counted } from '../../../runtime/operation-parts.ts'
import type { Runtime } from '../../../runtime/runtime.ts'
import type { Stage } from '../../../runtime/stage.ts'
import type { Verifying } from '../../../runtime/verify/verifier.ts'
import { type Log, type Position, START } from '../../../storage/log.ts'
import { scanPages } from '../../../storage/paging.ts'
import { readMessage } from '../../engine/input.ts'
import { variationIn } from '../../stored/node-row.ts'
import type { Tables } from '../../stored/tables.ts'
import type { View, ViewNode } from '../../view.ts'
import { objectIn } from '../damage.ts'
import { History } from '../history.ts'
import type { Truth } from './truth.ts'

const PAGE_ROWS = 2048

export interface Followed {
  readonly view: View
  readonly stage: Stage
  readonly tables: Tables
  readonly runtime: Runtime
}

/** Retention has dropped messages that the truth had yet to take. */
export class Overtaken extends MillraceError {
  constructor(stream: string) {
    super('failed', {
      code: 'overtaken',
      cause: `"${stream}" dropped messages before they could be checked.`,
      fix: `Verify again, or raise streams.${stream}.retention.`,
    })
  }
}

/**
 * Keeps the truth in step with a running view. A row that is read shows the streams at some moment between where
 * the view had finished before the read and where it had come to after it. The changes in that window get the truth's
 * current round, so a row that depends on none of them has exactly one right value.
 */
export class Follower {
  /** The streams that lack a part of their history, for which the view's own records stand in. */
  readonly borrowed: string[] = []
  hasMetFailure = false
  readonly #followed: Followed
  readonly #truth: Truth
  readonly #verifying: Verifying
  readonly #history: History
  readonly #log: Log
  #position = START
  /** Whether the view may still be at work on something that the truth has taken. */
  #isAhead = true
  /** Records and totals are stored as a change is read, so they can be judged in a view that fails to go on from there. */
  #toleratesFailure = true

  constructor(followed: Followed, truth: Truth, verifying: Verifying) {
    this.#followed = followed
    this.#truth = truth
    this.#verifying = verifying
    this.#history = new History(followed.view, followed.runtime, verifying.signal)
    this.#log = followed.runtime.storage.log
  }

  /** Reads the streams as far as the view has. */
  async begin(): Promise<void> {
    const log = this.#log
    const { gaps } = await this.#progress()
    for (const stream of this.#truth.streams) {
      const { name, variation, retention } = stream
      const hasDropped = log.distance(name, START, await log.skipDropped(START, [name])) > 0
      // Compaction keeps a key's last message, which need not have its highest variation.
      if (hasDropped || gaps.includes(name) || (variation && retention?.compact)) {
        await this.#borrow(stream)
        this.#position = log.merge([this.#position, await log.skipDropped(START, [name])])
      }
      await this.#take(stream, (await this.#progress()).position, true)
    }
    await this.#truth.fileAll(this.#verifying.signal)
  }

  /**
   * Reads from the view's tables. Afterwards the truth has all that the result may reflect.
   * @param waits Whether to narrow the window first, by waiting for the view to finish with what the truth has.
   */
  async observe<Result>(read: () => Promise<Result>, waits: boolean): Promise<Result> {
    let finished = await this.#finished()
    if (waits && finished === undefined && this.#isAhead) {
      const obstacle = await this.#catchUp()
      if (obstacle && (obstacle.code !== 'failing' || !this.#toleratesFailure))
        throw new MillraceError('conflict', obstacle)
      this.hasMetFailure ||= obstacle !== undefined
      this.#isAhead = false
      finished = obstacle ? (await this.#progress()).position : await this.#finished()
    }
    const result = await read()
    const { position } = await this.#progress()
    if (finished !== undefined) await this.#advance(finished)
    if (finished !== undefined || !this.#isAhead) {
      this.#truth.round++
      this.#isAhead = false
    }
    await this.#advance(position)
    return result
  }

  /** Throws if the view still fails, as its documents then lack changes that the truth takes for finished. */
  async turnToDocuments(): Promise<void> {
    this.#toleratesFailure = false
    const obstacle = this.hasMetFailure ? await this.#catchUp() : undefined
    if (obstacle) throw new MillraceError('conflict', obstacle)
  }

  /** Gives the reason if the view stays behind. */
  async #catchUp(): Promise<Problem | undefined> {
    const { runtime, view } = this.#followed
    const behind = await runtime.catchUp([view.name], this.#verifying.signal)
    this.#verifying.signal?.throwIfAborted()
    return behind.find(({ stage }) => stage === view.name)
  }

  /** A position, at or beyond the truth's, before which the view has nothing left to do. */
  async #finished(): Promise<Position | undefined> {
    const { reads, exchange } = this.#followed.stage
    const { settled } = await this.#progress()
    if (settled === null || reads.some((stream) => this.#log.distance(stream, settled, this.#position) > 0))
      return undefined
    const handedOn =
      exchange && this.#log.distance(exchange.stream, settled, await this.#log.end([exchange.stream]))
    return handedOn ? undefined : settled
  }

  async #progress(): Promise<Progress> {
    const { runtime, stage } = this.#followed
    const progress = await runtime.ledger.progress(stage.name)
    if (progress.fingerprint === stage.fingerprint) return progress
    throw new MillraceError('conflict', {
      code: 'redefined',
      cause: `"${stage.name}" has not been built under its present definition.`,
      fix: 'Let it run, and verify again.',
    })
  }

  async #advance(to: Position): Promise<void> {
    for (const stream of this.#truth.streams) await this.#take(stream, to, false)
  }

  async #take(stream: StreamDefinition, to: Position, isShown: boolean): Promise<void> {
    const [log, { name }] = [this.#log, stream]
    const total = log.distance(name, this.#position, to)
    if (total === 0) return
    let done = 0
    for await (const { from, messages } of this.#history.between(name, this.#position, to)) {
      if (log.distance(name, from, await log.skipDropped(from, [name])) > 0) throw new Overtaken(name)
      for (const message of messages) {
        const version = readMessage(this.#followed.view, message, stream)
        if (version && 'key' in version)
          this.#truth.put(stream, { ...version, partition: message.partition ?? 0 })
      }
      done += messages.length
      const text = `${counted(done, 'message')} of ${name} read`
      if (isShown) this.#verifying.advance({ fraction: Math.min(1, done / total), text })
    }
    this.#position = log.merge([this.#position, log.restrict(to, [name])])
    this.#isAhead = true
  }

  async #borrow(stream: StreamDefinition): Promise<void> {
    const { view, tables } = this.#followed
    const node = view.nodes.find((each) => each.stream.name === stream.name) as ViewNode
    this.borrowed.push(stream.name)
    for await (const rows of scanPages(tables.of(node), PAGE_ROWS)) {
      for (const row of rows) {
        const text = row.value || null
        if (text === null || objectIn(text))
          this.#truth.put(stream, { key: row.key, text, variation: variationIn(row), partition: 0 })
      }
      this.#verifying.signal?.throwIfAborted()
      await breathe()
    }
  }
}
