import type { Message } from '../../model/message.ts'
import type { StreamDefinition } from '../../model/stream.ts'
import { breathe } from '../../runtime/breathe.ts'
import { type QueueEntry, rejectedMessage } from '../../runtime/replay-queue.ts'
import type { Effects } from '../../runtime/stage.ts'
import { nodeRow, type Version } from '../stored/node-row.ts'
import type { View } from '../view.ts'
import { type Unusable, versionIn } from './incoming.ts'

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

export interface Reading {
  /** Each HEAD change must have its own message, so the input ends before a HEAD record changes a second time. */
  readonly forwarding: boolean
  /** Their history counts as backfill, and is not forwarded. */
  readonly adopted: readonly string[]
  /** Moves the input's end to where it cuts no transaction. */
  readonly endNear?: ((count: number) => number) | undefined
  /** Forwarded changes from earlier input are waiting. */
  readonly endsSoon?: boolean
}

export async function readInput(
  view: View,
  messages: readonly Message[],
  { forwarding, adopted, endNear = (count) => count, endsSoon = false }: Reading,
): Promise<Input> {
  const streams = new Map<string, StreamDefinition>(view.nodes.map(({ stream }) => [stream.name, stream]))
  const heads = forwarding ? view.heads.map(({ stream }) => stream.name) : []
  const forwarded = heads.filter((stream) => !adopted.includes(stream))
  const changedHeads = new Set<string>()
  const read: (Version | Unusable | undefined)[] = []
  let count = endNear(endsSoon ? 0 : messages.length)
  for (let isCut = endsSoon; read.length < count; ) {
    if (read.length % MESSAGES_PER_BREATH === MESSAGES_PER_BREATH - 1) await breathe()
    const message = messages[read.length] as Message
    const version = readMessage(view, message, streams.get(message.stream))
    if (!isCut && version && 'key' in version && forwarded.includes(message.stream)) {
      const id = `${message.stream} ${version.key}`
      isCut = changedHeads.has(id) || changedHeads.size === HEAD_CHANGES_MAX
      if (isCut) count = endNear(read.length)
      changedHeads.add(id)
    }
    read.push(version)
  }
  const versions = new Map<string, Version[]>([...streams.keys()].map((name) => [name, []]))
  const unusable: { index: number; reason: string }[] = []
  for (let index = 0; index < count; index++) {
    const [version, { stream }] = [read[index], messages[index] as Message]
    if (!version) continue
    if ('reason' in version) unusable.push({ index, reason: version.reason })
    else versions.get(stream)?.push(adopted.includes(stream) ? { ...version, backfill: true } : version)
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

/** Undefined for a tombstone that the stream ignores. */
export function readMessage(
  view: View,
  message: Message,
  stream: StreamDefinition | undefined,
): Version | Unusable | undefined {
  if (!stream) return { reason: `The view no longer reads "${message.stream}".` }
  const version = versionIn(message, stream)
  const isWide = view.sinkId !== undefined && version && 'key' in version && isTooWide(view, message, version)
  return isWide ? { reason: TOO_WIDE } : version
}

function isTooWide(view: View, { stream, key, payload }: Message, version: Version): boolean {
  if (key.length + (payload?.length ?? 0) < WIDE_CHARACTERS_MIN) return false
  return view.nodes.some((node) => {
    const terms = node.stream.name === stream ? nodeRow(node, version).terms.flat() : []
    return terms.reduce((sum, term) => sum + (term?.length ?? 0), version.key.length) > INDEXED_CHARACTERS_MAX
  })
}
