import { objectFromPairs, TEXT_CODES } from '../model/code.ts'
import { isObject, type Json, type JsonObject } from '../model/json.ts'
import { keyCode, keyFromCode, keyTextFromCode } from '../model/key.ts'
import { MillraceError } from '../model/problem.ts'
import { suggest } from '../model/suggest.ts'
import type { Storage } from '../storage/storage.ts'
import type { Row, Table } from '../storage/store.ts'
import { ShardRows } from './cluster/shard-state.ts'
import { Assembler } from './engine/assemble.ts'
import { Cache } from './engine/cache.ts'
import { Overflow } from './engine/children.ts'
import { Fragments } from './engine/fragments.ts'
import { Records } from './engine/records.ts'
import { type Served, Serving } from './served.ts'
import { documentIn, documentKey, documentRange, headIdIn, keyCodeIn } from './stored/document-row.ts'
import { isShown } from './stored/node-row.ts'
import { StateRow, type ViewState } from './stored/state.ts'
import { Tables } from './stored/tables.ts'
import type { View, ViewNode } from './view.ts'

/** A key object, or the value of a key that has one field. */
export type KeyOrValue = Json

export interface StoredDocument {
  readonly head: string
  /** JSON text. */
  readonly key: string
  /** JSON text. */
  readonly text: string
}

export interface DocumentPage {
  readonly documents: readonly StoredDocument[]
  /** Gives the next page. Undefined after the last. */
  readonly cursor: string | undefined
}

export interface PageRequest {
  /** Without it, the documents of all HEADs. */
  readonly head?: string | undefined
  readonly cursor?: string | undefined
  readonly limit: number
}

/** Reads a view's documents, in any process. What it returns would survive a power cut. */
export class Documents {
  readonly #view: View
  readonly #storage: Pick<Storage, 'store' | 'flush'>
  readonly #serving: Serving

  constructor(view: View, storage: Pick<Storage, 'store' | 'flush'>) {
    this.#view = view
    this.#storage = storage
    this.#serving = new Serving(view, storage.store)
  }

  /** Every read of the documents goes through here. `work` keeps nothing, as it may be run again. */
  async read<Result>(work: (served: Served) => Promise<Result>): Promise<Result> {
    const result = await this.#serving.read(work)
    await this.#storage.flush()
    return result
  }

  /** The document that readers see, for the first of these keys that has one. */
  get(keys: readonly KeyOrValue[], headId?: string): Promise<string | undefined> {
    return this.read((served) => this.#stored(served, keys, headId))
  }

  /** The document as `{"value","dependencies"}`. For a flat view it is assembled now, from the stored records. */
  getNested(key: JsonObject, headId?: string): Promise<string | undefined> {
    return this.read((served) =>
      served.view.shape === 'nested'
        ? this.#stored(served, [key], headId)
        : this.#nested(served.view, key, headId),
    )
  }

  async #stored(
    { view, table }: Served,
    keys: readonly KeyOrValue[],
    headId?: string,
  ): Promise<string | undefined> {
    const rows = await table.get(await this.rowKeys(table, keys, headId, view))
    return rows.map((row) => documentIn(row?.value)).find((text) => text !== undefined)
  }

  async #nested(view: View, key: JsonObject, headId: string | undefined): Promise<string | undefined> {
    const head = this.head(headId, view)
    const state = await (await StateRow.open(this.#storage.store, view)).read()
    if (!state) return undefined
    if (state.fingerprint !== view.fingerprint || state.move || (await this.#isAdopting(state))) {
      const cause = `the view "${view.name}" is being rebuilt.`
      throw new MillraceError('conflict', { code: 'rebuilding', cause, fix: 'Try again in a moment.' })
    }
    const tables = await Tables.open(this.#storage.store, view, state.generation)
    const rows = (await tables.of(head).get([keyCode(key, head.stream.key)])).filter(isShown)
    try {
      const noCache = new Cache(0)
      const assembler = new Assembler(
        new Records(view, tables, noCache),
        new Fragments(view, noCache),
        'nested',
      )
      const [text] = await assembler.assemble(head, rows, 2 * state.documentBytesMax)
      return text
    } catch (error) {
      if (!(error instanceof Overflow)) throw error
      const fix = 'Raise limits.documentSize.'
      throw new MillraceError('too-large', {
        code: 'document-too-large',
        cause: 'the document is too large.',
        fix,
      })
    }
  }

  /** Documents by HEAD, then in key order. A page may be short before the end. */
  async page({ head, cursor, limit }: PageRequest): Promise<DocumentPage> {
    return this.read(async ({ view, table }) => {
      const from = cursor === undefined ? '' : readCursor(cursor, view)
      const range = head === undefined ? {} : documentRange(this.head(head, view).id)
      const after = from > (range.after ?? '') ? from : range.after
      const rows = await table.scan({ ...range, after, rowsMax: limit })
      const last = rows.at(-1)?.key
      const more = last !== undefined && (await table.keys({ ...range, after: last, rowsMax: 1 })).length > 0
      const documents = rows.flatMap((row) => storedDocument(row) ?? [])
      return { documents, cursor: more ? Buffer.from(last).toString('base64url') : undefined }
    })
  }

  async #isAdopting(state: ViewState): Promise<boolean> {
    if (this.#view.sinkId === undefined) return false
    return (await ShardRows.open(this.#storage.store, this.#view)).isAdopting(state.generation)
  }

  /** `served` is the definition that `read` gives. If both have a lone HEAD, the project's id names that too. */
  head(id: string | undefined, served = this.#view): ViewNode {
    const { heads, name } = served
    const isLone = id === undefined || (this.#view.heads.length === 1 && this.#view.heads[0]?.id === id)
    const head = heads.find((node) => node.id === id || (isLone && heads.length === 1))
    if (head) return head
    const fix = suggest(
      id ?? '',
      heads.map((node) => node.id),
    )
    throw id === undefined
      ? new MillraceError('usage', {
          code: 'which-head',
          cause: `the view "${name}" has several HEADs, so "head" must name one.`,
          fix,
        })
      : new MillraceError('not-found', {
          code: 'unknown-head',
          cause: `the view "${name}" has no HEAD ${JSON.stringify(id)}.`,
          fix,
        })
  }

  /** Where the documents with these keys would be. Empty for a bare value whose field is not known yet. */
  async rowKeys(
    table: Pick<Table, 'keys'>,
    keys: readonly KeyOrValue[],
    headId: string | undefined,
    served: View,
  ): Promise<string[]> {
    const head = this.head(headId, served)
    const fields = keys.every(isObject) ? [] : await this.#soleKeyFields(table, head)
    const objects = keys.flatMap((key) =>
      isObject(key) ? [key] : fields.map((field) => objectFromPairs([field, key])),
    )
    return objects.map((key) => documentKey(head.id, keyCode(key, head.stream.key)))
  }

  /** What a one-field key may be called: as the catalog says, or as in the first document's key. */
  async #soleKeyFields(table: Pick<Table, 'keys'>, head: ViewNode): Promise<string[]> {
    const [first] = await table.keys({ ...documentRange(head.id), rowsMax: 1 })
    const seen = first === undefined ? [] : Object.keys(keyFromCode(keyCodeIn(first)))
    const fields = [head.stream.key, seen].filter((names) => names.length === 1).flat()
    if (fields.length > 0 || seen.length === 0) return [...new Set(fields)]
    throw new MillraceError('usage', {
      code: 'compound-key',
      cause: `the keys of "${this.#view.name}" have several fields: ${seen.join(', ')}.`,
      fix: `Give the whole key as JSON, such as ${keyTextFromCode(keyCodeIn(first as string))}.`,
    })
  }
}

/** Undefined for a row that holds no document. */
export function storedDocument({ key, value }: Row): StoredDocument | undefined {
  const text = documentIn(value)
  return text === undefined ? undefined : { head: headIdIn(key), key: keyTextFromCode(keyCodeIn(key)), text }
}

function readCursor(cursor: string, view: View): string {
  const key = Buffer.from(cursor, 'base64url').toString()
  if (key.startsWith(TEXT_CODES.from) && Buffer.from(key).toString('base64url') === cursor) {
    if (isInOrderOf(view, key)) return key
    throw new MillraceError('conflict', {
      code: 'stale-cursor',
      cause: `the HEADs or the key order of the view "${view.name}" are not those that this reading began with.`,
      fix: 'Read again from the start, without a cursor.',
    })
  }
  const fix = 'Pass the "cursor" of the previous page unchanged.'
  throw new MillraceError('usage', { code: 'bad-cursor', cause: 'this is not a cursor of a view.', fix })
}

/** After a rebuild with another HEAD or key order, an old key is no place to go on from: documents would be skipped. */
function isInOrderOf({ heads }: View, key: string): boolean {
  const head = heads.find(({ id }) => key.startsWith(documentKey(id, '')))
  try {
    return head !== undefined && keyCode(keyFromCode(keyCodeIn(key)), head.stream.key) === keyCodeIn(key)
  } catch {
    return false
  }
}
