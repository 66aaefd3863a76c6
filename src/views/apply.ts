import { groupBy } from '../model/group-by.ts'
import type { StreamDefinition } from '../model/stream.ts'
import { NO_VARIATION, supersedes } from '../model/variation.ts'
import { breathe } from '../runtime/breathe.ts'
import type { Row, Table, Write } from '../storage/store.ts'
import { nodeRow, type Version, variationIn } from './node-row.ts'
import type { ViewNode } from './view.ts'

/** The net effect of a batch on one record of a node. */
export interface Applied {
  /** Without its value, as small changes may replace many large records. */
  readonly before: Row | undefined
  readonly after: Row
  /** Every change behind it was backfill. */
  readonly backfill: boolean
}

/**
 * Step one: stores a stream's changes in a node's table, and tells which records differ.
 * Old values come from the store, as a message's `before` is often missing or partial.
 */
export async function applyChanges(
  node: ViewNode,
  table: Table,
  versions: readonly Version[],
  writes: Write[],
): Promise<Applied[]> {
  const byKey = groupBy(versions, ({ key }) => key)
  const applied: Applied[] = []
  for (let keys = [...byKey.keys()]; keys.length > 0; await breathe()) {
    const stored = await table.getPage(keys)
    for (const [index, before] of stored.entries()) {
      const version = netChange(node.stream, before, byKey.get(keys[index] as string) as Version[])
      if (!version) continue
      const after = nodeRow(node, version)
      writes.push(writeOf(table, after, version))
      if (after.value === (before?.value ?? '')) continue
      applied.push({ before: before && { ...before, value: '' }, after, backfill: version.backfill })
    }
    keys = keys.slice(stored.length)
  }
  return applied
}

/** Stores records without reading what they replace, where neither a variation nor a walk needs that. */
export function putVersions(
  node: ViewNode,
  table: Table,
  versions: readonly Version[],
  writes: Write[],
): void {
  for (const version of versions) writes.push(writeOf(table, nodeRow(node, version), version))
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
function writeOf(table: Table, { key, value, meta, terms }: Row, { text, variation }: Version): Write {
  return text === null && variation === NO_VARIATION
    ? { table, key, value: null }
    : { table, key, value, meta, terms }
}
