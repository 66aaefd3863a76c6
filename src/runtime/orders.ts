import type { Clock } from '../model/clock.ts'
import type { Ledger } from './ledger.ts'
import { Recent } from './recent.ts'
import type { ReplayQueue } from './replay-queue.ts'

/** In a cluster, how long workers may take to notice a resume or a replay that was asked of another. */
const AGE_MS = 200

export interface OrderSources {
  readonly ledger: Ledger
  readonly queue: ReplayQueue
  readonly clock: Clock
  /** The names of the stages that can be rewound. */
  readonly rewindable: readonly string[]
  readonly isShared: boolean
}

/**
 * What people have asked of the stages, which each shard looks at whenever it wakes. A shared store is asked about
 * all stages at once, and not for each of them, so that an idle worker costs little however many it has.
 */
export class Orders {
  readonly #sources: OrderSources
  readonly #recent: Recent<unknown> | undefined

  constructor(sources: OrderSources) {
    this.#sources = sources
    this.#recent = sources.isShared ? new Recent(sources.clock, AGE_MS) : undefined
  }

  async isPaused(name: string): Promise<boolean> {
    const { ledger } = this.#sources
    if (!this.#recent) return ledger.isPaused(name)
    return (await this.#recent.get('paused', () => ledger.pausedNames())).includes(name)
  }

  /** False if the stage has no entries to replay. */
  async mayHaveReplays(name: string): Promise<boolean> {
    const { queue } = this.#sources
    if (!this.#recent) return true
    return (await this.#recent.get('replays', () => queue.requesters())).includes(name)
  }

  async rewindCount(name: string): Promise<number> {
    const { ledger, rewindable } = this.#sources
    if (!this.#recent) return (await ledger.rewinds(name)).count
    const all = await this.#recent.get('rewinds', () => ledger.rewindsOf(rewindable))
    return all[rewindable.indexOf(name)]?.count ?? 0
  }

  /** For when this process knows of a new one. */
  forget(): void {
    this.#recent?.forget()
  }
}
