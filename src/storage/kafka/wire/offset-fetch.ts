import { createAPI, Writer } from '@platformatic/kafka'

export interface Committed {
  readonly partition: number
  /** -1 if the group has none. */
  readonly offset: number
  readonly metadata: string | null
  readonly errorCode: number
}

export interface FetchedOffsets {
  readonly partitions: readonly Committed[]
  readonly errorCode: number
}

/** Version 7, for one topic. The driver begins at 8, which Kafka 2.8 lacks. */
export const offsetFetch = createAPI<[group: string, topic: string, partitions: number[]], FetchedOffsets>(
  9,
  7,
  (group: string, topic: string, partitions: number[]) =>
    Writer.create()
      .appendString(group)
      .appendArray([topic], (writer, name) => {
        writer.appendString(name).appendArray(partitions, (_, each) => writer.appendInt32(each), true, false)
      })
      .appendBoolean(true) // only offsets whose transactions are decided
      .appendTaggedFields(),
  (_id, _key, _version, reader) => {
    reader.readInt32() // throttle time
    const topics = reader.readArray(() => {
      reader.readString()
      return reader.readArray((): Committed => {
        const [partition, offset] = [reader.readInt32(), Number(reader.readInt64())]
        reader.readInt32() // leader epoch
        return { partition, offset, metadata: reader.readNullableString(), errorCode: reader.readInt16() }
      })
    })
    return { partitions: topics.flat(), errorCode: reader.readInt16() }
  },
)
