import { listOffsetsV6 } from '@platformatic/kafka'
import { groupBy } from '../../model/group-by.ts'
import { type Broker, despiteErrors, type KafkaClient, type Topic } from './client.ts'
import { addressOf } from './connection-options.ts'
import { refused } from './errors.ts'
import type { Routes } from './routes.ts'
import { leaderOf } from './topics.ts'

/** `end` is the high watermark: it also counts what undecided transactions have written. */
export type Edge = 'start' | 'end'

interface Place {
  readonly topic: string
  readonly partition: number
}

const TIMESTAMPS = { start: -2n, end: -1n }
const NO_REPLICA = -1
const READ_UNCOMMITTED = 0

/** An edge of each of these partitions of one leader, in their order. */
export async function listOffsets(
  client: KafkaClient,
  leader: Broker,
  places: readonly Place[],
  edge: Edge,
): Promise<number[]> {
  const request = [...groupBy(places, ({ topic }) => topic)].map(([name, ofTopic]) => ({
    name,
    partitions: [...new Set(ofTopic.map(({ partition }) => partition))].map((partitionIndex) => ({
      partitionIndex,
      currentLeaderEpoch: -1,
      timestamp: TIMESTAMPS[edge],
    })),
  }))
  const { topics } = await despiteErrors(
    client.send(leader, listOffsetsV6.api, NO_REPLICA, READ_UNCOMMITTED, request),
  )
  const offsets = new Map<string, number>()
  for (const { name, partitions } of topics) {
    for (const { partitionIndex, errorCode, offset } of partitions) {
      if (errorCode !== 0) throw refused(errorCode, `tell the offsets of the topic "${name}"`)
      offsets.set(`${name}/${partitionIndex}`, Number(offset))
    }
  }
  return places.map(({ topic, partition }) => offsets.get(`${topic}/${partition}`) as number)
}

/** By stream, an edge of each partition of its topic. */
export async function edgesOf(
  routes: Routes,
  topics: ReadonlyMap<string, Topic>,
  edge: Edge,
): Promise<Map<string, number[]>> {
  const edges = new Map([...topics.keys()].map((stream): [string, number[]] => [stream, []]))
  const places = [...topics].flatMap(([stream, topic]) =>
    topic.leaders.map((_, partition) => ({
      ...routes.of(stream),
      partition,
      leader: leaderOf(topic, partition),
    })),
  )
  const groups = [...groupBy(places, ({ client }) => client).values()].flatMap((ofClient) => [
    ...groupBy(ofClient, ({ leader }) => addressOf(leader)).values(),
  ])
  await Promise.all(
    groups.map(async (group) => {
      const offsets = await listOffsets(group[0].client, group[0].leader, group, edge)
      for (const [index, { stream, partition }] of group.entries()) {
        ;(edges.get(stream) as number[])[partition] = offsets[index] as number
      }
    }),
  )
  return edges
}
