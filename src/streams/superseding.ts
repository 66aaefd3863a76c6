import { type Change, readChange } from '../model/change.ts'
import { parseJson, valueAt } from '../model/json.ts'
import type { Message } from '../model/message.ts'
import type { StreamDefinition } from '../model/stream.ts'
import { NO_VARIATION, supersedes, type Variation, variationOf } from '../model/variation.ts'
import type { Superseding } from '../runtime/stage.ts'

/** Undefined for a message that changes nothing. */
type EventOf = (message: Message) => Change | undefined

/** A later message is the newer only if its variation says so, and a tombstone that follows a delete is no news. */
export function supersedingIn(
  stream: StreamDefinition,
  eventOf: EventOf = anyEventOf,
): Exclude<Superseding, 'none'> {
  const versionOf = (message: Message): { variation: Variation; isDelete: boolean } | undefined => {
    const event = message.payload === null && stream.tombstones === 'ignore' ? undefined : eventOf(message)
    if (!event) return undefined
    const isDelete = event.op === 'd'
    const record = stream.variation ? parseJson((isDelete ? event.before : event.after) ?? '{}') : {}
    return { variation: variationOf(valueAt(record, stream.variation ?? [])) ?? NO_VARIATION, isDelete }
  }
  return (later, queued, previous) => {
    if (later.payload === null && eventOf(previous)?.op === 'd') return false
    const [newer, older] = [versionOf(later), versionOf(queued)]
    if (!newer || !stream.variation) return newer !== undefined
    const isBare = older?.isDelete && older.variation === NO_VARIATION
    return isBare || supersedes(newer.variation, older?.variation ?? NO_VARIATION, newer.isDelete)
  }
}

/** A payload that is no change event is taken for the record. */
function anyEventOf({ payload }: Message): Change {
  if (payload === null) return { op: 'd', before: null, after: null }
  return readChange(payload) ?? { op: 'r', before: null, after: payload }
}
