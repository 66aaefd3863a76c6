// librdkafka's partitioners, over all of a topic's partitions or some.

import { crc32 } from 'node:zlib'
import { MillraceError, unreachable } from '../../../model/problem.ts'
import type { Topic } from '../client.ts'
import { murmur2 } from '../records/partitioner.ts'
import { verbatimKey } from '../records/verbatim.ts'
import type { Placement } from './settings.ts'

const FNV_OFFSET = 0x811c9dc5 | 0
const FNV_PRIME = 0x01000193

/** For one write. Its messages that may go anywhere go to one partition, as with librdkafka's sticky choice. */
export function placer({ partitioner, among }: Placement, topic: Topic): (key: string) => number {
  const usable = usablePartitions(among, topic.leaders.length)
  if (usable.length === 0) {
    throw new MillraceError('failed', {
      code: 'no-partition',
      cause: `the topic "${topic.name}" has none of the partitions ${JSON.stringify(among)}`,
      fix: `Choose from 0 to ${topic.leaders.length - 1} in "partitionerSettings", or add partitions.`,
    })
  }
  const lot = (): number => Math.floor(Math.random() * usable.length)
  const sticky = lot()
  const hashOf = (text: string): number => {
    const key = verbatimKey(text)
    const bytes = Buffer.from(key ?? '')
    switch (partitioner) {
      case 'random':
        return lot()
      case 'consistent':
        return crc32(bytes)
      case 'consistent_random':
        return bytes.length === 0 ? sticky : crc32(bytes)
      case 'murmur2':
        return murmur2(bytes)
      case 'murmur2_random':
        return key === null ? sticky : murmur2(bytes)
      case 'fnv1a':
        return fnv1a(bytes)
      case 'fnv1a_random':
        return key === null ? sticky : fnv1a(bytes)
      default:
        return unreachable(partitioner)
    }
  }
  return (key) => usable[hashOf(key) % usable.length] as number
}

function usablePartitions(among: Placement['among'], count: number): readonly number[] {
  const all = Array.from({ length: count }, (_, partition) => partition)
  if (among === 'all') return all
  if (among === 'one') return [0]
  if (among === 'lowerHalf') return all.slice(0, Math.ceil(count / 2))
  if (among === 'upperHalf') return all.slice(Math.floor(count / 2))
  return among.filter((partition) => partition >= 0 && partition < count)
}

function fnv1a(bytes: Buffer): number {
  return Math.abs(bytes.reduce((hash, byte) => Math.imul(hash ^ byte, FNV_PRIME), FNV_OFFSET))
}
