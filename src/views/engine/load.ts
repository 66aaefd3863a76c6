import { isBackfill } from '../../model/message.ts'
import type { Batch } from '../../storage/log.ts'

/**
 * Tells when a view is loading: it is behind by more than a batch, and applies its input without assembling,
 * so that each document is assembled once. A load ends with the messages that waited when it began, and
 * the next begins only when its documents are out, so that endless input cannot put them off for ever.
 * A snapshot has an end, so a load of nothing else goes on for as long as more of it waits.
 */
export class Load {
  #messagesLeft = 0
  #mayBegin = true
  #sawInput = false
  #isSnapshot = false

  get active(): boolean {
    return this.#messagesLeft > 0
  }

  /** Also just after a start, when there may be a load to go on with. */
  get prefersInput(): boolean {
    return this.active || !this.#sawInput
  }

  /** Says whether a load begins with this batch. */
  begins(batch: Batch): boolean {
    this.#sawInput = true
    if (!this.#mayBegin || batch.backlog === 0) return false
    this.#mayBegin = false
    this.#isSnapshot = true
    this.#messagesLeft = batch.messages.length + batch.backlog
    return true
  }

  took(count: number, batch: Batch): void {
    const waiting = batch.messages.length - count + batch.backlog
    this.#isSnapshot &&= this.active && batch.messages.every(isBackfill)
    this.#messagesLeft = this.#isSnapshot ? waiting : Math.min(this.#messagesLeft - count, waiting)
  }

  /** No input is waiting. */
  end(): void {
    this.#sawInput = true
    this.#messagesLeft = 0
  }

  /** Every document is out. */
  settled(): void {
    this.#mayBegin = !this.active
  }
}
