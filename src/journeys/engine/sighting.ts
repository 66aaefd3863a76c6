import { readChange } from '../../model/change.ts'
import { isObject, type JsonObject, parseJson, valueAt } from '../../model/json.ts'
import { keyCodeOfText } from '../../model/key.ts'
import type { LoggedMessage } from '../../model/message.ts'
import { isDeleted, type StreamDefinition } from '../../model/stream.ts'
import { NO_VARIATION, type Variation, variationOf } from '../../model/variation.ts'
import { digestOf } from '../digest.ts'

/** What a message of a user's stream says of its record. */
export interface Sighting {
  readonly message: LoggedMessage
  /** Stands for the stream and the key. */
  readonly origin: string
  /** Undefined once it is deleted. */
  readonly record: JsonObject | undefined
  /** The text of an update's old record, which is often missing or partial. */
  readonly before: string | null
  readonly variation: Variation
}

/** Undefined for a tombstone that the stream ignores. A payload that is no change event is the record. */
export function sightingIn(message: LoggedMessage, stream: StreamDefinition): Sighting | undefined {
  const { payload, key } = message
  if (payload === null && stream.tombstones === 'ignore') return undefined
  const change = payload === null ? ({ op: 'd', before: null, after: null } as const) : readChange(payload)
  const isDelete = change?.op === 'd'
  const value = parseJson((change ? (isDelete ? change.before : change.after) : payload) ?? '{}')
  if (!isObject(value)) return undefined
  const isGone =
    isDelete || (stream.deleted !== undefined && isDeleted(stream, valueAt(value, stream.deleted)))
  return {
    message,
    origin: digestOf(`${stream.name}\n${keyCodeOfText(key)}`),
    record: isGone ? undefined : value,
    before: change?.op === 'u' ? change.before : null,
    variation: (stream.variation && variationOf(valueAt(value, stream.variation))) ?? NO_VARIATION,
  }
}
