import { type API, createAPI, type Reader, Writer } from '@platformatic/kafka'
import { groupBy } from '../../../model/group-by.ts'
import { readStructures } from './tags.ts'

export interface FetchRequest {
  readonly waitMs: number
  readonly bytesMax: number
  readonly partitionBytesMax: number
  /** `topic` is a name in version 12, and an id in version 13. The broker serves them in this order. */
  readonly partitions: readonly { topic: string; partition: number; offset: number }[]
}

export interface AbortedTransaction {
  readonly producerId: bigint
  readonly firstOffset: number
}

export interface Fetched {
  readonly topic: string
  readonly partition: number
  readonly errorCode: number
  readonly highWatermark: number
  /** Where the first undecided transaction begins, or else the high watermark. */
  readonly stableOffset: number
  readonly aborted: readonly AbortedTransaction[]
  /** Record batches, of which the last may be cut short. */
  readonly records: Buffer
}

export interface FetchResponse {
  readonly errorCode: number
  readonly partitions: readonly Fetched[]
}

const READ_COMMITTED = 1

function fetchApi(version: 12 | 13): API<[FetchRequest], FetchResponse> {
  const write = ({ waitMs, bytesMax, partitionBytesMax, partitions }: FetchRequest): Writer =>
    Writer.create()
      .appendInt32(-1) // no replica
      .appendInt32(waitMs)
      .appendInt32(1) // bytes to wait for
      .appendInt32(bytesMax)
      .appendInt8(READ_COMMITTED)
      .appendInt32(0) // no session
      .appendInt32(-1)
      .appendArray([...groupBy(partitions, ({ topic }) => topic)], (writer, [topic, ofTopic]) => {
        if (version === 12) writer.appendString(topic)
        else writer.appendUUID(topic)
        writer.appendArray(ofTopic, (_, { partition, offset }) => {
          writer.appendInt32(partition).appendInt32(-1).appendInt64(BigInt(offset))
          writer.appendInt32(-1).appendInt64(-1n).appendInt32(partitionBytesMax)
        })
      })
      .appendArray([], () => {}) // topics that the session forgets
      .appendString('') // rack
      .appendTaggedFields()
  return createAPI(1, version, write, (_id, _key, _version, reader) => {
    reader.readInt32() // throttle time
    const errorCode = reader.readInt16()
    reader.readInt32() // session
    const topics = readStructures(reader, () => {
      const topic = version === 12 ? reader.readString() : reader.readUUID()
      return readStructures(reader, () => readPartition(reader, topic))
    })
    return { errorCode, partitions: topics.flat() }
  })
}

function readPartition(reader: Reader, topic: string): Fetched {
  const partition = reader.readInt32()
  const errorCode = reader.readInt16()
  const highWatermark = Number(reader.readInt64())
  const stableOffset = Number(reader.readInt64())
  reader.readInt64() // log start
  const aborted = readStructures(reader, () => ({
    producerId: reader.readInt64(),
    firstOffset: Number(reader.readInt64()),
  }))
  reader.readInt32() // preferred replica
  return { topic, partition, errorCode, highWatermark, stableOffset, aborted, records: reader.readBytes() }
}

/** Unlike the driver's, these leave the records as bytes, and the error codes to the caller. */
export const fetchByName = fetchApi(12)
export const fetchById = fetchApi(13)
