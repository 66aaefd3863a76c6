import type { Message } from '../model/message.ts'
import type { StreamDefinition } from '../model/stream.ts'
import { breathe } from '../runtime/breathe.ts'
import { type QueueEntry, rejectedMessage } from '../runtime/replay-queue.ts'
import type { Effects } from '../runtime/stage.ts'
import { versionIn } from './incoming.ts'
import { nodeRow, type Version } from './node-row.ts'
import type { View } from './view.ts'

const HEAD_CHANGES_MAX = 2048
const MESSAGES_PER_BREATH = 4096

/** Keys and terms are kept whole in a shared store's indexes, and travel between shards. */
const INDEXED_CHARACTERS_MAX = 2 ** 20
/** No message that is shorter can come near that. */
const WIDE_CHARACTERS_MIN = 4096
const TOO_WIDE =
  'The key and the fields that joins compare take more than 1 MiB, which is the most with MongoDB. Key and join the record by shorter fields.'

/** Messages, read and sorted by stream. */
export interface Input {
  /** How many of the messages it covers. */
  readonly count: number
  readonly versions: ReadonlyMap<string, readonly Version[]>
  readonly unusable: readonly { readonly index: number; readonly reason: string }[]
}

/**
 * With `forwarding`, each HEAD change must have its own message, so the input ends before a HEAD record
 * changes a second time. The history of `adopted` streams counts as backfill, and is not forwarded.
 */
export async function readInput(
  view: View,
  messages: readonly Message[],
  { forwarding, adopted }: { readonly forwarding: boolean; readonly adopted: readonly string[] },
): Promise<Input> {
  const streams = new Map<string, StreamDefinition>(view.nodes.map(({ stream }) => [stream.name, stream]))
  const forwarded = forwarding ? view.heads.map(({ stream }) => stream.name) : []
  const versions = new Map<string, Version[]>([...streams.keys()].map((name) => [name, []]))
  const unusable: { index: number; reason: string }[] = []
  const changedHeads = new Set<string>()
  let count = 0
  for (; count < messages.length; count++) {
    if (count % MESSAGES_PER_BREATH === MESSAGES_PER_BREATH - 1) await breathe()
    const message = messages[count] as Message
    const stream = streams.get(message.stream)
    const version = stream
      ? versionIn(message, stream)
      : { reason: `The view no longer reads "${message.stream}".` }
    if (!version) continue
    if ('reason' in version) {
      unusable.push({ index: count, reason: version.reason })
      continue
    }
    if (view.sinkId !== undefined && isTooWide(view, message, version)) {
      unusable.push({ index: count, reason: TOO_WIDE })
      continue
    }
    const isHistory = adopted.includes(message.stream)
    if (forwarded.includes(message.stream) && !isHistory) {
      const id = `${message.stream} ${version.key}`
      if (changedHeads.has(id) || changedHeads.size === HEAD_CHANGES_MAX) break
      changedHeads.add(id)
    }
    versions.get(message.stream)?.push(isHistory ? { ...version, backfill: true } : version)
  }
  return { count, versions, unusable }
}

/** The changes among these entries. Those that are still unusable go back to the queue. */
export async function readReplayed(
  view: View,
  entries: readonly QueueEntry[],
  effects: Effects,
): Promise<Input> {
  const changes = entries.filter(({ subject }) => subject === undefined)
  const input = await readInput(view, changes.map(rejectedMessage), { forwarding: false, adopted: [] })
  for (const { index, reason } of input.unusable)
    effects.rejections.push({ ...(changes[index] as QueueEntry), reason })
  return input
}

function isTooWide(view: View, { stream, key, payload }: Message, version: Version): boolean {
  if (key.length + (payload?.length ?? 0) < WIDE_CHARACTERS_MIN) return false
  return view.nodes.some((node) => {
    const terms = node.stream.name === stream ? nodeRow(node, version).terms.flat() : []
    return terms.reduce((sum, term) => sum + (term?.length ?? 0), version.key.length) > INDEXED_CHARACTERS_MAX
  })
}
