import { breathe } from '../../runtime/breathe.ts'
import type { Effects } from '../../runtime/stage.ts'
import type { Row, Table } from '../../storage/store.ts'
import { documentKey, headIdIn, keyCodeIn } from '../stored/document-row.ts'
import { isFromSnapshot, isShown } from '../stored/node-row.ts'
import type { View, ViewNode } from '../view.ts'
import { Assembler } from './assemble.ts'
import { Overflow } from './children.ts'
import { type Assembled, Emitter, type EmitterState, type Manner, TOO_LARGE } from './emit.ts'
import type { Fragments } from './fragments.ts'
import type { Records } from './records.ts'

/** A slice is one commit. */
export const SLICE_DOCUMENTS_MAX = 2048
export const SLICE_CHARACTERS_MAX = 8 * 2 ** 20

/** A chunk is assembled together. It is small, so that its pieces are gone before the collector has to move them. */
const CHUNK_DOCUMENTS_MAX = 128
/** Where each chunk costs round trips to a server, that matters more. */
export const SHARED_CHUNK_DOCUMENTS_MAX = 1024

/** `Refresher.refresh`, for one lane and one turn. */
export type Refresh = (documentKeys: readonly string[]) => Promise<number>

/** How a rebuild changes the way out for documents. */
export interface Outlet {
  readonly emitter?: Pick<Emitter, 'emit'>
  /** Comes before a slice. If it says true, it has used up the turn. */
  precede?(documentKeys: readonly string[], effects: Effects): Promise<boolean>
}

/** Brings documents up to date, in slices and chunks of such a size that memory stays flat and commits short. */
export class Refresher {
  readonly #view: View
  readonly #records: Records
  readonly #state: EmitterState
  readonly #assembler: Assembler
  readonly #emitter: Pick<Emitter, 'emit'>
  readonly #outlet: Outlet
  readonly #chunkSizeMax: number
  #chunkSize: number

  constructor(
    view: View,
    documents: Table,
    records: Records,
    fragments: Fragments,
    state: EmitterState,
    outlet: Outlet = {},
  ) {
    this.#view = view
    this.#records = records
    this.#state = state
    this.#chunkSizeMax = view.sinkId === undefined ? CHUNK_DOCUMENTS_MAX : SHARED_CHUNK_DOCUMENTS_MAX
    this.#chunkSize = this.#chunkSizeMax
    this.#assembler = new Assembler(records, fragments, view.shape)
    this.#emitter = outlet.emitter ?? new Emitter(view, documents, state)
    this.#outlet = outlet
  }

  /** Assembles and emits the first of these documents, all of one HEAD. Says how many: none only by its outlet. */
  async refresh(keys: readonly string[], manner: Manner, effects: Effects): Promise<number> {
    const headId = headIdIn(keys[0] as string)
    const head = this.#view.heads.find(({ id }) => id === headId)
    const prefix = documentKey(headId, '')
    const beyond = keys.findIndex((key, index) => index === SLICE_DOCUMENTS_MAX || !key.startsWith(prefix))
    const slice = beyond === -1 ? keys : keys.slice(0, beyond)
    if (await this.#outlet.precede?.(slice, effects)) return 0
    let done = 0
    for (let room = SLICE_CHARACTERS_MAX; done < slice.length && room > 0; await breathe()) {
      const chunk = slice.slice(done, done + this.#chunkSize)
      const documents = head ? await this.#assemble(head, chunk) : chunk.map(absent)
      const { count, characters } = await this.#emitter.emit(documents, room, manner, effects)
      effects.passAhead()
      done += count
      room -= characters
      this.#chunkSize =
        documents.length < chunk.length
          ? documents.length
          : Math.min(this.#chunkSizeMax, Math.ceil(this.#chunkSize * 1.25))
    }
    return done
  }

  /** The first of these documents: as many as fit in memory together. */
  async #assemble(head: ViewNode, keys: readonly string[]): Promise<Assembled[]> {
    const rows = await this.#records.get(head, keys.map(keyCodeIn))
    for (let count = rows.length; ; count = Math.ceil(count / 4)) {
      const texts = await this.#tryAssemble(head, rows.slice(0, count).filter(isShown), count === 1)
      if (!texts && count > 1) continue
      let next = 0
      return keys.slice(0, count).map((key, index) => {
        const row = rows[index]
        return isShown(row)
          ? { key, text: texts?.[next++] ?? TOO_LARGE, fromSnapshot: isFromSnapshot(row) }
          : absent(key)
      })
    }
  }

  async #tryAssemble(head: ViewNode, rows: readonly Row[], alone: boolean): Promise<string[] | undefined> {
    try {
      return await this.#assembler.assemble(
        head,
        rows,
        alone ? this.#state.documentBytesMax : SLICE_CHARACTERS_MAX,
      )
    } catch (error) {
      if (error instanceof Overflow) return undefined
      throw error
    }
  }
}

function absent(key: string): Assembled {
  return { key, text: null, fromSnapshot: false }
}
