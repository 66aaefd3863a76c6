import { formatBytes } from '../../model/bytes.ts'
import { type Change, writeChange } from '../../model/change.ts'
import { keyTextFromCode } from '../../model/key.ts'
import { BACKFILL, type Headers, type Message, messageText } from '../../model/message.ts'
import type { Effects } from '../../runtime/stage.ts'
import type { Table } from '../../storage/store.ts'
import { documentTerms } from '../serving/indexes/terms.ts'
import { patchPayload } from '../serving/patch/payload.ts'
import {
  type DocumentMeta,
  documentIn,
  documentValue,
  hashOfValue,
  headIdIn,
  keyCodeIn,
  readMeta,
  UNSENT_EPOCH,
  writeMeta,
} from '../stored/document-row.ts'
import type { ViewState } from '../stored/state.ts'
import type { View } from '../view.ts'

export const TOO_LARGE = Symbol('too large')

/** A document as it should be now. Its text is null if there should be none. */
export interface Assembled {
  readonly key: string
  readonly text: string | null | typeof TOO_LARGE
  readonly fromSnapshot: boolean
}

interface Difference extends Assembled {
  readonly last: DocumentMeta | undefined
  /** The row's value and its hash. Both are empty without a text. */
  readonly value: string
  readonly hash: string
  /** Readers have this version already. */
  readonly isEmitted: boolean
}

/** How far one call came, and about how much text it handled. */
export interface Emitted {
  readonly count: number
  readonly characters: number
}

export type EmitterState = Pick<ViewState, 'epoch' | 'documentBytesMax' | 'documents'>

export interface Manner {
  readonly backfill: boolean
  /** Emits a document even if it is unchanged. */
  readonly forced?: boolean
}

/** Finds the rows of the documents as they were last emitted. */
export type LastEmitted = Pick<Table, 'get' | 'getMeta'>

export function withinLimit(text: Assembled['text'], bytesMax: number): Assembled['text'] {
  if (typeof text !== 'string' || text.length * 3 <= bytesMax) return text
  return text.length > bytesMax || Buffer.byteLength(text) > bytesMax ? TOO_LARGE : text
}

/** Emits the documents that differ from what was last emitted, and records them in the same commit. */
export class Emitter {
  readonly #view: View
  readonly #table: Table
  readonly #state: EmitterState
  readonly #last: LastEmitted

  constructor(view: View, table: Table, state: EmitterState, last: LastEmitted = table) {
    this.#view = view
    this.#table = table
    this.#state = state
    this.#last = last
  }

  /** Deals with the first of one HEAD's documents, until they fill `room` characters. */
  async emit(
    documents: readonly Assembled[],
    room: number,
    { backfill, forced = false }: Manner,
    effects: Effects,
  ): Promise<Emitted> {
    const [emitted, differences] = await this.#compare(documents, room, forced)
    const head = headIdIn((documents[0] as Assembled).key)
    const headers = backfill ? { head, ...BACKFILL } : { head }
    const wanted = differences.filter((difference) => this.#needsPrevious(difference)).map(({ key }) => key)
    const rows = wanted.length > 0 ? await this.#last.get(wanted) : []
    const previous = new Map(rows.map((row) => [row?.key, documentIn(row?.value)]))
    const countBefore = this.#state.documents
    for (const difference of differences) {
      const { key, text, last } = difference
      const before = previous.get(key) ?? null
      if (last?.oversize && text !== TOO_LARGE) effects.resolved.push(key)
      if (text === TOO_LARGE) this.#reject(difference, before, effects)
      else if (text === null) this.#delete(difference, before, headers, effects)
      else this.#put(difference, text, before, headers, effects)
    }
    effects.count('documents', this.#state.documents - countBefore)
    return emitted
  }

  async #compare(
    documents: readonly Assembled[],
    room: number,
    forced: boolean,
  ): Promise<[Emitted, Difference[]]> {
    const metas = await this.#last.getMeta(documents.map(({ key }) => key))
    const differences: Difference[] = []
    let count = 0
    let characters = 0
    for (; count < documents.length && characters < room; count++) {
      const { key, text: assembled, fromSnapshot } = documents[count] as Assembled
      const text = withinLimit(assembled, this.#state.documentBytesMax)
      const meta = metas[count]
      const last = meta === undefined ? undefined : readMeta(meta)
      // Hashing the value, not the text in it, copies the document's pieces together once for both uses.
      const value = typeof text === 'string' ? documentValue(text) : ''
      const digest = value && hashOfValue(value)
      const isEmitted = !forced && last?.hash === digest && last.epoch === this.#state.epoch
      const same = text === null ? !last : text !== TOO_LARGE && isEmitted && !last?.oversize
      if (!same) differences.push({ key, text, fromSnapshot, last, value, hash: digest, isEmitted })
      characters += Math.max(
        text === TOO_LARGE ? this.#state.documentBytesMax : value.length,
        last?.length ?? 0,
      )
    }
    return [{ count, characters }, differences]
  }

  #needsPrevious({ text, last }: Difference): boolean {
    if (!last?.hash) return false
    return (
      typeof text !== 'string' || this.#view.mode === 'operation-forwarding' || this.#view.mode === 'patch'
    )
  }

  #put(
    difference: Difference,
    text: string,
    before: string | null,
    headers: Headers,
    effects: Effects,
  ): void {
    const { key, last, hash } = difference
    const { mode, heads, indexes } = this.#view
    let value: string | Message = difference.value
    if (!difference.isEmitted) {
      const message = this.#message(key, this.#payloadOf(difference, text, before, headers), headers)
      effects.messages.push(message)
      // Compaction keeps the newest message of each key, so the row may point at it.
      if (mode === 'read-delete' && heads.length === 1) value = message
    }
    const meta = writeMeta({ epoch: this.#state.epoch, hash, length: text.length, oversize: false })
    effects.writes.push({ table: this.#table, key, value, meta, terms: documentTerms(indexes, text) })
    if (!last?.hash) this.#state.documents++
  }

  #payloadOf(difference: Difference, text: string, before: string | null, headers: Headers): string {
    const { last, hash, value } = difference
    if (this.#view.mode === 'read-delete') return value
    if (this.#view.mode !== 'patch') return writeChange(this.#changeOf(difference, text, before, headers))
    // An unchanged document is emitted only by force, for readers that may lack it.
    const hasBase = before !== null && last?.epoch === this.#state.epoch && last.hash !== hash
    return patchPayload(hasBase ? { text: before, hash: last.hash } : undefined, { text, hash })
  }

  #changeOf(
    { last, fromSnapshot }: Difference,
    after: string,
    before: string | null,
    headers: Headers,
  ): Change {
    if (this.#view.mode === 'key-only') return { op: 'r', before: null, after: null }
    if (before !== null && last?.epoch === this.#state.epoch) return { op: 'u', before, after }
    return { op: fromSnapshot || 'backfill' in headers ? 'r' : 'c', before: null, after }
  }

  #delete({ key, last }: Difference, before: string | null, headers: Headers, effects: Effects): void {
    effects.writes.push({ table: this.#table, key, value: null })
    if (!last?.hash) return
    const payload = writeChange({
      op: 'd',
      // With a document that a broker has refused, the delete would be refused too.
      before: this.#view.mode === 'key-only' || last.epoch === UNSENT_EPOCH ? null : before,
      after: null,
    })
    effects.messages.push(this.#message(key, payload, headers), this.#message(key, null, headers))
    this.#state.documents--
  }

  /** Readers keep the last version that fitted: a delete would tell them that the record is gone. */
  #reject({ key, last }: Difference, before: string | null, effects: Effects): void {
    const meta = writeMeta({ epoch: this.#state.epoch, hash: '', length: 0, ...last, oversize: true })
    effects.writes.push({
      table: this.#table,
      key,
      value: before === null ? '' : documentValue(before),
      meta,
      terms: before === null ? undefined : documentTerms(this.#view.indexes, before),
    })
    const keyText = keyTextFromCode(keyCodeIn(key))
    const limit = formatBytes(this.#state.documentBytesMax)
    effects.rejections.push({
      group: 'Data validation',
      reason:
        `The document ${keyText} is larger than ${limit}, and is emitted as soon as it fits. ` +
        'Raise limits.documentSize, or narrow the joins with "where".',
      message: messageText({ key: keyText, payload: null }),
      subject: key,
    })
  }

  #message(key: string, payload: string | null, headers: Headers): Message {
    return { stream: this.#view.output, key: keyTextFromCode(keyCodeIn(key)), payload, headers }
  }
}
