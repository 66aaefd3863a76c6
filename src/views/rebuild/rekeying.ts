import { keyCode, keyFromCode } from '../../model/key.ts'
import { documentKey, headIdIn, keyCodeIn } from '../stored/document-row.ts'
import type { Shelf } from '../stored/state.ts'

type Heads = Shelf['heads']

/** Matches the document keys of two definitions. A HEAD may have a new key order and, if it is alone, a new id. */
export class Rekeying {
  readonly #old: Heads
  readonly #new: Heads
  readonly #isSingle: boolean
  readonly #isSame: boolean

  constructor(old: Heads, next: Heads) {
    this.#old = old
    this.#new = next
    this.#isSingle = old.length === 1 && next.length === 1
    this.#isSame = JSON.stringify(old) === JSON.stringify(next)
  }

  /** The ids of the old HEADs that have no successor. Their documents keep their keys. */
  get goneHeads(): string[] {
    const isKept = (id: string): boolean => this.#isSingle || this.#new.some((head) => head.id === id)
    return this.#old.map(({ id }) => id).filter((id) => !isKept(id))
  }

  newKey(oldKey: string): string {
    return this.#translate(oldKey, this.#new)
  }

  /** Undefined for a key that is not one of the new definition's, as from an old entry of the replay queue. */
  oldKey(newKey: string): string | undefined {
    const oldKey = this.#translate(newKey, this.#old)
    return this.newKey(oldKey) === newKey ? oldKey : undefined
  }

  #translate(key: string, heads: Heads): string {
    if (this.#isSame) return key
    const id = headIdIn(key)
    const head = heads.find((each) => this.#isSingle || each.id === id)
    return head ? documentKey(head.id, keyCode(keyFromCode(keyCodeIn(key)), head.key)) : key
  }
}
