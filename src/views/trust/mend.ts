import { encode } from '../../model/code.ts'
import { type JsonObject, parseJson } from '../../model/json.ts'
import type { QueueEntry } from '../../runtime/replay-queue.ts'
import type { Effects } from '../../runtime/stage.ts'
import type { Shard } from '../../storage/log.ts'
import type { Row, Table, Write } from '../../storage/store.ts'
import { writeOf } from '../engine/apply.ts'
import { Tally } from '../engine/tally.ts'
import { readMeta, UNSENT_EPOCH, writeMeta } from '../stored/document-row.ts'
import { nodeRow } from '../stored/node-row.ts'
import type { Tables } from '../stored/tables.ts'
import type { View, ViewNode } from '../view.ts'
import { isDocumentKey, keyIn, objectIn, wrappedIn } from './damage.ts'
import {
  type DocumentRepair,
  digestOf,
  isOrder,
  type Order,
  type RecordRepair,
  type Repair,
  type TotalRepair,
} from './order.ts'

/** No document has it, so the next version differs. */
const UNKNOWN_HASH = '?'

export interface Mending {
  readonly view: View
  readonly tables: Tables
  readonly state: { documents: number }
  readonly shard?: Shard | undefined
}

/** What is left for the worker to do, besides emptying its cache. */
export interface Mended {
  /** The keys of the documents to assemble, as backfill. */
  readonly documents: string[]
  /** The versions of records that have come or gone. */
  readonly records: [ViewNode, Row | undefined][]
}

/** Carries out the orders among these entries, and postpones the others. Undefined if there are none. */
export async function mend(
  entries: readonly QueueEntry[],
  mending: Mending,
  effects: Effects,
): Promise<Mended | undefined> {
  if (!entries.some(isOrder)) return undefined
  effects.postponed.push(...entries.filter((entry) => !isOrder(entry)).map(({ id }) => id))
  const repairs = entries
    .filter(isOrder)
    .map(({ context }): Order => JSON.parse(context as string))
    .flatMap(({ fingerprint, repairs }) => (fingerprint === mending.view.fingerprint ? repairs : []))
  const ofKind = <Kind extends Repair['kind']>(kind: Kind): Extract<Repair, { kind: Kind }>[] =>
    repairs.filter((repair): repair is Extract<Repair, { kind: Kind }> => repair.kind === kind)
  await mendTotals(ofKind('total'), mending, effects.writes)
  return {
    records: await mendRecords(ofKind('record'), mending, effects.writes),
    documents: await mendDocuments(ofKind('document'), mending, effects),
  }
}

/** Running totals are left alone: they never counted the damage, or else get an order of their own. */
async function mendRecords(
  repairs: readonly RecordRepair[],
  { view, tables }: Mending,
  writes: Write[],
): Promise<Mended['records']> {
  const records: Mended['records'] = []
  for (const node of view.nodes) {
    const table = tables.of(node)
    const own = repairs.filter((repair) => repair.node === node.number)
    for await (const [{ key, seen, text, variation }, row] of withRows(own, table)) {
      if (digestOf(row) !== seen) continue
      const record = text === null ? null : (parseJson(text) as JsonObject)
      const version = { key, text, record, variation, backfill: true }
      const after = nodeRow(node, version)
      writes.push(writeOf(table, after, version))
      if (keyIn(key)) records.push([node, row && { ...row, value: '' }], [node, after])
    }
  }
  return records
}

async function mendTotals(
  repairs: readonly TotalRepair[],
  { view, tables: { totals: table }, shard }: Mending,
  writes: Write[],
): Promise<void> {
  if (!table) return
  const keyed = repairs.map((repair) => ({ ...repair, key: repair.term + encode(shard?.index ?? 0) }))
  for await (const [{ node, key, term, change, unreadable }, row] of withRows(keyed, table)) {
    const tally = new Tally(view.nodes[node]?.parents[0]?.aggregate ?? [])
    // A row that has lost its term was not counted.
    if (row?.terms[0] === term && !unreadable.includes(key)) tally.addSaved(row.value)
    tally.addSaved(change)
    const value = tally.save()
    for (const each of [...unreadable, key]) writes.push({ table, key: each, value: null })
    if (value !== undefined) writes.push({ table, key, value, terms: [term] })
  }
}

/** A distrusted document counts as never emitted, so that it goes out whole even if its hash says otherwise. */
async function mendDocuments(
  repairs: readonly DocumentRepair[],
  { tables: { documents: table }, state }: Mending,
  effects: Effects,
): Promise<string[]> {
  const keys: string[] = []
  for await (const [{ key, isDistrusted, uncounted }, row] of withRows(repairs, table)) {
    if (!isDocumentKey(key)) {
      effects.writes.push({ table, key, value: null })
      continue
    }
    keys.push(key)
    state.documents += uncounted
    effects.count('documents', uncounted)
    if (!row || !isDistrusted) continue
    const { hash, oversize } = readMeta(row.meta)
    const meta = writeMeta({ epoch: UNSENT_EPOCH, hash: oversize ? hash : UNKNOWN_HASH, length: 0, oversize })
    effects.writes.push({ ...row, table, meta, value: objectIn(wrappedIn(row.value)) ? row.value : '' })
  }
  return keys
}

async function* withRows<Keyed extends { readonly key: string }>(
  items: readonly Keyed[],
  table: Table,
): AsyncGenerator<[Keyed, Row | undefined]> {
  for (let done = 0; done < items.length; )
    for (const row of await table.getPage(items.slice(done).map(({ key }) => key)))
      yield [items[done++] as Keyed, row]
}
