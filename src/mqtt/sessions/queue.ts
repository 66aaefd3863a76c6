import { isFleeting, type Message } from '../message.ts'
import type { Entry, MessageEntry, RetainedEntry } from '../store.ts'
import type { Context } from './context.ts'
import { Fifo } from './fifo.ts'
import { CHANGE_BYTES, type LateWriter } from './journal.ts'

const PAGE_ENTRIES = 128

interface Fresh {
  readonly entry: Entry
  readonly message: Message | undefined
}

/**
 * What waits for one session or one group. Memory holds a page of the oldest entries and those of the open batch.
 * An entry that is taken before its batch is sealed never reaches the store.
 */
export class Queue implements LateWriter {
  readonly id: number
  readonly #context: Context
  /** Read from the store and not yet taken, the oldest last. */
  #page: Entry[] = []
  #takenSequence = 0
  #hasStored: boolean
  #storedInBatch = 0
  #fresh: Fifo<Fresh> | undefined
  /** By filter, the sequence of the entry for its retained messages. It forgets those from before a restart. */
  #retainedEntries: Map<string, number> | undefined

  constructor(context: Context, id: number, mayHaveStored: boolean) {
    this.#context = context
    this.id = id
    this.#hasStored = mayHaveStored
  }

  /** It may take a `peek` to find out that it is. */
  get isEmpty(): boolean {
    return !this.#hasStored && this.#fresh?.first === undefined
  }

  /** Without its message, an entry can be taken only once the store has it, and so all that came before it. */
  push(entry: Entry, message?: Message): void {
    if (message && isFleeting(message)) return
    if (!this.#fresh) {
      this.#fresh = new Fifo()
      this.#context.journal.beforeCommit(this)
    }
    this.#fresh.push({ entry, message })
    this.#context.journal.weigh(CHANGE_BYTES)
  }

  /** In the place of one that still waits for that filter, so that subscribing again and again piles nothing up. */
  pushRetained(filter: string): void {
    this.withdrawRetained(filter)
    const sequence = this.#context.journal.nextNumber()
    this.#retainedEntries ??= new Map()
    this.#retainedEntries.set(filter, sequence)
    this.push({ sequence, filter, afterTopic: '' })
  }

  /** An entry that is in the page already still has its turn. */
  withdrawRetained(filter: string): void {
    const sequence = this.#retainedEntries?.get(filter)
    if (sequence === undefined) return
    this.#forgetRetained(filter)
    this.#context.journal.add({ type: 'removeEntry', queue: this.id, sequence })
  }

  /** The oldest entry. If there is none and the queue is not empty, ask again after a commit. */
  peek(): Entry | undefined {
    if (this.#hasStored && this.#page.length === 0) this.#readPage()
    if (this.#hasStored) return this.#page.at(-1)
    const fresh = this.#fresh?.first
    return fresh?.message && fresh.entry
  }

  /** The message of the entry that `peek` gave, unless retention has removed it. */
  messageOf(oldest: MessageEntry): Message | undefined {
    return this.#hasStored ? this.#context.store.read(oldest.record) : this.#fresh?.first?.message
  }

  /** Removes the entry that `peek` gave. */
  shift(): void {
    const stored = this.#page.pop()
    if (stored) {
      this.#takenSequence = stored.sequence
      if ('filter' in stored && this.#isLatest(stored)) this.#forgetRetained(stored.filter)
      this.#context.journal.add({ type: 'removeEntry', queue: this.id, sequence: stored.sequence })
    } else this.#fresh?.shift()
  }

  /** Notes how far the entry that `peek` gave has got. */
  advance(entry: RetainedEntry): void {
    this.#page[this.#page.length - 1] = entry
    this.#context.journal.add({ type: 'putEntry', queue: this.id, entry })
  }

  /** Frees the page. The next `peek` must come after a commit, so that the store knows of every `advance`. */
  rest(): void {
    this.#page = []
  }

  remove(): void {
    if (this.#hasStored) this.#context.journal.add({ type: 'removeQueue', queue: this.id })
    this.#hasStored = false
    this.#page = []
    this.#fresh = undefined
  }

  sealing(): void {
    const { journal } = this.#context
    for (const { entry } of this.#fresh?.takeAll() ?? []) {
      if ('filter' in entry && !this.#isLatest(entry)) continue
      journal.add({ type: 'putEntry', queue: this.id, entry })
      this.#hasStored = true
      this.#storedInBatch = journal.batch
    }
    this.#fresh = undefined
  }

  #isLatest({ filter, sequence }: RetainedEntry): boolean {
    return this.#retainedEntries?.get(filter) === sequence
  }

  #forgetRetained(filter: string): void {
    this.#retainedEntries?.delete(filter)
    if (this.#retainedEntries?.size === 0) this.#retainedEntries = undefined
  }

  #readPage(): void {
    const { store, journal } = this.#context
    this.#page = store.entries(this.id, this.#takenSequence, PAGE_ENTRIES).toReversed()
    if (this.#page.length === 0 && journal.isDurable(this.#storedInBatch)) this.#hasStored = false
  }
}
