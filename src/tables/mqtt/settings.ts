import { z } from 'zod'
import { mqttFields } from '../../mqtt/settings.ts'
import { retentionSetting } from '../settings.ts'

const publisher = z.strictObject({
  from: z.string().describe('The stream or view to publish.'),
  topic: z
    .string({ error: 'expected a topic in quotes, such as "machines/{id}/state"' })
    .describe("The topic. {field} stands for a field's value, and dots reach inside."),
  qos: z.literal([0, 1, 2]).default(1).describe('The highest QoS at which subscribers get it.'),
  retain: z.boolean().default(false).describe("Keeps each topic's latest message for new subscribers."),
})

export const brokerSettings = z
  .strictObject({
    ...mqttFields,
    tablesMax: z
      .int()
      .min(0)
      .max(10_000)
      .default(1000)
      .describe('The most tables that the broker makes for new topics. Further topics share mqtt_overflow.'),
    retention: retentionSetting.prefault('30d').describe('How long the tables that it makes keep records.'),
    publish: z.record(z.string(), publisher).default({}).describe('Streams and views to publish, by name.'),
  })
  .optional()
  .describe('The MQTT broker. Without this section there is none.')

export type BrokerSettings = NonNullable<z.output<typeof brokerSettings>>
export type PublisherSettings = z.output<typeof publisher>
