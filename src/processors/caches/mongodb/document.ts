// An entry is `{ _id: key, value, v }`. This is a stored format. Where BSON would lose anything,
// `_id` is the bytes of the key's JSON, and `json` holds the value's in place of `value`.

import { Binary, BSON, Decimal128, type Document } from 'mongodb'
import { KeyConversion, StrictConversion } from '../../../connections/mongodb/bson-value.ts'
import { formatBytes } from '../../../model/bytes.ts'
import { decodeAll, encode } from '../../../model/code.ts'
import { numberFrom } from '../../../model/exact-number.ts'
import { isObject, type Json, parseJson, stringifyJson } from '../../../model/json.ts'
import type { Limits } from '../../../model/limits.ts'
import { CacheError, type Entry } from '../cache.ts'
import { parseKey } from '../key.ts'

const KEY_BYTES_MAX = 64 * 1024

/** Leaves room for the key in MongoDB's 16 MiB. */
const VALUE_BYTES_MAX = 15 * 2 ** 20

/** Equal keys have equal ids, and no others do. */
export function idOf(keyText: string, limits: Limits): unknown {
  if (Buffer.byteLength(keyText) > KEY_BYTES_MAX)
    throw CacheError.unhandled(`the key is larger than ${formatBytes(KEY_BYTES_MAX)}`)
  // To MongoDB the order of fields matters, and a code has them sorted.
  const key = decodeAll(encode(parseKey(keyText, limits)))[0] as Json
  const conversion = new KeyConversion()
  const id = conversion.convert(key)
  // An id cannot be an array, and the driver makes one up in place of null.
  return conversion.loss || key === null || Array.isArray(key) || hasReservedName(key)
    ? new Binary(Buffer.from(stringifyJson(key)))
    : id
}

export function contentOf(valueText: string): { value: unknown } | { json: string } {
  if (Buffer.byteLength(valueText) > VALUE_BYTES_MAX)
    throw CacheError.unhandled(`the value is larger than ${formatBytes(VALUE_BYTES_MAX)}`)
  const parsed = parseJson(valueText)
  const conversion = new StrictConversion()
  const content = { value: conversion.convert(parsed) }
  const fits =
    !conversion.loss && !hasReservedName(parsed) && BSON.calculateObjectSize(content) <= VALUE_BYTES_MAX
  return fits ? content : { json: valueText }
}

/** Takes what other programs have written too. Longs must have been read as bigints. */
export function entryOf({ value, json, v }: Document): Entry {
  const version = Number(plain(v))
  return {
    value: value === undefined && typeof json === 'string' ? checked(json) : stringifyJson(plain(value)),
    v: Number.isSafeInteger(version) && version > 0 ? version : 1,
  }
}

/** MongoDB refuses some names that begin with `$`, and its drivers read a meaning into others. */
function hasReservedName(value: Json): boolean {
  if (Array.isArray(value)) return value.some(hasReservedName)
  return (
    isObject(value) &&
    Object.entries(value).some(([name, field]) => name[0] === '$' || hasReservedName(field))
  )
}

/** Dates, ObjectIds and bytes are left to their `toJSON`. */
function plain(value: unknown): unknown {
  if (value instanceof Decimal128) return /\d/.test(String(value)) ? numberFrom(String(value)) : null
  if (Array.isArray(value)) return value.map(plain)
  if (!isObject(value) || Object.getPrototypeOf(value) !== Object.prototype) return value
  return Object.fromEntries(Object.entries(value).map(([name, field]) => [name, plain(field)]))
}

function checked(json: string): string {
  try {
    JSON.parse(json)
    return json
  } catch {
    return JSON.stringify(json)
  }
}
