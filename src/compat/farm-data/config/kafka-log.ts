// Turns the consumers, the producer and the internal updates into the settings of a Kafka log.

import { isDeepStrictEqual } from 'node:util'
import type { ZodType } from 'zod'
import { closest } from '../../../model/suggest.ts'
import type { ConnectionSettings } from '../../../storage/kafka/settings.ts'
import type { Connections } from '../../mia/config/connections.ts'
import { kafkaConnection } from '../../mia/config/kafka-connection.ts'
import { clientIdOf, compressionOf, groupOf, milliseconds, topicName } from '../../mia/config/kafka-keys.ts'
import { Section } from '../../mia/config/section.ts'

/** The view's streams. `nodes` is undefined if the graph is too faulty to tell. */
export interface StreamNames {
  readonly nodes: readonly string[] | undefined
  readonly output: string
  readonly exchange: string
}

/** The parts of the file that name topics. Each is undefined if it was reported as missing. */
export interface KafkaSections {
  readonly consumers: Section | undefined
  readonly producer: Section | undefined
  readonly updates: Section | undefined
}

interface Topic {
  readonly stream: string
  readonly role: 'input' | 'output' | 'exchange'
  readonly name: string | undefined
  /** Its own keys, and behind them those of its connection. */
  readonly keys: Section
  readonly connection: Section | undefined
}

/** The result may be used only if no error was reported. */
export function kafkaLog(sections: KafkaSections, streams: StreamNames, connections: Connections): object {
  const topicOf = (stream: string, role: Topic['role'], own: Section | undefined): Topic[] => {
    if (!own) return []
    const connection = connections.namedBy(own, 'kafka')
    const clients = role === 'exchange' ? ['producer', 'consumer'] : []
    const keys = own.over(...clients.map((name) => own.optionalSection(name, true)), connection)
    return [{ stream, role, name: own.value('topic', topicName), keys, connection }]
  }
  const topics = [
    ...topicOf(streams.output, 'output', sections.producer),
    ...inputsOf(sections.consumers, streams.nodes).flatMap(([node, own]) => topicOf(node, 'input', own)),
    ...topicOf(streams.exchange, 'exchange', sections.updates),
  ]
  checkDistinct(topics)
  const [output] = topics
  const main = output && connectionOf(output, undefined)
  const inputs = topics.filter(({ role }) => role === 'input').map(({ keys }) => keys)
  const usualGroup = inputs.map(groupOf).find((group) => group !== undefined)
  const readers = topics.filter(({ role }) => role !== 'output').map(({ keys }) => keys)
  return {
    type: 'kafka',
    ...main,
    createTopics: false,
    sessionTimeout: common(readers, 'session.timeout.ms', milliseconds),
    commitInterval: common(readers, 'commitIntervalMs', milliseconds),
    topics: Object.fromEntries(topics.map((topic) => [topic.stream, settingsOf(topic, main, usualGroup)])),
  }
}

function inputsOf(
  consumers: Section | undefined,
  nodes: StreamNames['nodes'],
): [string, Section | undefined][] {
  if (!consumers) return []
  const names = consumers.entries.map(({ name }) => name)
  consumers.dismiss(() => true, 'no node of the graph has this id')
  const spare = names.filter((name) => !nodes?.includes(name))
  return (nodes ?? names).map((node) => {
    if (names.includes(node)) return [node, consumers.section([node], true)]
    const near = closest(node, spare)
    consumers.reading.report({
      path: consumers.path,
      code: 'no-consumer',
      cause: `the node "${node}" has no consumer of that name.`,
      fix: near
        ? `If "${near}" is meant for it, give both one name.`
        : `Add "${node}": {"topic": "…", "connectionName": "…"}.`,
    })
    return [node, undefined]
  })
}

function settingsOf(
  topic: Topic,
  main: ConnectionSettings | undefined,
  usualGroup: string | undefined,
): object {
  const { name, role, keys } = topic
  const connection = connectionOf(topic, main)
  return {
    name,
    // Workers meet in the exchange's group, and the brokers may allow none but those that the file names.
    group: role === 'output' ? undefined : (groupOf(keys) ?? usualGroup),
    compression: role === 'input' ? undefined : compressionOf(keys, 'snappy'),
    connection: isDeepStrictEqual(connection, main) ? undefined : connection,
  }
}

function connectionOf(
  { role, keys, connection }: Topic,
  main?: ConnectionSettings,
): ConnectionSettings | undefined {
  if (!connection) return undefined
  // A missing key is then asked of the connection, and not of each topic.
  const reached = kafkaConnection(new Section(keys.reading, connection.path, keys.entries))
  if (role !== 'exchange') return { ...reached, clientId: clientIdOf(keys) }
  keys.dismiss((name) => name === 'client.id', "internal updates travel on the producer's client")
  return { ...reached, clientId: main?.clientId ?? 'millrace' }
}

/** A setting that each consumer of Farm Data has, and Millrace has once. The first that is given counts. */
function common<Output>(
  readers: readonly Section[],
  name: string,
  schema: ZodType<Output>,
): Output | undefined {
  const [first, ...rest] = readers.filter((keys) => keys.find(name))
  return first?.over(...rest).secret([name], schema)
}

/** Several nodes may read one topic, but a topic that the view writes is its alone. */
function checkDistinct(topics: readonly Topic[]): void {
  const connectionName = ({ keys }: Topic): unknown => keys.find('connectionName')?.value
  for (const [index, topic] of topics.entries()) {
    const twin = topics.slice(0, index).find((other) => {
      const bothRead = topic.role === 'input' && other.role === 'input'
      return !bothRead && other.name === topic.name && connectionName(other) === connectionName(topic)
    })
    if (!twin || topic.name === undefined) continue
    topic.keys.reading.report({
      path: topic.keys.find('topic')?.path ?? [],
      code: 'shared-topic',
      cause: `"${topic.name}" is also the topic of ${twin.keys.path.join('.')}.`,
      fix: 'Give the output and the internal updates a topic each, which no consumer reads.',
    })
  }
}
