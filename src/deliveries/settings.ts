import { z } from 'zod'
import type { Json } from '../model/json.ts'
import { duration } from '../model/units.ts'

const delivery = z.strictObject({
  from: z.string().describe('The stream or view to deliver.'),
  connection: z.string().describe('One of the names under "connections".'),
  table: z.string().min(1).optional().describe("The table or collection. The default is the stream's name."),
  method: z
    .enum(['upsert', 'insert'])
    .optional()
    .describe(
      'upsert keeps the newest row of each key, and insert appends every change. The default is upsert, but insert for Snowflake and webhooks.',
    ),
  where: (z.unknown() as z.ZodType<Json>).optional().meta({
    type: 'object',
    description: 'Delivers only the records that pass this MongoDB-style test.',
  }),
  columns: z
    .record(z.string(), z.string().min(1))
    .optional()
    .describe('The columns to fill, as column: field.path. The key, the variation and the flags are added.'),
  onDelete: z
    .enum(['flag', 'delete'])
    .default('flag')
    .describe("With upsert, whether a delete sets the row's flag or removes the row."),
  mode: z
    .enum(['replace', 'merge'])
    .default('replace')
    .describe('With upsert into MongoDB, merge keeps the fields that a record lacks.'),
  batchWindow: duration.prefault('100ms').describe('How long a batch waits for more records.'),
  batchSize: z.int().min(1).max(16_384).default(1000).describe('The most records in a batch.'),
  timeout: duration
    .refine((ms) => ms > 0, { error: 'expected a duration above 0' })
    .prefault('2m')
    .describe('How long the destination may take over a batch before that counts as an outage.'),
})

export const deliveriesSettings = z
  .record(z.string(), delivery)
  .prefault({})
  .describe('Streams and views that are written to databases, Snowflake and webhooks.')

export type DeliverySettings = z.output<typeof delivery>
