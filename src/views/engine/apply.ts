import { groupBy } from '../../model/group-by.ts'
import type { StreamDefinition } from '../../model/stream.ts'
import { NO_VARIATION, supersedes } from '../../model/variation.ts'
import { breathe } from '../../runtime/breathe.ts'
import type { Shard } from '../../storage/log.ts'
import type { Row, Table, Write } from '../../storage/store.ts'
import { nodeRow, type Version, variationIn } from '../stored/node-row.ts'
import type { Tables } from '../stored/tables.ts'
import type { Edge, View, ViewNode } from '../view.ts'
import { looksAlike } from './projection.ts'
import { TotalsChange } from './totals.ts'

/** The net effect of a batch on one record of a node. */
export interface Applied {
  /** Without its value, as small changes may replace many large records. */
  readonly before: Row | undefined
  readonly after: Row
  /** Every change behind it was backfill. */
  readonly backfill: boolean
  /** It alters something that a document shows or a rule uses. */
  readonly isSeen: boolean
}

/** Where a view's records go. */
export interface Keeping {
  readonly view: Pick<View, 'shape'>
  readonly tables: Tables
  /** Only where the view has shards. */
  readonly shard?: Shard | undefined
}

/**
 * Step one: stores a stream's changes in a node's table, and tells which records differ.
 * Old values come from the store, as a message's `before` is often missing or partial.
 */
export function applyChanges(
  node: ViewNode,
  keeping: Keeping,
  versions: readonly Version[],
  writes: Write[],
): Promise<Applied[]> {
  return replace(node, keeping, versions, writes, (row, changes) => netChange(node.stream, row, changes))
}

/** Stores records whatever their variations. It reads what they replace only if running totals need that. */
export async function putVersions(
  node: ViewNode,
  keeping: Keeping,
  versions: readonly Version[],
  writes: Write[],
): Promise<void> {
  const table = keeping.tables.of(node)
  if (totalledEdgeOf(node)) await replace(node, keeping, versions, writes, (_, changes) => changes.at(-1))
  else for (const version of versions) writes.push(writeOf(table, nodeRow(node, version), version))
}

async function replace(
  node: ViewNode,
  { view, tables, shard }: Keeping,
  versions: readonly Version[],
  writes: Write[],
  choose: (row: Row | undefined, changes: readonly Version[]) => Version | undefined,
): Promise<Applied[]> {
  const table = tables.of(node)
  const totalled = totalledEdgeOf(node)
  const totals = totalled && new TotalsChange(totalled)
  const byKey = groupBy(versions, ({ key }) => key)
  const applied: Applied[] = []
  for (let keys = [...byKey.keys()]; keys.length > 0; await breathe()) {
    const stored = await table.getPage(keys)
    for (const [index, before] of stored.entries()) {
      const version = choose(before, byKey.get(keys[index] as string) as Version[])
      if (!version) continue
      const after = nodeRow(node, version)
      writes.push(writeOf(table, after, version))
      if (after.value === (before?.value ?? '')) continue
      totals?.note(before, -1)
      totals?.note(after, 1, version.record)
      const isSeen = !looksAlike(node, before, after, view.shape === 'nested')
      applied.push({ before: before && { ...before, value: '' }, after, backfill: version.backfill, isSeen })
    }
    keys = keys.slice(stored.length)
  }
  await totals?.write(tables.totals as Table, shard?.index ?? 0, writes)
  return applied
}

/** Only the short form has aggregates, and there a node has one parent. */
function totalledEdgeOf({ parents }: ViewNode): Edge | undefined {
  return parents.find(({ totals }) => totals)
}

type Current = Pick<Version, 'text' | 'variation'>

/** The record after all these changes, or undefined if none of them applies. */
function netChange(
  stream: StreamDefinition,
  row: Row | undefined,
  changes: readonly Version[],
): Version | undefined {
  const stored: Current = { text: row?.value || null, variation: row ? variationIn(row) : NO_VARIATION }
  let latest: Version | undefined
  for (const change of changes) {
    const next = outcome(stream, latest ?? stored, change)
    if (next) latest = latest && !latest.backfill ? { ...next, backfill: false } : next
  }
  return latest
}

/** The record after a change, or undefined if the change is older or makes no difference. */
function outcome(stream: StreamDefinition, current: Current, change: Version): Version | undefined {
  if (stream.variation && !supersedes(change.variation, current.variation, change.text === null))
    return undefined
  const next = change.variation < current.variation ? { ...change, variation: current.variation } : change
  return next.text === current.text && next.variation === current.variation ? undefined : next
}

/** A deleted record leaves a row only where a variation must be remembered. */
export function writeOf(table: Table, { key, value, meta, terms }: Row, { text, variation }: Version): Write {
  return text === null && variation === NO_VARIATION
    ? { table, key, value: null }
    : { table, key, value, meta, terms }
}
