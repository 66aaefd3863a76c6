// Turns the consumer and the producers into the settings of a Kafka log.

import { isDeepStrictEqual } from 'node:util'
import { z } from 'zod'
import type { ConnectionSettings } from '../../../storage/kafka/settings.ts'
import {
  PARTITION_SETS,
  PARTITIONERS,
  type Placement,
  type Succession,
} from '../../../storage/kafka/successor/settings.ts'
import type { Connections } from '../../mia/config/connections.ts'
import { choice, kafkaConnection } from '../../mia/config/kafka-connection.ts'
import { clientIdOf, compressionOf, groupOf, milliseconds, topicName } from '../../mia/config/kafka-keys.ts'
import { Section } from '../../mia/config/section.ts'
import { NAMES } from '../names.ts'

const EARLIEST = ['earliest', 'smallest', 'beginning'] as const
const offsetReset = choice([...EARLIEST, 'latest', 'largest', 'end', 'error']).default('earliest')

const partitionSet = z
  .union([z.enum(PARTITION_SETS), z.array(z.int()).min(1)], {
    error: `expected ${PARTITION_SETS.join(' or ')}, or a list of partitions`,
  })
  .default('all')

/** A consumer or a producer. */
interface Client {
  readonly own: Section
  /** As in Mia's schema, those of the connection go before its own. */
  readonly keys: Section
  readonly topic: string | undefined
  readonly connection: ConnectionSettings | undefined
}

/** The result may be used only if no error was reported. `producers` is by stream, with the output first. */
export function kafkaLog(
  consumer: Section | undefined,
  producers: ReadonlyMap<string, Section | undefined>,
  connections: Connections,
): { log: object; succession: Succession } | undefined {
  const input = consumer && clientOf(consumer, connections)
  const outputs = [...producers].flatMap(([stream, own]) =>
    own ? [{ ...clientOf(own, connections), stream }] : [],
  )
  const [main] = outputs
  if (!input || !main) return undefined
  const topicOf = ({ topic, connection }: Client): object => ({
    name: topic,
    connection: isDeepStrictEqual(connection, main.connection) ? undefined : connection,
  })
  for (const output of outputs) {
    checkApart(output, input)
    output.keys.dismiss((name) => name === 'auto.offset.reset', 'only consumers have it')
  }
  input.keys.dismiss((name) => name.startsWith('partitioner'), 'only producers have it')
  const written = outputs.map((output) => [
    output.stream,
    { ...topicOf(output), compression: compressionOf(output.keys, 'none') },
  ])
  const reset = input.keys.secret(['auto.offset.reset'], offsetReset)
  return {
    log: {
      type: 'kafka',
      ...main.connection,
      createTopics: false,
      sessionTimeout: input.keys.secret(['session.timeout.ms'], milliseconds.optional()),
      commitInterval: input.own.secret(['commitIntervalMs'], milliseconds.optional()),
      topics: {
        [NAMES.input]: { ...topicOf(input), group: groupOrUsual(input, main) },
        ...Object.fromEntries(written),
      },
    },
    succession: {
      input: NAMES.input,
      offsetReset:
        reset === 'error' ? reset : EARLIEST.some((name) => name === reset) ? 'earliest' : 'latest',
      placements: new Map(outputs.map((output) => [output.stream, placementOf(output)])),
    },
  }
}

function clientOf(section: Section, connections: Connections): Client {
  const own = section.configOf(['kafka'], true)
  // Before 0.6.0 the name could be left out, and before 0.5.4 there were no connections.
  const isDirect = !own.find('connectionName') && !connections.has('kafka')
  const shared = isDirect ? undefined : connections.namedBy(own, 'kafka')
  const keys = shared?.over(own) ?? own
  const reached = (shared || isDirect) && kafkaConnection(keys)
  return {
    own,
    keys,
    topic: new Section(own.reading, section.path, own.entries).value('topic', topicName),
    connection: reached ? { ...reached, clientId: clientIdOf(keys) } : undefined,
  }
}

/** Mia asks for a group, but one of its examples has none. */
function groupOrUsual({ own, keys }: Client, output: Client): string | undefined {
  if (keys.find('group.id')) return groupOf(keys)
  const usual = `millrace.${output.topic}`
  own.reading.report({
    path: own.path,
    code: 'no-group',
    cause: `the consumer has no "group.id", so it reads in the group "${usual}".`,
    fix: 'Add "group.id" to its "config".',
    warning: true,
  })
  return usual
}

function placementOf({ own, keys }: Client): Placement {
  const among = own.value('partitionerSettings', partitionSet) ?? 'all'
  if (among !== 'all') keys.dismiss((name) => name === 'partitioner', '"partitionerSettings" takes its place')
  const chosen = among === 'all' ? keys.secret(['partitioner'], choice(PARTITIONERS).optional()) : undefined
  return { among, partitioner: chosen ?? 'consistent_random' }
}

function checkApart({ own, topic, connection }: Client, input: Client): void {
  const isNear = connection?.brokers.some((broker) => input.connection?.brokers.includes(broker))
  if (topic === undefined || topic !== input.topic || !isNear) return
  own.reading.report({
    path: own.find('topic')?.path ?? own.path,
    code: 'shared-topic',
    cause: `"${topic}" is also the topic of the consumer, which would read what it writes.`,
    fix: 'Write to another topic.',
  })
}
