// Items in the replay queue.

import { parseJson, valueAt } from '../model/json.ts'
import type { Message } from '../model/message.ts'
import type { StreamDefinition } from '../model/stream.ts'
import { NO_VARIATION, supersedes, type Variation, variationOf } from '../model/variation.ts'
import {
  type QueueEntry,
  type Rejection,
  rejectedMessage,
  rejectMessage,
  type Standing,
} from '../runtime/replay-queue.ts'
import type { Superseding } from '../runtime/stage.ts'
import type { Batch, Log } from '../storage/log.ts'
import type { Delivery } from './delivery.ts'
import type { Epoch } from './epoch.ts'
import type { Item } from './item.ts'
import { eventOf } from './rows.ts'

/** @param items Stand for the first of the batch's messages. */
export function rejectionsOf(batch: Batch, items: readonly Item[]): Rejection[] {
  return items.flatMap((item, at) =>
    item.fault ? [withPart(rejectMessage(batch, at, item.fault.group, item.fault.reason), item)] : [],
  )
}

export function withPart<Kind extends Rejection>(rejection: Kind, { part }: Item): Kind {
  return { ...rejection, context: JSON.stringify({ ...JSON.parse(rejection.context as string), part }) }
}

export function queuedItems(entries: readonly QueueEntry[], epoch: Epoch, log: Log): Item[] {
  return entries.map((entry, at) => {
    const { id, context, standing } = entry
    const { part = Number(entries[at - 1]?.id === id) } = JSON.parse(context as string)
    const { stream, position } = standing as Standing
    const isAncient = stream !== epoch.stream || log.locate(stream, position).origin !== epoch.origin
    return { message: rejectedMessage(entry), entryId: id, part, isAncient }
  })
}

/** An insert takes every change. For an upsert, a later message is the newer only if its variation says so. */
export function supersedingOf({ target, stream }: Delivery): Superseding {
  if (target.method === 'insert') return 'none'
  return (later, queued, previous) => {
    if (later.payload === null && eventOf(previous, stream)?.op === 'd') return false
    const [newer, older] = [versionOf(later, stream), versionOf(queued, stream)]
    if (!newer || !stream.variation) return newer !== undefined
    const isBare = older?.isDelete && older.variation === NO_VARIATION
    return isBare || supersedes(newer.variation, older?.variation ?? NO_VARIATION, newer.isDelete)
  }
}

function versionOf(
  message: Message,
  stream: StreamDefinition,
): { variation: Variation; isDelete: boolean } | undefined {
  const event =
    message.payload === null && stream.tombstones === 'ignore' ? undefined : eventOf(message, stream)
  if (!event) return undefined
  const isDelete = event.op === 'd'
  const record = parseJson((isDelete ? event.before : event.after) ?? '{}')
  return { variation: variationOf(valueAt(record, stream.variation ?? [])) ?? NO_VARIATION, isDelete }
}
