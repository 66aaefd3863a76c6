// Version 0 of the bytes that Kafka's consumers exchange in a group, which its tools can read.
// Our own facts ride in their `userData`, as JSON, to which a later release may add fields.

import { Reader, Writer } from '@platformatic/kafka'
import { z } from 'zod'

export const PROTOCOL_TYPE = 'consumer'
/** Takes the place of an assignor's name, so that the broker keeps us and other consumers apart. */
export const PROTOCOL_NAME = 'millrace'

const VERSION = 0
/** Far above any real topic. It bounds the work that a stranger's bytes can cause. */
const PARTITIONS_MAX = 100_000

const count = z.int().min(0).max(PARTITIONS_MAX)

const subscription = z.object({
  job: z.string(),
  fingerprint: z.string(),
  startedMs: z.number(),
  shardCount: count.min(1),
  owned: z.array(count),
  generation: z.int(),
  topics: z.array(z.object({ name: z.string(), partitions: count })),
  keeps: z.boolean().optional(),
})

const share = z.object({
  shards: z.array(count),
  /** A worker that started later has another edition of the job. */
  outdated: z.boolean(),
  /** The ids of the members that are not Millrace. */
  strangers: z.array(z.string()),
})

export type Subscription = z.output<typeof subscription>
export type Share = z.output<typeof share>

export interface TopicPartitions {
  readonly name: string
  readonly partitions: number[]
}

export function encodeSubscription(facts: Subscription): Buffer {
  return Writer.create()
    .appendInt16(VERSION)
    .appendArray(facts.topics, (writer, { name }) => writer.appendString(name, false), false, false)
    .appendBytes(Buffer.from(JSON.stringify(facts)), false).buffer
}

/** Undefined if the bytes are another program's. */
export function decodeSubscription(bytes: Buffer | null): Subscription | undefined {
  return readUserData(bytes, subscription, skipName)
}

/** Without `facts`, for a stranger. */
export function encodeAssignment(topics: TopicPartitions[], facts?: Share): Buffer {
  const appendTopic = (writer: Writer, { name, partitions }: TopicPartitions): void => {
    writer.appendString(name, false)
    writer.appendArray(partitions, (_, partition) => writer.appendInt32(partition), false, false)
  }
  return Writer.create()
    .appendInt16(VERSION)
    .appendArray(topics, appendTopic, false, false)
    .appendBytes(facts && Buffer.from(JSON.stringify(facts)), false).buffer
}

/** Undefined if the bytes are another program's. */
export function decodeAssignment(bytes: Buffer): Share | undefined {
  return readUserData(bytes, share, (reader) => {
    skipName(reader)
    reader.readArray(() => reader.readInt32(), false, false)
  })
}

function readUserData<T>(
  bytes: Buffer | null,
  schema: z.ZodType<T>,
  skipTopic: (reader: Reader) => void,
): T | undefined {
  if (!bytes) return undefined
  try {
    const reader = Reader.from(bytes)
    reader.readInt16()
    reader.readArray(skipTopic, false, false)
    return schema.parse(JSON.parse(reader.readBytes(false).toString()))
  } catch {
    return undefined
  }
}

/** The length is read without a sign, so that no bytes can send the reader backwards. */
function skipName(reader: Reader): void {
  reader.skip(reader.readUnsignedInt16())
}
