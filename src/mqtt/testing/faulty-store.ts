import type { Publication } from '../message.ts'
import type { Admission, Change, MqttStore, Origin, RecordRef } from '../store.ts'

/** Stands between a broker and any store, to watch, stall and fail its commits. */
export class FaultyStore implements MqttStore {
  /** Those that reached the store. */
  readonly commits: (readonly Change[])[] = []
  /** Fails each commit, before the store has it or after. */
  failing: 'before' | 'after' | undefined
  /** Changes what the store admits. */
  onAdmit:
    | ((admit: () => Admission | Promise<Admission>, topic: string) => Admission | Promise<Admission>)
    | undefined
  admitted = 0
  readonly #store: MqttStore
  #stall: { reached(): void; readonly over: Promise<void> } | undefined
  #endStall: (() => void) | undefined

  constructor(store: MqttStore) {
    this.#store = store
  }

  /** Holds commits up until `proceed`. Resolves once one waits. */
  stall(): Promise<void> {
    const over = new Promise<void>((resolve) => {
      this.#endStall = resolve
    })
    return new Promise((reached) => {
      this.#stall = { reached, over }
    })
  }

  proceed(): void {
    this.#stall = undefined
    this.#endStall?.()
  }

  async commit(changes: readonly Change[]): Promise<void> {
    this.#stall?.reached()
    await this.#stall?.over
    if (this.failing !== 'before') {
      this.commits.push(changes)
      await this.#store.commit(changes)
    }
    if (this.failing) throw new Error('The disk is full.')
  }

  admit(publication: Publication, origin: Origin) {
    this.admitted++
    const admit = () => this.#store.admit(publication, origin)
    return this.onAdmit ? this.onAdmit(admit, publication.topic) : admit()
  }

  load() {
    return this.#store.load()
  }

  read(record: RecordRef) {
    return this.#store.read(record)
  }

  entries(queue: number, afterSequence: number, countMax: number) {
    return this.#store.entries(queue, afterSequence, countMax)
  }

  retained(prefix: string, afterTopic: string, countMax: number) {
    return this.#store.retained(prefix, afterTopic, countMax)
  }

  outbox(countMax: number) {
    return this.#store.outbox(countMax)
  }

  watchOutbox(wake: () => void) {
    return this.#store.watchOutbox(wake)
  }
}
