import type { Message } from '../model/message.ts'
import type { ReadLimits } from '../storage/log.ts'
import { MessagesRefused, type Storage } from '../storage/storage.ts'
import type { Write } from '../storage/store.ts'
import { type Edit, edited } from './edit.ts'
import {
  type QueueEntry,
  type Rejection,
  type ReplayQueue,
  rejectedMessage,
  type Sieve,
} from './replay-queue.ts'
import type { Stage } from './stage.ts'
import { findSuperseded, type QueuedChange, REPLAY_HEADER } from './superseded.ts'

/** The way into the streams, for records that were rejected there. */
export interface Intake {
  /** Reads the record again with today's settings: the messages that it gives, or why it still gives none. */
  retry(entry: QueueEntry): Promise<readonly Message[] | Pick<Rejection, 'group' | 'reason'>>
}

export type Selection = { readonly ids: readonly string[] } | Sieve

export interface ReplayCounts {
  /** Went into their stream, or were handed to their stage. */
  replayed: number
  /** Those of the replayed that a paused or failing stage has yet to try. */
  waiting?: number
  /** Still fail, or can only be discarded. They stay in the queue. */
  failed: number
  /** Were skipped because their key has moved on. They stay in the queue. */
  superseded: number
}

export interface ReplayOptions {
  readonly intake: Intake
  /** The stages that exist. An entry of any other stage can only be discarded. */
  readonly stages: readonly Stage[]
  /** Replays superseded changes too. */
  readonly force: boolean
}

/** Replays and discards entries of the queue. Each batch of entries is one commit. */
export class Replayer {
  readonly #storage: Storage
  readonly #queue: ReplayQueue
  readonly #limits: ReadLimits

  constructor(storage: Storage, queue: ReplayQueue, limits: ReadLimits) {
    this.#limits = limits
    this.#storage = storage
    this.#queue = queue
  }

  async discard(selection: Selection, stages: readonly Stage[], nowMs: number): Promise<number> {
    let discarded = 0
    for await (const entries of this.#select(selection)) {
      const messages = stages.flatMap(
        ({ name, discarded }) =>
          discarded?.(
            entries.filter(({ stage }) => stage === name),
            nowMs,
          ) ?? [],
      )
      await this.#storage.commit({ writes: entries.map(({ id }) => this.#queue.remove(id)), messages })
      discarded += entries.length
    }
    await this.#storage.flush()
    return discarded
  }

  /** Also gives the ids handed to each stage, which tries them in its next turn. */
  async replay(
    selection: Selection | Edit,
    options: ReplayOptions,
  ): Promise<[ReplayCounts, Map<string, string[]>]> {
    const counts: ReplayCounts = { replayed: 0, failed: 0, superseded: 0 }
    const handed = new Map<string, string[]>()
    const hand = ({ stage, id }: QueueEntry): void => {
      if (!handed.get(stage)?.push(id)) handed.set(stage, [id])
    }
    // Its stage may remove such an entry at any moment, and a write would bring it back to be replayed twice.
    const isHanded = ({ requested, stage }: QueueEntry): boolean =>
      requested === true && options.stages.some(({ name }) => name === stage)
    const pages =
      'message' in selection ? [[await this.#edited(selection, options)]] : this.#select(selection)
    for await (const page of pages) {
      const entries = page.filter((entry) => !isHanded(entry))
      page.filter(isHanded).forEach(hand)
      counts.replayed += page.length - entries.length
      const attempts = await Promise.all(entries.map((entry) => attempt(entry, options)))
      const changes = options.force ? [] : attempts.flatMap((each) => queuedChanges(each, options))
      const superseded = await findSuperseded(this.#storage.log, changes)
      const writes: Write[] = []
      const messages: Message[] = []
      for (const { entry, failed, retried } of attempts) {
        const outcome = failed ? 'failed' : superseded.has(entry.id) ? 'superseded' : 'replayed'
        counts[outcome]++
        if (outcome !== 'replayed') {
          writes.push(this.#queue.update(failed ? entry : { ...entry, superseded: true }))
        } else if (retried) {
          writes.push(this.#queue.remove(entry.id))
          messages.push(...retried.map((message) => markReplayed(message, entry)))
        } else {
          writes.push(this.#queue.update({ ...entry, requested: true }))
          hand(entry)
        }
      }
      const refused = await this.#commit(writes, messages, entries)
      counts.replayed -= refused
      counts.failed += refused
    }
    await this.#storage.flush()
    return [counts, handed]
  }

  /** Keeps the entries whose messages a broker would not take, and says how many they are. */
  async #commit(
    writes: Write[],
    messages: readonly Message[],
    entries: readonly QueueEntry[],
  ): Promise<number> {
    try {
      await this.#storage.commit({ writes, messages })
      return 0
    } catch (error) {
      if (!(error instanceof MessagesRefused)) throw error
      const reasons = new Map(
        error.refusals.map(({ message, reason }) => [message.headers?.[REPLAY_HEADER], reason]),
      )
      for (const entry of entries) {
        const reason = reasons.get(entry.id)
        if (reason !== undefined) writes.push(this.#queue.update({ ...entry, reason }))
      }
      await this.#storage.commit({ writes, messages: [] })
      return reasons.size
    }
  }

  /** It is stored only by the commit of its replay, whatever the outcome of that. */
  async #edited(edit: Edit, { stages }: ReplayOptions): Promise<QueueEntry> {
    const [entry] = await this.#queue.require([edit.id])
    return edited(entry as QueueEntry, edit, stages)
  }

  async *#select(selection: Selection): AsyncGenerator<QueueEntry[]> {
    if ('ids' in selection) yield this.#queue.require([...new Set(selection.ids)].sort())
    else yield* inBatches(this.#queue.pages(selection), this.#limits)
  }
}

/** The streams are searched for later changes once for each batch, so small ones would read them over and over. */
async function* inBatches(
  pages: AsyncIterable<QueueEntry[]>,
  limits: ReadLimits,
): AsyncGenerator<QueueEntry[]> {
  const batch: QueueEntry[] = []
  let bytes = 0
  for await (const page of pages) {
    batch.push(...page)
    for (const { message } of page) bytes += message.length
    if (batch.length < limits.messagesMax && bytes < limits.bytesMax) continue
    yield batch.splice(0)
    bytes = 0
  }
  if (batch.length > 0) yield batch
}

interface Attempt {
  readonly entry: QueueEntry
  readonly failed: boolean
  /** What a record that was rejected on the way in gives now. */
  readonly retried?: readonly Message[]
}

async function attempt(entry: QueueEntry, { intake, stages }: ReplayOptions): Promise<Attempt> {
  if (entry.group === 'Discard only') return { entry, failed: true }
  if (!entry.intake) return { entry, failed: stages.every(({ name }) => name !== entry.stage) }
  const result = await intake.retry(entry)
  if ('reason' in result)
    return { entry: { ...entry, group: result.group, reason: result.reason }, failed: true }
  return { entry, failed: false, retried: result }
}

function queuedChanges({ entry, failed, retried }: Attempt, { stages }: ReplayOptions): QueuedChange[] {
  const { id, standing } = entry
  if (failed || !standing) return []
  if (retried) return retried.map(({ key }) => ({ id, key, standing }))
  const superseding = stages.find(({ name }) => name === entry.stage)?.superseding
  if (superseding === 'none') return []
  const queued = rejectedMessage(entry)
  return [
    {
      id,
      key: queued.key,
      standing,
      yieldsTo: superseding && ((later, previous = queued) => superseding(later, queued, previous)),
    },
  ]
}

function markReplayed(message: Message, entry: QueueEntry): Message {
  return { ...message, headers: { ...message.headers, [REPLAY_HEADER]: entry.id } }
}
