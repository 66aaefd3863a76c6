import { type JsonObject, parseJson } from '../../model/json.ts'
import { keyCode, keyFromCode } from '../../model/key.ts'
import type { StreamDefinition } from '../../model/stream.ts'
import { NO_VARIATION } from '../../model/variation.ts'
import type { Row, Store, Write } from '../../storage/store.ts'
import { type Keeping, putVersions } from '../engine/apply.ts'
import { variationOfRecord } from '../engine/incoming.ts'
import type { TypeWatch } from '../engine/type-watch.ts'
import { isFromSnapshot, type Version, variationIn } from '../stored/node-row.ts'
import type { Carryover } from '../stored/state.ts'
import type { View, ViewNode } from '../view.ts'
import { rulesOf } from './first-state.ts'

const ROWS_PER_SLICE = 4096
const KEYS_PER_SLICE = 32_768

export interface CarryoverParts extends Keeping {
  readonly view: View
  readonly store: Store
}

/** Counts or copies a slice of the old records, and gives what is left of the carryover. */
export async function stepCarryover(
  carryover: Carryover,
  parts: CarryoverParts,
  types: TypeWatch,
  writes: Write[],
): Promise<Carryover | undefined> {
  if (carryover.total === undefined) return countRecords(carryover, parts)
  for (
    let { node: number, after } = carryover;
    number < parts.view.nodes.length;
    number++, after = undefined
  ) {
    const node = parts.view.nodes[number] as ViewNode
    const source = carryover.sources.find(({ stream }) => stream === node.stream.name)
    const rows =
      source && (await (await parts.store.table(source.table)).scan({ after, rowsMax: ROWS_PER_SLICE }))
    if (!source || !rows?.length) continue
    const versions = rows.map((row) => versionOf(row, node.stream, source.rules === rulesOf(node.stream)))
    types.notice(node, versions)
    await putVersions(node, parts, versions, writes)
    return { ...carryover, node: number, after: rows.at(-1)?.key, done: carryover.done + rows.length }
  }
  return undefined
}

/** So that progress can be told. Keys are read far faster than records are copied. */
async function countRecords(carryover: Carryover, { view, store }: CarryoverParts): Promise<Carryover> {
  let { node, after, done } = carryover
  while (node < view.nodes.length) {
    if (done - carryover.done >= KEYS_PER_SLICE) return { ...carryover, node, after, done }
    const source = carryover.sources.find(({ stream }) => stream === view.nodes[node]?.stream.name)
    const keys = source
      ? await (await store.table(source.table)).keys({ after, rowsMax: KEYS_PER_SLICE })
      : []
    done += keys.length
    after = keys.at(-1)
    if (after === undefined) node++
  }
  return { ...carryover, node: 0, after: undefined, done: 0, total: done }
}

function versionOf(row: Row, stream: StreamDefinition, sameRules: boolean): Version {
  const record = row.value === '' ? null : (parseJson(row.value) as JsonObject)
  const recomputed = record ? variationOfRecord(record, stream) : NO_VARIATION
  return {
    key: keyCode(keyFromCode(row.key), stream.key),
    text: row.value || null,
    record,
    variation: sameRules ? variationIn(row) : recomputed,
    backfill: isFromSnapshot(row),
  }
}
