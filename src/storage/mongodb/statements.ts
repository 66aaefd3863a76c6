// Turns a change into MongoDB's statements. Only the last write of each row is sent.

import { deflateRawSync } from 'node:zlib'
import type { Document } from 'mongodb'
import { MillraceError } from '../../model/problem.ts'
import type { Change } from '../halves.ts'
import type { LinkLists, Put, Table, Terms } from '../store.ts'
import type { Collection } from './collections.ts'
import { type Fields, linkFields, recordFields } from './exposed-fields.ts'
import { partsName, SORT_KEY, termField } from './layout.ts'
import { MongoTable } from './mongo-table.ts'
import {
  BODY_BYTES_MAX,
  bytesAtMost,
  MIB,
  PACKED_BYTES_MIN,
  PART_BYTES,
  ROW_BYTES_MAX,
  slices,
} from './sizes.ts'
import type { TableSite } from './table-site.ts'

/** For the names of a statement's own fields. */
const STATEMENT_OVERHEAD = 256
const FIELD_OVERHEAD = 16

/** From this many, one delete and an insert for each row take less time than an upsert for each. */
const REPLACED_ROWS_MIN = 8

export type Statement = {
  readonly collection: Collection
  readonly bytes: number
  /** The exposed row whose value it writes. */
  readonly shows?: { readonly site: TableSite; readonly key: string } | undefined
} & (
  | { readonly kind: 'insert'; readonly document: Document }
  | { readonly kind: 'delete'; readonly filter: Document }
  | {
      readonly kind: 'update'
      readonly filter: Document
      readonly update: Document
      readonly upsert: boolean
    }
)

export interface Showing {
  /** Why the server will not take a row's value, if it has said so. */
  refusal(site: TableSite, key: string): string | undefined
  /** Is told when outside readers see less of a row than there is. */
  report(site: TableSite, key: string, loss: string): void
}

/** What becomes of one row. */
interface Fate {
  put?: Put | undefined
  /** It is deleted, perhaps to be put again: its links go. */
  deleted?: boolean
  lists?: LinkLists
}

/** Statements of one kind on one collection lie together, and their order matters. */
export function statementsOf({ writes, relinks = [] }: Change, showing: Showing): Statement[] {
  const tables = new Map<string, [TableSite, Map<string, Fate>]>()
  const fateOf = (table: Table, key: string): Fate => {
    const site = siteOf(table)
    const [, fates] = ensure(tables, site.registration.id, () => [site, new Map()])
    return ensure(fates, key, () => ({}))
  }
  for (const write of writes) {
    const fate = fateOf(write.table, write.key)
    fate.put = write.value === null ? undefined : write
    if (!fate.put || textOf(fate.put) === '') fate.deleted = true
  }
  for (const { table, key, lists } of relinks)
    if (siteOf(table).registration.exposure) fateOf(table, key).lists = lists
  const plan = new Plan(showing)
  for (const [site, fates] of tables.values()) plan.addTable(site, fates)
  return plan.statements()
}

export function siteOf(table: Table): TableSite {
  if (table instanceof MongoTable) return table.site
  throw new Error(`The table ${table.name} belongs to another store`)
}

class Plan {
  readonly #showing: Showing
  readonly #statements: Statement[] = []
  readonly #newParts: Statement[] = []
  /** The rows whose parts go, if they have any. */
  readonly #replaced: string[] = []
  #parts: Collection | undefined

  constructor(showing: Showing) {
    this.#showing = showing
  }

  addTable(site: TableSite, fates: ReadonlyMap<string, Fate>): void {
    const { id, multi, exposure } = site.registration
    const replaces = fates.size >= REPLACED_ROWS_MIN && (!exposure || exposure.unread === true)
    const written = [...fates].flatMap(([key, { put, deleted }]) => (put || deleted ? [key] : []))
    this.#parts ??= { name: partsName(site.connection.prefix) }
    this.#delete(site.rows, '_id', replaces ? written : written.filter((key) => !fates.get(key)?.put))
    // The search for a missing key steps over every deleted or uncommitted key up to the next that it may see.
    // Going backwards, that is at the latest the row before; going forwards, the time grows as the square.
    for (const [key, fate] of [...fates].sort(([a], [b]) => (a < b ? 1 : -1))) {
      if (fate.put) this.#put(site, fate.put, fate, replaces)
      else if (!fate.deleted) this.#relink(site, key, fate.lists as LinkLists)
    }
    for (const key of written) this.#replaced.push(id + key)
    for (const index of multi.keys()) {
      const name = site.entries(index)
      if (!name) continue
      const collection = { name }
      this.#delete(collection, 'row', written)
      for (const [key, { put }] of fates)
        this.#addEntries(collection, index, key, put?.terms?.[index] ?? null)
    }
  }

  statements(): Statement[] {
    if (this.#parts) this.#delete(this.#parts, 'row', this.#replaced)
    return this.#statements.concat(this.#newParts)
  }

  #put(site: TableSite, put: Put, { deleted, lists }: Fate, isGone: boolean): void {
    const { exposure } = site.registration
    const { key } = put
    const own = this.#ownFields(site, put)
    const collection = site.rows
    const add = (update: Document, bytes: number, shows?: Statement['shows']): void => {
      if (isGone)
        this.#statements.push({ kind: 'insert', collection, document: { _id: key, ...update }, bytes, shows })
      else
        this.#statements.push({
          kind: 'update',
          collection,
          filter: { _id: key },
          upsert: true,
          update,
          bytes,
          shows,
        })
    }
    const text = textOf(put)
    if (!exposure || text === '') {
      // To outside readers a remembered deletion has no value, no links, and a `__pk` that is no key.
      if (exposure) own.set.__pk = key
      add(own.set, own.bytes)
      return
    }
    const record = recordFields(
      exposure,
      { key, text },
      ROW_BYTES_MAX - own.bytes,
      this.#showing.refusal(site, key),
    )
    const links = lists && linkFields(lists)
    for (const loss of [record.loss, links?.loss]) if (loss) this.#showing.report(site, key, loss)
    const $set = Object.assign(record.set, links?.set, own.set)
    // A put keeps the links that the row has, and else replaces the whole document.
    const $unset = { ...(!record.loss && { __incomplete: 1 }) }
    const update = deleted || links || isGone ? $set : { $set, $unset }
    const bytes = own.bytes + record.bytes + (links?.bytes ?? 0)
    add(update, bytes, { site, key })
  }

  #ownFields(site: TableSite, put: Put): Fields {
    const { _id: name, id, multi, exposure } = site.registration
    const { key, meta = '', terms = [] } = put
    const set: Document = { _m: meta }
    const keyCopies = 1 + Number(multi.length > 0) + Number(exposure !== null)
    let bytes = STATEMENT_OVERHEAD + keyCopies * bytesAtMost(key) + bytesAtMost(meta)
    for (const [index, isMulti] of multi.entries()) {
      if (isMulti) continue
      const term = (terms[index] ?? null) as string | null
      set[SORT_KEY] = key
      set[termField(index)] = term
      bytes += bytesAtMost(term ?? '') + FIELD_OVERHEAD
    }
    if (bytes > ROW_BYTES_MAX - BODY_BYTES_MAX) throw tooLong(name)
    const lists = site.hasLists && multi.map((isMulti, index) => (isMulti ? (terms[index] ?? null) : null))
    const body = lists ? `${JSON.stringify(lists)}\n${textOf(put)}` : textOf(put)
    const bodyBytes = bytesAtMost(body)
    const fits = bodyBytes <= BODY_BYTES_MAX
    if (fits && bodyBytes >= PACKED_BYTES_MIN && !exposure) {
      const packed = deflateRawSync(body, { level: 1, memLevel: 5, chunkSize: Math.ceil(bodyBytes / 2) })
      return { set: { ...set, _v: bodyBytes, _z: packed }, bytes: bytes + packed.length }
    }
    set._v = fits ? body : this.#addParts(id + key, Buffer.from(body))
    return { set, bytes: bytes + (fits ? bodyBytes : 0) }
  }

  #addParts(row: string, body: Buffer): number {
    for (let number = 0; number * PART_BYTES < body.length; number++) {
      const document = { row, number, bytes: body.subarray(number * PART_BYTES, (number + 1) * PART_BYTES) }
      const bytes = STATEMENT_OVERHEAD + bytesAtMost(row) + document.bytes.length
      this.#newParts.push({ kind: 'insert', collection: this.#parts as Collection, document, bytes })
    }
    return body.length
  }

  #addEntries(collection: Collection, index: number, key: string, terms: Terms): void {
    for (const term of typeof terms === 'string' ? [terms] : (terms ?? [])) {
      const document = { row: key, [termField(index)]: term, [SORT_KEY]: key }
      const bytes = 4 * FIELD_OVERHEAD + 2 * bytesAtMost(key) + bytesAtMost(term)
      this.#statements.push({ kind: 'insert', collection, document, bytes })
    }
  }

  #relink(site: TableSite, key: string, lists: LinkLists): void {
    const { set, bytes, loss } = linkFields(lists)
    if (loss) this.#showing.report(site, key, loss)
    this.#statements.push({
      kind: 'update',
      collection: site.rows,
      filter: { _id: key, value: { $exists: true } },
      update: { $set: set },
      upsert: false,
      bytes: STATEMENT_OVERHEAD + bytesAtMost(key) + bytes,
    })
  }

  #delete(collection: Collection, field: string, all: readonly string[]): void {
    for (const keys of slices(all, String)) {
      const bytes = keys.reduce((sum, key) => sum + bytesAtMost(key) + FIELD_OVERHEAD, STATEMENT_OVERHEAD)
      this.#statements.push({ kind: 'delete', collection, filter: { [field]: { $in: keys } }, bytes })
    }
  }
}

function textOf({ value }: Put): string {
  return typeof value === 'string' ? value : (value.payload ?? '')
}

function ensure<Value>(map: Map<string, Value>, key: string, make: () => NoInfer<Value>): Value {
  if (!map.has(key)) map.set(key, make())
  return map.get(key) as Value
}

function tooLong(table: string): MillraceError {
  return new MillraceError('too-large', {
    code: 'mongodb-key-too-long',
    cause: `a row of "${table}" has a key and indexed fields of more than ${(ROW_BYTES_MAX - BODY_BYTES_MAX) / MIB} MiB.`,
    fix: 'Key and join the records by shorter fields.',
  })
}
