import type { LoggedMessage } from '../../model/message.ts'
import type { StreamDefinition } from '../../model/stream.ts'
import { type Log, type Position, type Shard, START } from '../../storage/log.ts'

/** What a stream still holds. */
export interface History {
  readonly start: Position
  readonly end: Position
  /** It holds every message that arrived at or after this. Undefined if it holds all that ever did. */
  readonly wholeSinceMs: number | undefined
}

export async function historyOf(
  { name, retention }: StreamDefinition,
  log: Log,
  nowMs: number,
): Promise<History> {
  const [start, end] = [await log.skipDropped(START, [name]), await log.end([name])]
  const { offsets } = log.locate(name, start)
  const limits: number[] = []
  for (const [index, dropped] of offsets) {
    if (dropped === 0 && !retention?.compact) continue
    const oldest = await oldestIn(log, name, { index, count: offsets.size }, { start, end })
    if (dropped > 0) limits.push(oldest?.timeMs ?? nowMs)
    // Compaction thins out what has come of age, and leaves no other trace.
    const agedMs = nowMs - (retention?.keepMs ?? 0)
    if (retention?.compact && oldest && (oldest.timeMs < agedMs || oldest.offset !== 0)) limits.push(agedMs)
  }
  return { start, end, wholeSinceMs: limits.length > 0 ? Math.max(...limits) : undefined }
}

async function oldestIn(
  log: Log,
  stream: string,
  partition: Shard,
  { start, end }: Pick<History, 'start' | 'end'>,
): Promise<LoggedMessage | undefined> {
  const reader = await log.openReader({ streams: [stream], from: start, shard: partition, wake: () => {} })
  const from = log.merge([end, reader.position])
  await reader.close()
  const batch = await log.read([stream], from, { messagesMax: partition.count, bytesMax: 2 ** 16 })
  return batch?.messages.find((message) => (message.partition ?? 0) === partition.index)
}
