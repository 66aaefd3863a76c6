import { z } from 'zod'
import { FIELD_TYPES } from '../records/fields.ts'
import type { Mapping, Step } from './step.ts'

const METHODS = [
  'javascript',
  'jsonToTableFields',
  'tableFieldsToJson',
  'jsonToDifferentTableFields',
] as const

const path = z.string().describe('A field, and perhaps a JSON path into it, such as source_payload.rpm.')

const mappings = z.record(
  z.string(),
  z.union(
    [
      path,
      z.strictObject({
        path,
        type: z.enum(FIELD_TYPES).optional().describe('Adds the field, if the table lacks it.'),
        length: z.int().min(1).optional().describe('The most bytes of a field that is added.'),
      }),
    ],
    { error: 'expected a path such as source_payload.rpm, or { path, type }' },
  ),
)

const step = z
  .strictObject({
    name: z.string().min(1).optional().describe('Names the step in "log" and "debug".'),
    javascript: z
      .string()
      .min(1)
      .optional()
      .describe('A JavaScript or TypeScript file that changes "record".'),
    jsonToTableFields: mappings.optional().describe('Fields, each with the path that it is read from.'),
    tableFieldsToJson: mappings.optional().describe('Fields, each with the path that it is written to.'),
    jsonToDifferentTableFields: z
      .strictObject({
        table: z.string().describe('The table to insert into. It is made if it is missing.'),
        fields: mappings.describe("That table's fields, each with the path that it is read from."),
      })
      .optional()
      .describe('Inserts a record into another table.'),
  })
  .refine((settings) => METHODS.filter((method) => settings[method] !== undefined).length === 1, {
    error: `expected exactly one of ${METHODS.join(', ')}`,
  })

export const stepsSettings = z
  .array(step)
  .describe('What is done to each record before it is stored, in order.')

export function stepsOf(settings: z.output<typeof stepsSettings>): Step[] {
  return settings.map(stepOf)
}

function stepOf({ name, ...methods }: z.output<typeof step>): Step {
  const { javascript, jsonToTableFields, tableFieldsToJson = {}, jsonToDifferentTableFields: other } = methods
  if (javascript) return { name, method: 'javascript', code: { file: javascript } }
  if (other)
    return { name, method: 'jsonToDifferentTableFields', table: other.table, map: mapOf(other.fields) }
  if (jsonToTableFields) return { name, method: 'jsonToTableFields', map: mapOf(jsonToTableFields) }
  return { name, method: 'tableFieldsToJson', map: mapOf(tableFieldsToJson) }
}

function mapOf(settings: z.output<typeof mappings>): Mapping[] {
  return Object.entries(settings).map(([field, place]) =>
    typeof place === 'string' ? { field, path: place } : { field, ...place },
  )
}
