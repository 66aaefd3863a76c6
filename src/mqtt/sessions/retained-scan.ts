import type { MqttStore, Retained, RetainedEntry } from '../store.ts'
import { hasWildcard, matches } from '../topic.ts'

const PAGE_TOPICS = 128

/** Walks the retained messages that a subscription may be owed, a page at a time. */
export class RetainedScan {
  readonly #store: MqttStore
  readonly #entry: RetainedEntry
  /** The next last. */
  #page: Retained[] = []
  #afterTopic: string
  #isLastPage = false

  constructor(store: MqttStore, entry: RetainedEntry) {
    this.#store = store
    this.#entry = entry
    this.#afterTopic = entry.afterTopic
  }

  /** Undefined at the end. */
  peek(): Retained | undefined {
    if (this.#page.length === 0 && !this.#isLastPage) this.#readPage()
    return this.#page.at(-1)
  }

  shift(): void {
    this.#page.pop()
  }

  /** One that is newer than the subscription is not owed, as it comes by the usual way. */
  isOwed({ topic, sequence }: Retained): boolean {
    return sequence < this.#entry.sequence && matches(this.#entry.filter, topic)
  }

  #readPage(): void {
    const { filter } = this.#entry
    const countMax = hasWildcard(filter) ? PAGE_TOPICS : 1
    // `a/#` matches `a` too, so its prefix has no slash.
    const prefix = filter.replace(/(?:\+.*|\/?#)$/s, '')
    this.#page = this.#store.retained(prefix, this.#afterTopic, countMax).toReversed()
    this.#afterTopic = this.#page[0]?.topic ?? this.#afterTopic
    this.#isLastPage = this.#page.length < PAGE_TOPICS
  }
}
