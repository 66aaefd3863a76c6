import type { Logger } from '../../model/logger.ts'
import { messageOf } from '../../model/problem.ts'
import type { Surroundings } from './context.ts'
import { Hub } from './hub.ts'

const RETRY_MS = 1000

/** Keeps a hub running. When its store fails, it loads another from what is on disk, until one works. */
export class Supervisor {
  /** Undefined while clients cannot be served. */
  hub: Hub | undefined
  failure: string | undefined
  readonly #surroundings: Surroundings
  readonly #logger: Logger
  #cancelRetry: (() => void) | undefined
  #recovering: Promise<void> | undefined
  #isClosed = false

  constructor(surroundings: Surroundings, logger: Logger) {
    this.#surroundings = surroundings
    this.#logger = logger
  }

  /** Rejects unless the store could be both read and written. */
  async load(): Promise<void> {
    const saved = await this.#surroundings.store.load()
    const hub = await new Promise<Hub>((resolve, reject) => {
      let serving: Hub | undefined
      const loaded = new Hub(this.#surroundings, saved, (error) => {
        if (serving) this.#failed(error, serving)
        else reject(error)
      })
      loaded.context.journal.afterCommit({
        committed: () => {
          serving = loaded
          resolve(loaded)
        },
      })
    })
    if (this.#isClosed) await hub.close()
    else if (!hub.context.journal.hasFailed) {
      this.hub = hub
      if (this.failure !== undefined) this.#logger.info({}, 'the MQTT broker stores messages again')
      this.failure = undefined
    }
  }

  async close(): Promise<void> {
    const { hub } = this
    this.#isClosed = true
    this.hub = undefined
    this.#cancelRetry?.()
    await Promise.all([this.#recovering, hub?.close()])
  }

  #failed(error: unknown, failedHub?: Hub): void {
    const cause = messageOf(error)
    if (cause !== this.failure) this.#logger.error({ err: error }, 'the MQTT broker cannot store messages')
    this.failure = cause
    this.hub = undefined
    // A commit may still be pending, if the fault was in a read.
    const settled = failedHub?.context.journal.settled()
    this.#recovering = settled
    if (this.#isClosed) return
    this.#cancelRetry = this.#surroundings.clock.after(RETRY_MS, () => {
      this.#recovering = this.#recover(settled)
    })
  }

  async #recover(settled: Promise<void> | undefined): Promise<void> {
    await settled
    await this.load().catch((error) => this.#failed(error))
  }
}
