import { readChange } from '../../model/change.ts'
import {
  fieldOf,
  isObject,
  type Json,
  type JsonObject,
  type Path,
  parseJson,
  setField,
  stringifyJson,
  valueAt,
} from '../../model/json.ts'
import { keyCodeOfText } from '../../model/key.ts'
import type { Message } from '../../model/message.ts'
import type { StreamDefinition } from '../../model/stream.ts'
import { NO_VARIATION, variationOf } from '../../model/variation.ts'
import type { KeyChange } from './held-keys.ts'

const TOMBSTONE = { op: 'd', before: null, after: null } as const

/** Undefined for a message that views pass over. It must have been through the gate. */
export function keyChangeOf(
  { key, payload }: Message,
  spelling: string,
  stream: StreamDefinition,
): KeyChange | undefined {
  if (payload === null && stream.tombstones === 'ignore') return undefined
  const code = keyCodeOfText(key)
  const change = payload === null ? TOMBSTONE : readChange(payload)
  if (code === undefined || !change) return undefined
  const isDelete = change.op === 'd'
  const record = isDelete ? change.before : change.after
  if (!stream.variation || record === null)
    return { code, spelling, isDelete, variation: NO_VARIATION, stub: key }
  const value = valueAt(parseJson(record), stream.variation) ?? null
  const variation = variationOf(value) ?? NO_VARIATION
  if (variation === NO_VARIATION && !isDelete) return undefined
  return { code, spelling, isDelete, variation, stub: withValue(key, stream.variation, value) }
}

function withValue(objectText: string, path: Path, value: Json): string {
  const root = parseJson(objectText) as JsonObject
  let object = root
  for (const name of path.slice(0, -1).map(String)) {
    if (!isObject(fieldOf(object, name))) setField(object, name, {})
    object = fieldOf(object, name) as JsonObject
  }
  setField(object, String(path.at(-1)), value)
  return stringifyJson(root)
}
