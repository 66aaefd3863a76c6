import { type Broker, createAPI, Writer } from '@platformatic/kafka'

export interface FoundCoordinator extends Broker {
  readonly errorCode: number
  readonly errorMessage: string | null
}

/** Version 3. The driver starts at version 4, which needs Kafka 3.0. */
export const findCoordinator = createAPI<[key: string, keyType: number], FoundCoordinator>(
  10,
  3,
  (key: string, keyType: number) =>
    Writer.create().appendString(key).appendInt8(keyType).appendTaggedFields(),
  (_id, _key, _version, reader) => {
    reader.readInt32() // throttle time
    const errorCode = reader.readInt16()
    const errorMessage = reader.readNullableString() ?? null
    reader.readInt32() // node id
    return { errorCode, errorMessage, host: reader.readString(), port: reader.readInt32() }
  },
)
