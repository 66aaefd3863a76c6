/** Where the fields of a record batch's header begin, in format 2. */
export const AT = {
  baseOffset: 0,
  length: 8,
  leaderEpoch: 12,
  magic: 16,
  crc: 17,
  attributes: 21,
  lastOffsetDelta: 23,
  baseTime: 27,
  latestTime: 35,
  producerId: 43,
  producerEpoch: 51,
  baseSequence: 53,
  count: 57,
  records: 61,
} as const

export const MAGIC = 2

/** The bits of `attributes`. */
export const COMPRESSION_BITS = 0x07
export const BROKER_TIME = 0x08
export const TRANSACTIONAL = 0x10
export const CONTROL = 0x20
