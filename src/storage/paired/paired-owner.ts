import type { Message } from '../../model/message.ts'
import type { Fence, Publisher } from '../halves.ts'
import type { Commit, Owner, Refusal } from '../storage.ts'
import type { Write } from '../store.ts'
import type { Outbox } from './outbox.ts'

export interface OwnerParts {
  readonly fence: Fence
  readonly outbox: Outbox
  readonly openPublisher: () => Promise<Publisher>
  /** Whether the shard goes on from where somebody with another store left it. Its outbox is then out of date. */
  readonly isOvertaken?: (() => Promise<boolean>) | undefined
  readonly flush: () => Promise<void>
  readonly afterCommit: () => void
}

/**
 * Commits to the store, and then to the log. No older message can land after a newer one: the publisher is
 * opened once, before the outbox is read or written, and whoever publishes anything later has fenced it.
 */
export class PairedOwner implements Owner {
  readonly atomic = false
  readonly #parts: OwnerParts
  #publisher: Publisher | undefined
  /** From the start of a commit until its messages are out. After a failure it stays set. */
  #owes = true

  constructor(parts: OwnerParts) {
    this.#parts = parts
  }

  async recover(): Promise<readonly Refusal[]> {
    this.#publisher ??= await this.#parts.openPublisher()
    const { isOvertaken, outbox } = this.#parts
    return this.#publish((await isOvertaken?.()) ? [] : await outbox.read())
  }

  async commit(commit: Commit): Promise<readonly Refusal[]> {
    if (this.#owes) throw new Error('An owner commits only when it owes no messages')
    const { fence, outbox, afterCommit } = this.#parts
    this.#owes = true
    await fence.write({ writes: commit.writes.concat(outbox.replace(commit)), relinks: commit.relinks })
    const refusals = await this.#publish(commit.messages)
    afterCommit()
    return refusals
  }

  async note(writes: readonly Write[]): Promise<void> {
    await this.#parts.fence.write({ writes })
    this.#parts.afterCommit()
  }

  async release(): Promise<void> {
    await Promise.allSettled([this.#publisher?.close(), this.#parts.fence.release()])
  }

  async #publish(messages: readonly Message[]): Promise<readonly Refusal[]> {
    let refusals: readonly Refusal[] = []
    if (messages.length > 0) {
      await this.#parts.flush()
      refusals = await (this.#publisher as Publisher).publish(messages)
    }
    this.#owes = false
    return refusals
  }
}
