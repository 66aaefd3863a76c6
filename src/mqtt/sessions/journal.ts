import type { Change, MqttStore } from '../store.ts'

/** What a batch may weigh before those who fill it are made to wait. */
const BATCH_BYTES = 8 * 2 ** 20
/** What a change weighs without its payload. It keeps a batch to a few thousand rows, and so a commit short. */
export const CHANGE_BYTES = 2048
const NUMBERS_RESERVED = 1_000_000

export interface Waiter {
  committed(): void
}

export interface LateWriter {
  /** The last chance to add to the batch. */
  sealing(): void
}

/**
 * Gathers changes into batches, and commits one batch at a time. The broker changes its memory at once, and holds
 * back whatever it sends until the batch is durable. So no client ever learns what a crash could undo.
 */
export class Journal {
  readonly #store: MqttStore
  readonly #failed: (error: unknown) => void
  #changes: Change[] = []
  #waiters: Waiter[] = []
  #lateWriters: LateWriter[] = []
  #bytes = 0
  #batch = 1
  #durableBatch = 0
  #isWanted = false
  #running: Promise<void> | undefined
  #hasFailed = false
  #lastNumber: number
  #reserved: number

  /** After it has called `failed`, it commits nothing and wakes nobody. */
  constructor(store: MqttStore, reserved: number, failed: (error: unknown) => void) {
    this.#store = store
    this.#failed = failed
    this.#lastNumber = reserved
    this.#reserved = reserved
    this.#reserve()
  }

  /** The number of the batch that is being gathered. */
  get batch(): number {
    return this.#batch
  }

  get isFull(): boolean {
    return this.#bytes >= BATCH_BYTES
  }

  get hasFailed(): boolean {
    return this.#hasFailed
  }

  isDurable(batch: number): boolean {
    return batch <= this.#durableBatch
  }

  /** Higher than any before it, also before a crash. */
  nextNumber(): number {
    if (this.#lastNumber === this.#reserved) this.#reserve()
    return ++this.#lastNumber
  }

  add(change: Change): void {
    this.#changes.push(change)
    this.#bytes += CHANGE_BYTES
    this.#want()
  }

  /** Counts memory that is held until the batch is durable. */
  weigh(bytes: number): void {
    this.#bytes += bytes
  }

  beforeCommit(writer: LateWriter): void {
    this.#lateWriters.push(writer)
    this.#want()
  }

  /** Waiters are woken in the order in which they came, once all that was added before them is durable. */
  afterCommit(waiter: Waiter): void {
    this.#waiters.push(waiter)
    this.#want()
  }

  /** Resolves once there is nothing left to commit, or a commit has failed. */
  async settled(): Promise<void> {
    while (this.#running) await this.#running
  }

  /** Gives up what has been gathered, as memory can no longer be trusted to match it. */
  fail(error: unknown): void {
    if (this.#hasFailed) return
    this.#hasFailed = true
    this.#failed(error)
  }

  #reserve(): void {
    this.#reserved += NUMBERS_RESERVED
    this.add({ type: 'reserve', upTo: this.#reserved })
  }

  #want(): void {
    this.#isWanted = true
    this.#running ??= this.#run()
  }

  async #run(): Promise<void> {
    try {
      do {
        // All that the sockets hold in this turn of the event loop shares the commit.
        await new Promise((resolve) => setImmediate(resolve))
        if (!this.#hasFailed) await this.#commit()
      } while (this.#isWanted && !this.#hasFailed)
    } catch (error) {
      this.fail(error)
    }
    this.#running = undefined
  }

  async #commit(): Promise<void> {
    for (const writer of this.#lateWriters) writer.sealing()
    const changes = this.#changes
    const waiters = this.#waiters
    this.#changes = []
    this.#waiters = []
    this.#lateWriters = []
    this.#bytes = 0
    this.#isWanted = false
    this.#batch++
    if (changes.length > 0) await this.#store.commit(changes)
    this.#durableBatch++
    for (const waiter of waiters) if (!this.#hasFailed) waiter.committed()
  }
}
