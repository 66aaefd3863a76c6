import { groupBy } from '../../model/group-by.ts'
import type { Message } from '../../model/message.ts'
import { type Batch, type Log, type Position, type ReadLimits, START, type TrimRequest } from '../log.ts'
import type { Storage } from '../storage.ts'

export const ROOMY: ReadLimits = { messagesMax: 10_000, bytesMax: 2 ** 24 }

/** Text that encodings, C strings and query languages tend to damage. */
export const ODD_TEXTS = [
  '',
  ' ',
  'a\0b',
  '\ufeffmark',
  'é日本😀',
  '\r\n\u2028',
  `'"\\%_;--`,
  '$a.b',
  '007',
  '1e3',
]

export function message(stream: string, id: number, value: unknown = id): Message {
  return { stream, key: `{"id":${id}}`, payload: value === null ? null : JSON.stringify(value) }
}

/** Versions of one key, which every log keeps in order. */
export function versions(stream: string, count: number): Message[] {
  return Array.from({ length: count }, (_, version) => message(stream, 1, version))
}

export function append(storage: Storage, messages: readonly Message[]): Promise<void> {
  return storage.commit({ writes: [], messages })
}

export async function readBatch(log: Log, streams: string[], from = START, limits = ROOMY): Promise<Batch> {
  const batch = await log.read(streams, from, limits)
  if (!batch) throw new Error(`Nothing to read in ${streams.join(', ')}`)
  return batch
}

/** Everything after a position, without the times. */
export async function readAll(log: Log, streams: string[], from: Position = START): Promise<Message[]> {
  const batch = await log.read(streams, from, ROOMY)
  if (!batch) return []
  const rest = await readAll(log, streams, batch.positionAfter(batch.messages.length))
  return [...untimed(batch), ...rest]
}

export function untimed({ messages }: Batch): Message[] {
  return messages.map(({ timeMs, partition, offset, ...rest }) => rest)
}

/** Forgets all order but that within each key. */
export function byKey(messages: readonly Message[]): Map<string, Message[]> {
  return groupBy(messages, ({ stream, key }) => `${stream} ${key}`)
}

export async function trimFully(log: Log, request: TrimRequest): Promise<void> {
  if (await log.trim?.(request)) await trimFully(log, request)
}
