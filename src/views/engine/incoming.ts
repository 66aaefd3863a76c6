import { readChange } from '../../model/change.ts'
import { type JsonObject, parseJson, valueAt } from '../../model/json.ts'
import { keyCodeOfText } from '../../model/key.ts'
import { isBackfill, type Message } from '../../model/message.ts'
import type { StreamDefinition } from '../../model/stream.ts'
import { NO_VARIATION, type Variation, variationOf } from '../../model/variation.ts'
import type { Version } from '../stored/node-row.ts'

/** Why a view cannot use a message. */
export interface Unusable {
  readonly reason: string
}

/** What a message says of its record. Undefined for a tombstone that the stream ignores. */
export function versionIn(message: Message, stream: StreamDefinition): Version | Unusable | undefined {
  if (message.payload === null && stream.tombstones === 'ignore') return undefined
  try {
    return parseVersion(message, stream)
  } catch (error) {
    if (error instanceof SyntaxError) return { reason: `The message is not JSON: ${error.message}.` }
    throw error
  }
}

export function variationOfRecord(record: JsonObject, stream: StreamDefinition): Variation {
  return (stream.variation && variationOf(valueAt(record, stream.variation))) ?? NO_VARIATION
}

function parseVersion(message: Message, stream: StreamDefinition): Version | Unusable {
  const key = keyCodeOfText(message.key, stream.key)
  if (key === undefined) return { reason: 'The key is not a JSON object.' }
  const backfill = isBackfill(message)
  const change = message.payload === null ? TOMBSTONE : readChange(message.payload)
  if (!change)
    return { reason: 'The payload is not a change event: it needs "op", and "after" unless it deletes.' }
  if (change.op === 'd') {
    const before = stream.variation && change.before ? (parseJson(change.before) as JsonObject) : {}
    return { key, text: null, record: null, variation: variationOfRecord(before, stream), backfill }
  }
  const record = parseJson(change.after as string) as JsonObject
  const variation = variationOfRecord(record, stream)
  if (stream.variation && variation === NO_VARIATION) {
    const [field, setting] = [stream.variation.join('.'), `streams.${stream.name}.variation`]
    return {
      reason: `The variation "${field}" is not a number or an ISO time. Send the record again with one, or change ${setting}.`,
    }
  }
  return { key, text: change.after, record, variation, backfill }
}

const TOMBSTONE = { op: 'd', before: null, after: null } as const
