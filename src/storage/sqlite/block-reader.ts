import type { LoggedMessage } from '../../model/message.ts'
import type { Batch, ReadLimits } from '../log.ts'
import { decodeBody, unpackBody } from './block.ts'
import type { Database } from './database.ts'
import { type Offsets, positionOf } from './offsets.ts'

export interface StoredBlock {
  readonly id: number
  readonly stream: string
  readonly first: number
  readonly next: number
  readonly timeMs: number
  readonly bytes: number
}

export interface LoadedBlock extends StoredBlock {
  readonly data: Uint8Array
  /** The indexes of the messages that compaction has dropped. */
  readonly holes: ReadonlySet<number>
  /** How many of those are gone from `data`. */
  readonly erased: number
}

const LIST_BLOCKS = `
  SELECT blocks.id, first, blocks.next, time_ms, bytes FROM streams JOIN blocks ON stream = streams.id
  WHERE name = ? AND blocks.next > ? ORDER BY blocks.next LIMIT 32`
const LOAD_BLOCK = 'SELECT data, indexes, erased FROM blocks LEFT JOIN holes ON block = id WHERE id = ?'

/** The blocks of a stream that hold messages from `offset` on. */
export function* blocksFrom(
  database: Database,
  stream: string,
  offset: number,
): Generator<StoredBlock, undefined> {
  for (let from = offset; ; ) {
    const page = database.all<[number, number, number, number, number]>(LIST_BLOCKS, stream, from)
    if (page.length === 0) return
    for (const [id, first, next, timeMs, bytes] of page) {
      yield { id, stream, first, next, timeMs, bytes }
      from = next
    }
  }
}

export function loadBlock(database: Database, block: StoredBlock): LoadedBlock {
  type Columns = [Uint8Array, string | null, number | null]
  const [data, holes, erased] = database.first<Columns>(LOAD_BLOCK, block.id) as Columns
  return { ...block, data, holes: new Set(JSON.parse(holes ?? '[]')), erased: erased ?? 0 }
}

export async function messagesOf({
  data,
  bytes,
  stream,
  timeMs,
  first,
}: LoadedBlock): Promise<LoggedMessage[]> {
  return decodeBody(await unpackBody(data, bytes), stream, timeMs, first)
}

/** The next blocks of several streams, in the order in which they were written, enough to fill a batch. */
export function nextBlocks(database: Database, from: Offsets, limits: ReadLimits): LoadedBlock[] {
  const cursors = [...from].map(([stream, offset]) => blocksFrom(database, stream, offset))
  const fronts = cursors.map((cursor) => cursor.next().value)
  const chosen: LoadedBlock[] = []
  for (let messages = 0, bytes = 0; messages < limits.messagesMax && bytes <= limits.bytesMax; ) {
    const ids = fronts.map((front) => front?.id ?? Number.POSITIVE_INFINITY)
    const oldest = ids.indexOf(Math.min(...ids))
    const front = fronts[oldest]
    if (!front) break
    fronts[oldest] = cursors[oldest]?.next().value
    const block = loadBlock(database, front)
    const start = Math.max(0, (from.get(block.stream) ?? 0) - block.first)
    const unread = block.next - block.first - start - [...block.holes].filter((hole) => hole >= start).length
    if (unread === 0) continue
    chosen.push(block)
    messages += unread
    bytes += block.bytes
  }
  return chosen
}

export async function batchOf(
  blocks: readonly LoadedBlock[],
  from: Offsets,
  ends: Offsets,
  { messagesMax, bytesMax }: ReadLimits,
): Promise<Batch> {
  const messages: LoggedMessage[] = []
  const offsets: number[] = []
  let length = 0
  const decoded = await Promise.all(blocks.map(messagesOf))
  for (const [number, { stream, first, holes }] of blocks.entries()) {
    const all = decoded[number] as LoggedMessage[]
    const start = Math.max(0, (from.get(stream) ?? 0) - first)
    for (
      let index = start;
      index < all.length && messages.length < messagesMax && length <= bytesMax;
      index++
    ) {
      if (holes.has(index)) continue
      const message = all[index] as LoggedMessage
      messages.push(message)
      length += message.key.length + (message.payload?.length ?? 0)
      offsets.push(first + index)
    }
  }
  const offsetsAfter = (count: number): Offsets => {
    const after = new Map(from)
    const unseen = new Set(blocks.map(({ stream }) => stream))
    for (let index = count - 1; index >= 0 && unseen.size > 0; index--) {
      const { stream } = messages[index] as LoggedMessage
      if (unseen.delete(stream)) after.set(stream, (offsets[index] as number) + 1)
    }
    return after
  }
  let backlog = 0
  for (const [stream, offset] of offsetsAfter(messages.length))
    backlog += Math.max(0, (ends.get(stream) ?? 0) - offset)
  return { messages, backlog, positionAfter: (count) => positionOf(offsetsAfter(count)) }
}
