// The fields of an exposed row that outside readers use: `__pk`, `value` and `dependency`.

import { BSON, type Document } from 'mongodb'
import { Conversion, primaryKey } from '../../connections/mongodb/bson-value.ts'
import { isObject, type JsonObject, parseJson } from '../../model/json.ts'
import type { Exposure, LinkLists } from '../store.ts'
import { fitToIndex } from './index-fit.ts'
import { linkField } from './indexer.ts'
import { bytesAtMost, LINKS_BYTES_MAX } from './sizes.ts'

/** No JSON grows more than this as BSON: an item of a long array comes nearest. */
const GROWTH_MAX = 8
/** Above this, a size is measured and not estimated. */
const ESTIMATE_BYTES_MAX = 8192
const LINK_OVERHEAD = 32

export interface Fields {
  readonly set: Document
  /** At least their size as BSON. */
  readonly bytes: number
  /** Why they show less than there is. */
  readonly loss?: string | undefined
}

/** `__pk` and `value`, within `bytesMax`. With a `refusal`, the server has refused the value as it is. */
export function recordFields(
  exposure: Exposure,
  { key, text }: { readonly key: string; readonly text: string },
  bytesMax: number,
  refusal: string | undefined,
): Fields {
  const conversion = new Conversion()
  const value = refusal ? conversion.lose(refusal, new Map()) : documentOf(text, conversion)
  for (const paths of exposure.valueIndexes) fitToIndex(value, paths, conversion)
  const set: Document = { __pk: primaryKey(key), value }
  let bytes = sizeOf(set, key.length + text.length)
  if (bytes > bytesMax) {
    set.value = conversion.lose('it is too large for a document', {})
    if (sizeOf(set, key.length) > bytesMax) set.__pk = key
    bytes = sizeOf(set, key.length)
  }
  if (conversion.loss) set.__incomplete = true
  return { set, bytes, loss: conversion.loss }
}

/** `dependency`, and our own copy of the lists. Where not all of them fit, the longest are left out. */
export function linkFields(lists: LinkLists): Fields {
  const kept = new Map<string, readonly string[] | null>([...lists.keys()].map((name) => [name, null]))
  const dependency = new Map<string, unknown>()
  let bytes = LINK_OVERHEAD
  let loss: string | undefined
  for (const [name, keys] of [...lists].sort(([, a], [, b]) => (a?.length ?? 0) - (b?.length ?? 0))) {
    bytes += 2 * bytesAtMost(name) + LINK_OVERHEAD
    if (!keys) continue
    const fits = keys.length * LINK_OVERHEAD < LINKS_BYTES_MAX
    const links = fits ? keys.map((key) => ({ __pk: primaryKey(key) })) : []
    const text = fits ? JSON.stringify(keys) : ''
    const size = sizeOf({ links }, text.length) + bytesAtMost(text)
    if (!fits || bytes + size > LINKS_BYTES_MAX) loss = `the list "${name}" is too long for a document`
    else {
      bytes += size
      kept.set(name, keys)
      dependency.set(linkField(name), links)
    }
  }
  return { set: { dependency, _l: JSON.stringify([...kept]) }, bytes, loss }
}

function sizeOf(fields: Document, characters: number): number {
  const estimate = GROWTH_MAX * characters + 64
  return estimate < ESTIMATE_BYTES_MAX ? estimate : BSON.calculateObjectSize(fields)
}

function documentOf(text: string, conversion: Conversion): Map<string, unknown> {
  const record = parseObject(text)
  if (!record) return conversion.lose('it is not a JSON object', new Map())
  return conversion.convert(record) as Map<string, unknown>
}

function parseObject(text: string): JsonObject | undefined {
  try {
    const value = parseJson(text)
    return isObject(value) ? value : undefined
  } catch {
    return undefined
  }
}
