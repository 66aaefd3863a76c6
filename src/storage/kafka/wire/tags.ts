import type { Reader } from '@platformatic/kafka'

/** The driver's own way of skipping tagged fields works only where there are none. */
function skipTags(reader: Reader): void {
  for (let tagsLeft = reader.readUnsignedVarInt(); tagsLeft > 0; tagsLeft--) {
    reader.readUnsignedVarInt()
    reader.skip(reader.readUnsignedVarInt())
  }
}

/** Reads an array of structures, each of which may end in tagged fields. */
export function readStructures<T>(reader: Reader, read: () => T): T[] {
  const readOne = (): T => {
    const value = read()
    skipTags(reader)
    return value
  }
  return reader.readArray(readOne, true, false)
}
