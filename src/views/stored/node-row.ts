// How a node's table holds a record. The key is the record's key code and the value its text, or empty
// once it is deleted and only its variation is remembered. The meta is one digit of flags, then the variation.

import type { JsonObject } from '../../model/json.ts'
import { withoutFields } from '../../model/json-text.ts'
import type { Variation } from '../../model/variation.ts'
import type { Row, Terms } from '../../storage/store.ts'
import type { ViewNode } from '../view.ts'

const SHOWN = 1
/** It has a field that a join replaces. */
const SHADOWED = 2
const FROM_SNAPSHOT = 4

const ZERO = '0'.charCodeAt(0)

/** A record as it now is. Without `text`, it is deleted. */
export interface Version {
  readonly key: string
  readonly text: string | null
  readonly record: JsonObject | null
  readonly variation: Variation
  readonly backfill: boolean
}

/** A record that is not shown has no terms, so no look-up finds it. */
export function nodeRow(node: ViewNode, { key, text, record, variation, backfill }: Version): Row {
  const shown = record !== null && node.shows(record)
  const shadowed = shown && node.children.some(({ field }) => Object.hasOwn(record, field))
  const flags = (shown ? SHOWN : 0) | (shadowed ? SHADOWED : 0) | (backfill ? FROM_SNAPSHOT : 0)
  const terms = node.indexes.map((index) => (shown ? index.terms(record) : null))
  return { key, value: text ?? '', meta: flags + variation, terms }
}

export function isShown(row: Row | undefined): row is Row {
  return row !== undefined && hasFlag(row.meta, SHOWN)
}

export function isShownByMeta(meta: string | undefined): boolean {
  return meta !== undefined && hasFlag(meta, SHOWN)
}

/** The record without the fields that its node's joins replace. */
export function ownFields(node: ViewNode, row: Row): string {
  if (!hasFlag(row.meta, SHADOWED)) return row.value
  return withoutFields(
    row.value,
    node.children.map(({ field }) => field),
  )
}

export function isFromSnapshot(row: Row): boolean {
  return hasFlag(row.meta, FROM_SNAPSHOT)
}

export function variationIn(row: Row): Variation {
  return row.meta.slice(1)
}

export function termsOf(row: Row, index: number): readonly string[] {
  const terms: Terms = row.terms[index] ?? null
  return typeof terms === 'string' ? [terms] : (terms ?? [])
}

function hasFlag(meta: string, flag: number): boolean {
  return ((meta.charCodeAt(0) - ZERO) & flag) !== 0
}
