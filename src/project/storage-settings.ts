import { z } from 'zod'
import { type JsonObject, valueAt } from '../model/json.ts'
import type { Report } from '../model/problem.ts'
import { byteSize } from '../model/units.ts'
import { kafkaSettings } from '../storage/kafka/settings.ts'
import { mongoSettings } from '../storage/mongodb/settings.ts'

// `optional` lets the union choose this member when the type is left out.
const embedded = z
  .literal('embedded')
  .optional()
  .default('embedded')
  .describe('embedded: SQLite, in the data folder.')

const brokerList = kafkaSettings.shape.brokers
const brokerText = z
  .string()
  .transform((text) => text.split(/[\s,]+/).filter(Boolean))
  .refine((list) => brokerList.safeParse(list).success, {
    error: 'expected host:port, or several with commas between them',
  })
const brokers = z
  .union([brokerList, brokerText])
  .describe('Some of the brokers, as host:port: a list, or one text with commas.')

const { topics } = kafkaSettings.shape
const topic = topics.unwrap().valueType
const connection = topic.shape.connection.unwrap().extend({ brokers })

const kafkaLog = kafkaSettings.extend({
  brokers,
  topics: z
    .record(
      z.string(),
      topic.extend({ connection: connection.optional().describe(topic.shape.connection.description ?? '') }),
    )
    .default({})
    .describe(topics.description ?? ''),
})

export const logSettings = z
  .discriminatedUnion('type', [z.strictObject({ type: embedded }), kafkaLog])
  .prefault({})
  .describe('Where streams are kept.')

const cacheSize = byteSize
  .prefault('256MiB')
  .describe('The memory that views may use to keep records at hand.')

const tablesWorker = z
  .string()
  .min(1)
  .optional()
  .describe(
    'The worker that holds the integration tables and the broker: its MILLRACE_WORKER, or its host name.',
  )

export const storeSettings = z
  .discriminatedUnion('type', [
    z.strictObject({ type: embedded, cacheSize }),
    mongoSettings.extend({ cacheSize, tablesWorker }),
  ])
  .prefault({})
  .describe('Where state is kept.')

/** Looks at what was written, as a section with a slip in it has fallen back to embedded by now. */
export function checkStorage(written: JsonObject, report: Report): void {
  const [log, store] = ['log', 'store'].map((section) => valueAt(written, [section, 'type']) ?? 'embedded')
  if (log !== 'embedded' || store !== 'mongodb') return
  report({
    path: ['store', 'type'],
    code: 'store-needs-kafka',
    cause: 'a MongoDB store cannot go with the embedded log, which other workers cannot read.',
    fix: 'Add "log: { type: kafka, brokers: [host:port] }", or use the embedded store.',
  })
}
