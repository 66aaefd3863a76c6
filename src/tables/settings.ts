import { z } from 'zod'
import type { Retention } from './catalog/table.ts'
import { FIELD_TYPES, type FieldSpec, type FieldType } from './records/fields.ts'
import { stepsSettings } from './steps/settings.ts'

const UNITS = { s: 'second', m: 'minute', h: 'hour', d: 'day', w: 'week', mo: 'month', y: 'year' } as const
const RETENTION = new RegExp(`^(?:forever|([1-9]\\d{0,4}) ?(${Object.keys(UNITS).join('|')}))$`)
const RETENTION_FAULT = 'expected forever, or a whole number with its unit: 90s, 15m, 12h, 30d, 4w, 6mo or 1y'

export const retentionSetting = z
  .string({ error: RETENTION_FAULT })
  .regex(RETENTION, { error: RETENTION_FAULT })
  .transform((text): Retention => {
    const [, period, unit] = RETENTION.exec(text) ?? []
    return period ? { period: Number(period), unit: UNITS[unit as keyof typeof UNITS] } : 'forever'
  })

const TYPE = new RegExp(`^(${FIELD_TYPES.join('|')})(?:\\(([1-9]\\d{0,9})\\))?$`)
const TYPE_FAULT = `expected a type, perhaps with a length, as in varchar(64). The types are ${FIELD_TYPES.join(', ')}`

const fieldType = z
  .string({ error: TYPE_FAULT })
  .regex(TYPE, { error: TYPE_FAULT })
  .transform((text): Pick<FieldSpec, 'type' | 'length'> => {
    const [, type, length] = TYPE.exec(text) ?? []
    return { type: type as FieldType, ...(length && { length: Number(length) }) }
  })

const field = z.union([
  fieldType.transform((type) => ({ type })),
  z.strictObject({
    type: fieldType.describe('Such as integer, double, timestamp, json or varchar(64).'),
    nullable: z.boolean().optional().describe('false: a record without a value is an error.'),
    indexed: z.boolean().optional().describe('Makes queries by this field quick.'),
  }),
])

const tableSettings = z.strictObject({
  topics: z
    .union([z.string(), z.array(z.string())], { error: 'expected a topic filter, or a list of them' })
    .default([])
    .describe('The MQTT topics that it takes. A level such as {machine} is captured as a field.'),
  fields: z.record(z.string(), field).default({}).describe('Its own fields, with their types.'),
  steps: stepsSettings.optional(),
  retention: retentionSetting.optional().describe('How long records are kept. Without it, for ever.'),
  output: z.string().optional().describe('The field that MQTT subscribers get, in place of the payload.'),
  to: z.string().optional().describe('The stream to which each record is forwarded.'),
  key: z
    .union([z.string(), z.array(z.string()).min(1)], { error: 'expected a field, or a list of fields' })
    .optional()
    .describe('The field, or the list of fields, that keys that stream. The default is id.'),
})

export const tablesSettings = z
  .record(z.string(), tableSettings.nullable())
  .prefault({})
  .describe('Integration tables, by name.')

export type TableSettings = z.output<typeof tableSettings>

/** What a table with nothing under its name has. */
export const NO_SETTINGS: TableSettings = { topics: [], fields: {} }
