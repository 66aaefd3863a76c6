import type { Effects } from '../../runtime/stage.ts'
import type { Table } from '../../storage/store.ts'
import {
  type Assembled,
  type Emitted,
  type EmitterState,
  type Manner,
  TOO_LARGE,
  withinLimit,
} from '../engine/emit.ts'
import { documentTerms } from '../serving/indexes/terms.ts'
import { DRAFT_EPOCH, documentValue, hashOfValue, readMeta, writeMeta } from '../stored/document-row.ts'
import type { View } from '../view.ts'

/** Stands in for the emitter while a definition is being built: it stores the documents, and tells nobody. */
export class Drafter {
  readonly #view: View
  readonly #table: Table
  readonly #state: EmitterState

  constructor(view: View, table: Table, state: EmitterState) {
    this.#view = view
    this.#table = table
    this.#state = state
  }

  async emit(
    documents: readonly Assembled[],
    room: number,
    _: Manner,
    { writes }: Effects,
  ): Promise<Emitted> {
    const [table, state] = [this.#table, this.#state]
    const metas = await table.getMeta(documents.map(({ key }) => key))
    let count = 0
    let characters = 0
    for (; count < documents.length && characters < room; count++) {
      const { key, text: assembled } = documents[count] as Assembled
      const text = withinLimit(assembled, state.documentBytesMax)
      const last = metas[count]
      state.documents += Number(text !== null) - Number(last !== undefined)
      if (text === null) {
        if (last !== undefined) writes.push({ table, key, value: null })
      } else if (text === TOO_LARGE) {
        characters += state.documentBytesMax
        const meta = writeMeta({ epoch: DRAFT_EPOCH, hash: '', length: 0, oversize: true })
        writes.push({ table, key, value: '', meta })
      } else {
        const value = documentValue(text)
        const hash = hashOfValue(value)
        characters += value.length
        if (last !== undefined && readMeta(last).hash === hash) continue
        const meta = writeMeta({ epoch: DRAFT_EPOCH, hash, length: text.length, oversize: false })
        writes.push({ table, key, value, meta, terms: documentTerms(this.#view.indexes, text) })
      }
    }
    return { count, characters }
  }
}
