import { type API, createAPI, Writer } from '@platformatic/kafka'
import { groupBy } from '../../../model/group-by.ts'
import { readStructures } from './tags.ts'

export interface ProduceRequest {
  readonly transactionalId: string | null
  /** At most one for each partition. */
  readonly batches: readonly { topic: string; partition: number; bytes: Buffer }[]
}

export interface Produced {
  readonly topic: string
  readonly partition: number
  readonly errorCode: number
  readonly detail: string | null
}

export type ProduceApi = API<[ProduceRequest], Produced[]>

const ALL_REPLICAS = -1
/** Shorter than a line's patience, so that slow replicas are not taken for a silent broker. */
const REPLICATION_TIMEOUT_MS = 10_000

function write({ transactionalId, batches }: ProduceRequest): Writer {
  return Writer.create()
    .appendString(transactionalId)
    .appendInt16(ALL_REPLICAS)
    .appendInt32(REPLICATION_TIMEOUT_MS)
    .appendArray([...groupBy(batches, ({ topic }) => topic)], (writer, [topic, ofTopic]) => {
      writer.appendString(topic)
      writer.appendArray(ofTopic, (_, { partition, bytes }) =>
        writer.appendInt32(partition).appendBytes(bytes),
      )
    })
    .appendTaggedFields()
}

function produceApi(version: 9 | 12): ProduceApi {
  return createAPI(0, version, write, (_id, _key, _version, reader) =>
    readStructures(reader, () => {
      const topic = reader.readString()
      return readStructures(reader, () => {
        const partition = reader.readInt32()
        const errorCode = reader.readInt16()
        reader.skip(3 * 8) // base offset, append time, log start
        const [recordError] = readStructures(reader, () => reader.skip(4).readNullableString())
        const message = reader.readNullableString()
        return { topic, partition, errorCode, detail: recordError ?? message ?? null }
      })
    }).flat(),
  )
}

export const produce = produceApi(9)
/** Also adds its partitions to the transaction. Needs `transaction.version` 2. */
export const produceAndEnlist = produceApi(12)
