import { groupBy } from '../../../model/group-by.ts'
import { MillraceError, type Problem } from '../../../model/problem.ts'
import { LEDGER_TABLE } from '../../../runtime/ledger.ts'
import { QUEUE_TABLE } from '../../../runtime/replay-queue.ts'
import { type KafkaSettings, topicName } from '../../../storage/kafka/settings.ts'
import type { Storage } from '../../../storage/storage.ts'
import type { Settings } from '../../settings.ts'

const NAMED_MAX = 5

export function kafkaOf({ log, store }: Settings): KafkaSettings {
  if (log.type === 'kafka' && store.type === 'mongodb') return log as KafkaSettings
  throw new MillraceError('usage', {
    code: 'not-a-cluster',
    place: log.type === 'kafka' ? 'store.type' : 'log.type',
    cause: 'a move goes to Kafka and MongoDB, and the project file does not name both.',
    fix: 'Set "log: { type: kafka, … }" and "store: { type: mongodb, … }" first.',
  })
}

/** The messages of two streams would count as each other's. */
export function sharedTopics(streams: readonly string[], kafka: KafkaSettings): Problem[] {
  return [...groupBy(streams, (stream) => topicName(kafka, stream))]
    .filter(([, sharers]) => sharers.length > 1)
    .map(([topic, sharers]) => ({
      code: 'shared-topic',
      place: 'log.topics',
      cause: `the streams ${sharers.join(' and ')} have the same topic, "${topic}".`,
      fix: 'Give each its own.',
    }))
}

/** Why the target is not empty. */
export async function signsOfUse(
  target: Storage,
  streams: readonly string[],
  kafka: KafkaSettings,
): Promise<Problem[]> {
  const totals = await target.log.totals(streams)
  const topics = streams.filter((stream) => totals.has(stream)).map((stream) => topicName(kafka, stream))
  const problems: Problem[] = []
  if (topics.length > 0) {
    const named = topics.slice(0, NAMED_MAX).join(', ') + (topics.length > NAMED_MAX ? ' and more' : '')
    const fix = 'Choose another log.topicPrefix, or delete those topics.'
    problems.push({
      code: 'target-in-use',
      place: 'log',
      cause: `these topics have had messages: ${named}.`,
      fix,
    })
  }
  // Binding a project to its topics leaves one row.
  const keys = await (await target.store.table(LEDGER_TABLE)).keys({ rowsMax: 2 })
  if (keys.some((key) => key !== 'topicPrefix') || (await hasQueue(target))) {
    const fix = 'Choose another "database" or "namespace", or drop that database.'
    problems.push({
      code: 'target-in-use',
      place: 'store',
      cause: 'the store has the state of a project.',
      fix,
    })
  }
  return problems
}

/** A `send` whose records were all rejected leaves no other trace. */
async function hasQueue({ store }: Storage): Promise<boolean> {
  const table = await store.table(QUEUE_TABLE)
  return (await table.keys({ rowsMax: 1 })).length > 0
}
