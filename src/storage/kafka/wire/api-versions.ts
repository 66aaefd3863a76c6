import { apiVersionsV3, createAPI } from '@platformatic/kafka'

export interface Abilities {
  /** The newest version of each request, by its key. */
  readonly versions: ReadonlyMap<number, number>
  /** The level of each feature that the cluster has switched on, such as `transaction.version`. */
  readonly features: ReadonlyMap<string, number>
}

const FINALIZED_FEATURES_TAG = 2

/** Version 3, with the features, which the driver leaves unread. */
export const apiVersions = createAPI<[], Abilities>(
  18,
  3,
  () => apiVersionsV3.createRequest('millrace', '1'),
  (id, key, version, reader) => {
    const { apiKeys } = apiVersionsV3.parseResponse(id, key, version, reader)
    const features = new Map<string, number>()
    for (let tagsLeft = reader.readUnsignedVarInt(); tagsLeft > 0; tagsLeft--) {
      const tag = reader.readUnsignedVarInt()
      const size = reader.readUnsignedVarInt()
      if (tag !== FINALIZED_FEATURES_TAG) reader.skip(size)
      else {
        reader.readArray(() => {
          features.set(reader.readString(), reader.readInt16())
          reader.readInt16() // lowest level
        })
      }
    }
    return { versions: new Map(apiKeys.map(({ apiKey, maxVersion }) => [apiKey, maxVersion])), features }
  },
  true,
  false,
)
