import { groupBy } from '../../../model/group-by.ts'
import type { Refusal } from '../../storage.ts'
import type { Broker, KafkaClient, Topic } from '../client.ts'
import { addressOf } from '../connection-options.ts'
import { isKafkaError } from '../errors.ts'
import { retrying } from '../retry.ts'
import { leaderOf, type Topics } from '../topics.ts'
import type { ProduceApi } from '../wire/produce.ts'
import type { PartitionQueue } from './partition-queue.ts'
import type { Sequences } from './sequences.ts'

/** How long a write that has begun is repeated. Within it, a broker's restart causes no duplicate. */
export const DELIVERY_MS = 20_000
/** No more batches join a request of this size. */
const REQUEST_BYTES = 8 * 2 ** 20

export interface Delivery {
  readonly client: KafkaClient
  readonly topics: Topics
  /** By stream: the topics as they were when the queues were made. */
  readonly located: ReadonlyMap<string, Topic>
  readonly sequences: Sequences
  readonly api: ProduceApi
  readonly transactionalId: string | null
  readonly timeMs: number
}

/** Sends the queues to their leaders until all are done. When it ends, no request is under way. */
export async function deliver(queues: readonly PartitionQueue[], delivery: Delivery): Promise<Refusal[]> {
  let { located } = delivery
  const open = (): PartitionQueue[] => queues.filter(({ isDone }) => !isDone)
  while (open().length > 0) {
    await retrying(DELIVERY_MS, async (attempt) => {
      if (attempt > 0) located = await delivery.topics.ensure([...located.keys()])
      const leader = ({ route, partition }: PartitionQueue): Broker =>
        leaderOf(located.get(route.stream) as Topic, partition)
      const groups = [...groupBy(open(), (queue) => addressOf(leader(queue))).values()]
      await allEnded(groups.map((group) => sendRound(leader(group[0]), group, delivery)))
    })
  }
  return queues.flatMap(({ refusals }) => refusals)
}

async function sendRound(
  leader: Broker,
  queues: readonly PartitionQueue[],
  delivery: Delivery,
): Promise<void> {
  const { client, sequences, api, transactionalId, timeMs } = delivery
  const batches = []
  let size = 0
  for (const queue of queues) {
    const bytes = size < REQUEST_BYTES && queue.batch(sequences, timeMs)
    if (!bytes) continue
    batches.push({ topic: queue.route.topic, partition: queue.partition, bytes })
    size += bytes.length
  }
  if (batches.length === 0) return
  const byPlace = new Map(queues.map((queue) => [queue.place, queue]))
  const answers = await client.send(leader, api, { transactionalId, batches })
  await allEnded(
    answers.map(async (answer) =>
      byPlace.get(`${answer.topic}/${answer.partition}`)?.settle(answer, sequences),
    ),
  )
}

/** As `Promise.all`, but it waits for every one, and of several failures throws one that will not pass. */
export async function allEnded<T>(work: readonly Promise<T>[]): Promise<T[]> {
  const results = await Promise.allSettled(work)
  const failures = results.flatMap((result) => (result.status === 'rejected' ? [result.reason] : []))
  if (failures.length > 0)
    throw failures.find((error) => !isKafkaError(error) || !error.retriable) ?? failures[0]
  return Promise.all(work)
}
