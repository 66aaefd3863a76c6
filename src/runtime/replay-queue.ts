import { createHash, randomInt } from 'node:crypto'
import type { Clock } from '../model/clock.ts'
import { CODE_TOP, encode } from '../model/code.ts'
import { fieldText } from '../model/json-text.ts'
import { type LoggedMessage, type Message, messageText } from '../model/message.ts'
import { MillraceError } from '../model/problem.ts'
import { type Batch, type Log, type Position, type Shard, WHOLE } from '../storage/log.ts'
import { findPages, scanPages } from '../storage/paging.ts'
import type { Refusal } from '../storage/storage.ts'
import { justAfter, type Row, type Store, type Table, type Write } from '../storage/store.ts'
import type { Group } from './groups.ts'

/** Where a change stood in its stream, or would have: `skip` messages after `position`. */
export interface Standing {
  readonly stream: string
  readonly position: Position
  readonly skip: number
  /** Retention dropped later messages from the log that the stream was moved from. */
  readonly isOutlived?: boolean
}

/** Something that a stage or a stream could not take. */
export interface Rejection {
  readonly group: Group
  /** The cause and the fix. */
  readonly reason: string
  /** A `{"key","payload"}` message, or the record as it arrived, which need not be JSON. */
  readonly message: string
  readonly file?: string | undefined
  readonly line?: number | undefined
  /** Lets a replay see whether the key has moved on since. */
  readonly standing?: Standing | undefined
  /** Rejections with one subject share one entry, which `Effects.resolved` can withdraw. */
  readonly subject?: string | undefined
  /** The part of the stage that it concerns, under whose name it is listed. */
  readonly part?: string | undefined
  /** Whatever else the rejecter needs in order to try again. */
  readonly context?: string | undefined
}

export interface QueueEntry extends Rejection {
  /** Ids sort by time, except those made from a subject. */
  readonly id: string
  /** The stage's name, or the stream's if the record was rejected on the way in. */
  readonly stage: string
  readonly intake: boolean
  /** The shard that rejected it, and so is the one to try it again. Left out for the first. */
  readonly shard?: number | undefined
  readonly timeMs: number
  /** A replay found a later change to the same key, and left this one alone. */
  readonly superseded?: boolean
  /** Waits for its stage to try it again. */
  readonly requested?: boolean
  /** The message as it was rejected, if it has been edited since. */
  readonly original?: string
}

/** A record that could not go into a stream. */
export interface TurnedAway {
  readonly stream: string
  readonly rejection: Rejection
  /** How many of its commit's messages, for any stream, came before it. */
  readonly at: number
}

export type Rejecter = Pick<QueueEntry, 'stage' | 'intake' | 'shard'>

/** Picks the entries that have all of what it names. */
export interface Sieve {
  readonly stage?: string | undefined
  readonly group?: Group | undefined
}

export const QUEUE_TABLE = { name: 'replay-queue', indexes: [{ multi: false }, { multi: false }] }

const BY_STAGE = 0
const BY_REQUEST = 1
const PAGE_ROWS = 256

/** The rejection of one message of a stage's batch. `rejectedMessage` gives the message back. */
export function rejectMessage(batch: Batch, index: number, group: Group, reason: string): Rejection {
  const { key, payload, ...context } = batch.messages[index] as LoggedMessage
  const { stream, partition, offset } = context
  return {
    group,
    reason,
    file: partition === undefined ? undefined : `${stream}, partition ${partition}, offset ${offset}`,
    message: messageText({ key, payload }),
    standing: { stream, position: batch.positionAfter(index + 1), skip: 0 },
    context: JSON.stringify(context),
  }
}

export function rejectedMessage({ message, context }: Rejection): LoggedMessage {
  const payload = fieldText(message, 'payload')
  return {
    ...JSON.parse(context ?? '{}'),
    key: fieldText(message, 'key'),
    payload: payload === 'null' ? null : payload,
  }
}

/** Reads the queue, and prepares the writes that change it, for the caller to commit with its own. */
export class ReplayQueue {
  readonly #table: Table
  readonly #clock: Clock
  /** Keeps apart the ids of processes that reject in the same millisecond. */
  readonly #writer = base36(randomInt(36 ** 3), 3)
  #lastTick = 0

  private constructor(table: Table, clock: Clock) {
    this.#table = table
    this.#clock = clock
  }

  static async open(store: Store, clock: Clock): Promise<ReplayQueue> {
    return new ReplayQueue(await store.table(QUEUE_TABLE), clock)
  }

  /** An entry that is rejected anew keeps its id. */
  add(rejecter: Rejecter, rejection: Rejection | QueueEntry): Write {
    if ('id' in rejection) return this.update({ ...rejection, requested: false })
    const timeMs = this.#clock.nowMs()
    const id =
      rejection.subject === undefined ? this.#nextId(timeMs) : subjectId(rejecter.stage, rejection.subject)
    return this.update({ ...rejection, ...rejecter, id, timeMs })
  }

  /**
   * Queues records beside the messages of their commit, which has yet to be made. Another sender may commit first.
   * A replay then takes some older changes for newer, never the reverse.
   */
  async addTurnedAway(
    records: readonly TurnedAway[],
    messages: readonly Message[],
    log: Log,
  ): Promise<Write[]> {
    const ends = new Map<string, Position>()
    const counts = new Map<string, number>()
    const writes: Write[] = []
    let counted = 0
    for (const { stream, rejection, at } of records) {
      for (const message of messages.slice(counted, at))
        counts.set(message.stream, (counts.get(message.stream) ?? 0) + 1)
      counted = at
      const position = ends.get(stream) ?? (await log.end([stream]))
      ends.set(stream, position)
      const standing = { stream, position, skip: log.hasOneOrder ? (counts.get(stream) ?? 0) : 0 }
      writes.push(this.add({ stage: stream, intake: true }, { ...rejection, standing }))
    }
    return writes
  }

  /** Queues a message under the stream that it was on its way into. */
  addRefused(
    { message: { stream, key, payload }, reason }: Refusal,
    origin: Pick<Rejection, 'file' | 'line' | 'standing'> = {},
  ): Write {
    const rejection: Rejection = {
      group: 'Data validation',
      reason,
      message: messageText({ key, payload }),
      ...origin,
    }
    return this.add({ stage: stream, intake: true }, rejection)
  }

  update(entry: QueueEntry): Write {
    const stage = encode(entry.stage)
    const terms = [encode(entry.part ?? entry.stage), entry.requested ? stage : null]
    return { table: this.#table, key: entry.id, value: JSON.stringify(entry), terms }
  }

  remove(id: string): Write {
    return { table: this.#table, key: id, value: null }
  }

  withdraw(stage: string, subject: string): Write {
    return this.remove(subjectId(stage, subject))
  }

  async get(ids: readonly string[]): Promise<(QueueEntry | undefined)[]> {
    const rows = await this.#table.get(ids.map((id) => (/^\w+$/.test(id) ? id : '')))
    return rows.map((row) => row && entryOf(row))
  }

  /** Like `get`, but throws if any is missing. */
  async require(ids: readonly string[]): Promise<QueueEntry[]> {
    const entries = await this.get(ids)
    const unknown = ids.filter((_, index) => !entries[index])
    if (unknown.length === 0) return entries as QueueEntry[]
    throw new MillraceError('not-found', {
      code: 'unknown-entry',
      cause: `the replay queue has no entry ${unknown.map((id) => JSON.stringify(id)).join(', ')}.`,
      fix: 'List the entries with `millrace errors`.',
    })
  }

  /** Of entries that were handed to their stages: how many were rejected again, and how many have yet to be tried. */
  async countRemaining(ids: readonly string[]): Promise<{ failed: number; waiting: number }> {
    const counts = { failed: 0, waiting: 0 }
    for (let at = 0; at < ids.length; at += PAGE_ROWS)
      for (const entry of await this.get(ids.slice(at, at + PAGE_ROWS)))
        if (entry) counts[entry.requested ? 'waiting' : 'failed']++
    return counts
  }

  /** The entries in order of id, a page at a time. No page is empty. */
  async *pages({ stage, group }: Sieve = {}, afterId = ''): AsyncGenerator<QueueEntry[]> {
    const term = encode(stage ?? '')
    const probe = { from: term, to: justAfter(term), afterKey: afterId }
    const pages =
      stage === undefined
        ? scanPages(this.#table, PAGE_ROWS, afterId)
        : findPages(this.#table, BY_STAGE, probe, PAGE_ROWS)
    for await (const rows of pages) {
      const entries = rows.map(entryOf).filter((entry) => group === undefined || entry.group === group)
      if (entries.length > 0) yield entries
    }
  }

  /** Some of the entries that wait for this stage, or for one of its shards, to try them again. */
  async requested(stage: string, { index, count }: Shard = WHOLE): Promise<QueueEntry[]> {
    for await (const rows of findPages(this.#table, BY_REQUEST, encode(stage), PAGE_ROWS)) {
      const entries = rows.map(entryOf).filter(({ shard = 0 }) => shard % count === index)
      if (entries.length > 0) return entries
    }
    return []
  }

  /** How many entries each of these stages or streams has. */
  count(stages: readonly string[]): Promise<number[]> {
    return this.#table.count(BY_STAGE, stages.map(encode))
  }

  /** The names under which there are entries, also those of stages that are gone. */
  names(): Promise<string[]> {
    return this.#namesIn(BY_STAGE, ({ stage, part = stage }) => part)
  }

  /** The stages that have entries to try again. */
  requesters(): Promise<string[]> {
    return this.#namesIn(BY_REQUEST, ({ stage }) => stage)
  }

  async #namesIn(index: number, nameOf: (entry: QueueEntry) => string): Promise<string[]> {
    const names: string[] = []
    for (let from = ''; ; ) {
      const [found] = await this.#table.find(index, [{ from, to: CODE_TOP }], 1)
      const row = found?.rows[0]
      if (!row) return names
      const name = nameOf(entryOf(row))
      names.push(name)
      from = justAfter(encode(name))
    }
  }

  #nextId(timeMs: number): string {
    this.#lastTick = Math.max(this.#lastTick + 1, timeMs * 1000)
    return base36(this.#lastTick, 11) + this.#writer
  }
}

function entryOf(row: Row): QueueEntry {
  return JSON.parse(row.value)
}

function subjectId(stage: string, subject: string): string {
  return `s${createHash('sha256').update(`${stage}\n${subject}`).digest('hex').slice(0, 15)}`
}

function base36(value: number, width: number): string {
  return value.toString(36).padStart(width, '0')
}
