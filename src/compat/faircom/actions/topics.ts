import { z } from 'zod'
import { MillraceError } from '../../../model/problem.ts'
import { isTopicName } from '../../../mqtt/topic.ts'
import { type Catalog, type Route, routeTo } from '../../../tables/catalog/catalog.ts'
import { PAYLOAD } from '../../../tables/records/fields.ts'
import { action } from '../action.ts'
import { choice, list, listed, listingFields, PLACE, placeFields } from '../params.ts'
import { describeRetention, retentionFields, retentionOf } from '../retention.ts'

const configureTopic = action(
  {
    ...placeFields,
    ...retentionFields,
    topic: z.string(),
    tableName: z.string().optional(),
    outputPayloadField: z.string().optional(),
    maxDeliveryRatePerSecond: z.int().min(0).optional(),
    downgradeQoS: z.boolean().optional(),
  },
  (params, { engine }) =>
    engine.file.write(() => {
      const { topic, tableName: table, maxDeliveryRatePerSecond: ratePerSecond } = params
      const output = params.outputPayloadField === '' ? PAYLOAD : params.outputPayloadField
      engine.topics.configure(topic, { table, output, ratePerSecond, retention: retentionOf(params) })
      return settingsOf(engine.catalog, topic)
    }),
)

const deleteTopic = action({ topic: z.string() }, ({ topic }, { engine }) =>
  engine.file.write(() => {
    if (engine.topics.remove(topic)) return {}
    const { table } = routeOf(engine.catalog, topic)
    throw new MillraceError('conflict', {
      code: 'topic-in-use',
      cause: `the topic goes to table "${table.name}" by a filter, or by the project file.`,
      fix: `Delete or take out what matches it: ${engine.catalog.topicsOf(table).join(', ')}.`,
    })
  }),
)

const listTopics = action(
  { ...listingFields, dataFormat: choice(['arrays']).optional() },
  (params, { engine: { catalog } }) => {
    const topics = new Set(catalog.tables.flatMap((table) => catalog.topicsOf(table)))
    return { data: listed([...topics].sort(), String, params) }
  },
)

const describeTopics = action({ topics: list(z.string()) }, ({ topics }, { engine }) => ({
  data: [...new Set(topics)].map((name) => ({ name, persistence: settingsOf(engine.catalog, name) })),
}))

export const topicActions = { configureTopic, deleteTopic, listTopics, describeTopics }

function settingsOf(catalog: Catalog, topic: string): object {
  const { table, output, binding } = routeOf(catalog, topic)
  return {
    topic,
    ...PLACE,
    tableName: table.name,
    ...describeRetention(table.retention),
    outputPayloadField: output.name,
    maxDeliveryRatePerSecond: binding?.ratePerSecond ?? 0,
  }
}

/** Also of a filter or a pattern, as `listTopics` gives it. */
function routeOf(catalog: Catalog, topic: string): Route {
  const route = isTopicName(topic) ? catalog.route(topic) : undefined
  if (route) return route
  const binding = catalog.bindings.get(topic)
  const table = binding
    ? catalog.byId(binding.tableId)
    : catalog.tables.find(({ declaration }) => declaration?.topics.includes(topic))
  if (table) return routeTo(table, binding)
  const cause = `no table takes the topic ${JSON.stringify(topic.slice(0, 200))}.`
  throw new MillraceError('not-found', { code: 'unknown-topic', cause, fix: 'See listTopics.' })
}
