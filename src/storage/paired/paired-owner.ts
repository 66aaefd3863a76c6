import type { Message } from '../../model/message.ts'
import type { Fence, Publisher } from '../halves.ts'
import type { Commit, Owner, Refusal } from '../storage.ts'
import type { Write } from '../store.ts'
import type { Outbox } from './outbox.ts'

export interface OwnerParts {
  readonly fence: Fence
  readonly outbox: Outbox
  readonly openPublisher: () => Promise<Publisher>
  /** Stands around the sending of what the outbox holds, and leaves that out if the shard goes on from elsewhere. */
  readonly resume?: ((repay: () => Promise<unknown>) => Promise<void>) | undefined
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
  /** Whether the log has taken all that the outbox holds, and the store has not failed since. */
  #isRepaid = false

  constructor(parts: OwnerParts) {
    this.#parts = parts
  }

  async recover(): Promise<readonly Refusal[]> {
    this.#publisher ??= await this.#parts.openPublisher()
    const { resume, outbox } = this.#parts
    const repay = async (): Promise<readonly Refusal[]> => this.#publish(await outbox.read())
    if (!resume) return repay()
    await resume(repay)
    this.#owes = false
    return []
  }

  async commit(commit: Commit): Promise<readonly Refusal[]> {
    if (this.#owes) throw new Error('An owner commits only when it owes no messages')
    const { fence, outbox, afterCommit } = this.#parts
    this.#owes = true
    this.#isRepaid = false
    await fence.write({ writes: commit.writes.concat(outbox.replace(commit)), relinks: commit.relinks })
    const refusals = await this.#publish(commit.messages)
    afterCommit()
    return refusals
  }

  async note(writes: readonly Write[]): Promise<void> {
    await this.#parts.fence.write({ writes }).catch((error) => {
      this.#isRepaid = false
      throw error
    })
    this.#parts.afterCommit()
  }

  /** A stage that fails commits no more, so without this its next owner would send its last messages again. */
  async release(): Promise<void> {
    const { fence, outbox } = this.#parts
    if (this.#isRepaid) await this.note(outbox.replace({ writes: [], messages: [] })).catch(() => {})
    await Promise.allSettled([this.#publisher?.close(), fence.release()])
  }

  async #publish(messages: readonly Message[]): Promise<readonly Refusal[]> {
    let refusals: readonly Refusal[] = []
    if (messages.length > 0) {
      await this.#parts.flush()
      refusals = await (this.#publisher as Publisher).publish(messages)
    }
    this.#owes = false
    this.#isRepaid = messages.length > 0 && refusals.length === 0
    return refusals
  }
}
