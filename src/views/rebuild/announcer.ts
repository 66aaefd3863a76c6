import { breathe } from '../../runtime/breathe.ts'
import type { Effects } from '../../runtime/stage.ts'
import type { Row, Table } from '../../storage/store.ts'
import { type Assembled, Emitter, type LastEmitted, TOO_LARGE } from '../engine/emit.ts'
import { SLICE_CHARACTERS_MAX, SLICE_DOCUMENTS_MAX } from '../engine/refresh.ts'
import {
  documentIn,
  documentKey,
  documentRange,
  headIdIn,
  isDraft,
  readMeta,
} from '../stored/document-row.ts'
import type { Handover, ViewState } from '../stored/state.ts'
import type { View } from '../view.ts'
import { Rekeying } from './rekeying.ts'

/** The passes of a handover. */
const GONE_HEADS = 0
const DRAFTS = 1
const LEFTOVERS = 2
const ENDED = 3

/** No key is empty, so a look-up of this finds nothing. */
const NO_KEY = ''

/**
 * Tells the stream what a takeover has changed. Until a document is announced, readers have its draft, and the
 * old table has what the stream was last told. Announcing emits the difference, and takes the row out of the old
 * table in the same commit.
 */
export class Announcer {
  readonly #handover: Handover
  readonly #own: Table
  readonly #told: Table
  readonly #keys: Rekeying
  readonly #lastEmitted: LastEmitted
  readonly #emitter: Emitter

  constructor(view: View, state: ViewState, handover: Handover, own: Table, told: Table) {
    this.#handover = handover
    this.#own = own
    this.#told = told
    this.#keys = new Rekeying(handover.from.heads, state.shelf.heads)
    const toldKeys = (keys: readonly string[]): string[] => keys.map((key) => this.#toldKey(key))
    this.#lastEmitted = {
      getMeta: (keys) => told.getMeta(toldKeys(keys)),
      get: async (keys) =>
        (await told.get(toldKeys(keys))).map((row, at) => row && { ...row, key: keys[at] as string }),
    }
    this.#emitter = new Emitter(view, own, state, this.#lastEmitted)
  }

  /** A gone HEAD's documents may share their keys with others, and a reader that goes by key needs those last. */
  get isUrgent(): boolean {
    return this.#handover.pass === GONE_HEADS && this.#keys.goneHeads.length > 0
  }

  get hasEnded(): boolean {
    return this.#handover.pass === ENDED
  }

  /** Announces a slice. */
  async step(effects: Effects): Promise<void> {
    const handover = this.#handover
    if (handover.pass === GONE_HEADS && !this.isUrgent) handover.pass = DRAFTS
    const stored = await this.#nextKeys()
    if (stored.length === 0) {
      Object.assign(handover, { pass: handover.pass + 1, after: undefined })
      return
    }
    const prefix = documentKey(headIdIn(stored[0] as string), '')
    const ofHead = stored.filter((key) => key.startsWith(prefix))
    const keys = handover.pass === DRAFTS ? ofHead : ofHead.map((key) => this.#keys.newKey(key))
    const due = await this.#unannounced(keys)
    const count = due.length > 0 ? await this.#announce(due, effects) : 0
    const passed = count < due.length ? keys.indexOf(due[count] as string) : keys.length
    handover.after = ofHead[passed - 1]
    if (handover.pass === DRAFTS) handover.done += passed
  }

  /**
   * Comes before one HEAD's documents are emitted, so that a change has a message apart from the rebuild's.
   * True if it has announced some of them, which takes the turn.
   */
  async precede(keys: readonly string[], effects: Effects): Promise<boolean> {
    const due = this.hasEnded ? [] : await this.#unannounced(keys)
    return due.length > 0 && (await this.#announce(due, effects)) > 0
  }

  async #nextKeys(): Promise<string[]> {
    const { pass, after } = this.#handover
    const rowsMax = SLICE_DOCUMENTS_MAX
    if (pass !== GONE_HEADS) return (pass === LEFTOVERS ? this.#told : this.#own).keys({ after, rowsMax })
    for (const id of this.#keys.goneHeads) {
      const keys = await this.#told.keys({ ...documentRange(id), rowsMax })
      if (keys.length > 0) return keys
    }
    return []
  }

  async #unannounced(keys: readonly string[]): Promise<string[]> {
    const [own, told] = await Promise.all([this.#own.getMeta(keys), this.#lastEmitted.getMeta(keys)])
    return keys.filter((_, at) => told[at] !== undefined || isDraft(own[at]))
  }

  /** Deals with the first of one HEAD's documents, at least one. Says how many. */
  async #announce(keys: readonly string[], effects: Effects): Promise<number> {
    const drafts = await this.#own.getPage(keys)
    const documents = drafts.map(
      (draft, at): Assembled => ({
        key: keys[at] as string,
        text: draft ? (documentIn(draft.value) ?? TOO_LARGE) : null,
        fromSnapshot: false,
      }),
    )
    await breathe()
    const start = effects.writes.length
    const { count } = await this.#emitter.emit(documents, SLICE_CHARACTERS_MAX, { backfill: true }, effects)
    const written = new Set(effects.writes.slice(start).map(({ key }) => key))
    const metas = await this.#lastEmitted.getMeta(keys.slice(0, count))
    for (const [at, meta] of metas.entries()) {
      if (meta === undefined) continue
      const [key, toldKey] = [keys[at] as string, this.#toldKey(keys[at] as string)]
      effects.writes.push({ table: this.#told, key: toldKey, value: null })
      if (!written.has(key)) effects.writes.push({ ...(drafts[at] as Row), table: this.#own, meta })
      // Its entry in the replay queue goes by the old key.
      if (toldKey !== key && readMeta(meta).oversize) effects.resolved.push(toldKey)
    }
    return count
  }

  #toldKey(key: string): string {
    return this.#keys.oldKey(key) ?? NO_KEY
  }
}
