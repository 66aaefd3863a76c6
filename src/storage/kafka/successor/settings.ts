// For a stage that takes the place of a program built on librdkafka. No project file has these settings.

export const PARTITIONERS = [
  'consistent_random',
  'consistent',
  'murmur2_random',
  'murmur2',
  'fnv1a_random',
  'fnv1a',
  'random',
] as const

export const PARTITION_SETS = ['all', 'one', 'lowerHalf', 'upperHalf'] as const

/** Where in a topic a message goes. */
export interface Placement {
  readonly partitioner: (typeof PARTITIONERS)[number]
  readonly among: (typeof PARTITION_SETS)[number] | readonly number[]
}

export interface Succession {
  /** The one stream that the stage reads, in the group that the settings of its topic name. */
  readonly input: string
  /** Where to begin a partition for which the group has no offset, or one that the topic lacks. */
  readonly offsetReset: 'earliest' | 'latest' | 'error'
  /** By stream. These topics are also written `verbatim`. */
  readonly placements: ReadonlyMap<string, Placement>
}
