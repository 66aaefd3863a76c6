import type { Entry, Follower, RowChange } from './database.ts'

const PORTION_ENTRIES = 8192
const PORTION_LENGTH = 2 * 2 ** 20
/** What a change counts for whose large values are yet to be put back. */
const OMITTED_LENGTH = 32 * 2 ** 10

/** Cuts the log into the portions of commits. A transaction is cut only if it does not fit one, or truncates. */
export class Inbox {
  readonly #follower: Follower
  #entries: Entry[] = []
  /** Whether what is held fills a portion. The follower is then left to hold the server back. */
  #isFull = false

  constructor(follower: Follower) {
    this.#follower = follower
  }

  /** Whether `next` has something to give. Throws the follower's failure. */
  hasPortion(): boolean {
    if (this.#measure() > 0 && this.#isFull) return true
    this.#entries = this.#entries.concat(this.#follower.take())
    return this.#measure() > 0
  }

  next(): Entry[] {
    return this.#entries.splice(0, this.#measure())
  }

  #measure(): number {
    let [whole, length] = [0, 0]
    this.#isFull = true
    for (const [index, entry] of this.#entries.entries()) {
      if (entry.kind === 'truncate') return index + 1
      if (entry.kind === 'end') whole = index + 1
      else if (entry.kind === 'change') length += lengthOf(entry)
      if (index + 1 >= PORTION_ENTRIES || length >= PORTION_LENGTH) return whole || index + 1
    }
    this.#isFull = false
    return whole
  }
}

function lengthOf({ before, after, omitted }: RowChange): number {
  return (before?.length ?? 0) + (after?.length ?? 0) + (omitted?.length ? OMITTED_LENGTH : 0)
}
