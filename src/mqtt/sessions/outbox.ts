import type { Context } from './context.ts'
import type { Waiter } from './journal.ts'
import type { Router } from './router.ts'

const PAGE_RECORDS = 512

/** Routes the records that were inserted by other means than MQTT. Each leaves the outbox in the commit that routes it. */
export class Outbox implements Waiter {
  readonly #context: Context
  readonly #router: Router
  readonly #unwatch: () => void
  #isBusy = false
  #isStopped = false

  constructor(context: Context, router: Router) {
    this.#context = context
    this.#router = router
    this.#unwatch = context.store.watchOutbox(() => this.#wake())
    this.#wake()
  }

  stop(): void {
    this.#isStopped = true
    this.#unwatch()
  }

  /** The last page has left the store's outbox by now, so none is read twice. */
  committed(): void {
    this.#isBusy = false
    if (this.#isStopped) return
    const { store, journal } = this.#context
    for (const { id, record } of store.outbox(PAGE_RECORDS)) {
      const message = store.read(record)
      if (message) this.#router.route(record, message)
      journal.add({ type: 'removeOutgoing', id })
      this.#wake()
      if (journal.isFull) return
    }
  }

  #wake(): void {
    if (this.#isBusy) return
    this.#isBusy = true
    this.#context.journal.afterCommit(this)
  }
}
