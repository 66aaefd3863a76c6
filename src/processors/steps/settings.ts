import { z } from 'zod'
import { isObject, type Json, type JsonObject } from '../../model/json.ts'

const field = z.string().min(1)

const fields = z.array(field).min(1)

const masking = z.strictObject({
  keepFirst: z.int().min(0).optional().describe('How many characters stay at the start.'),
  keepLast: z.int().min(0).optional().describe('How many characters stay at the end.'),
  with: z.string().optional().describe('What stands for the rest, however long. The default is ****.'),
})

const schema = (z.unknown() as z.ZodType<string | JsonObject>).refine(
  (value) => (typeof value === 'string' ? value !== '' : isObject(value)),
  { error: 'expected a JSON Schema, or the path of a file that holds one' },
)

/** In the order in which they apply. */
export const stepFields = {
  where: (z.unknown() as z.ZodType<Json>).optional().meta({
    type: 'object',
    description: 'Keeps only the records that pass this MongoDB-style test.',
  }),
  validate: schema.optional().meta({
    type: ['string', 'object'],
    description: 'A JSON Schema that each record must fit, or the path of a JSON or YAML file with one.',
  }),
  pick: fields.optional().describe('Keeps only these fields, the key, the variation and the flags.'),
  drop: fields.optional().describe('Removes these fields. Dots reach inside objects and through arrays.'),
  mask: z
    .union([fields, z.record(field, masking.nullable())])
    .optional()
    .describe('Replaces the values of these fields with ****, or all but their ends.'),
  hash: fields.optional().describe('Replaces the values of these fields with their SHA-256, in hex.'),
  hashKey: z.string().min(1).optional().describe('A secret that makes "hash" an HMAC. It is never printed.'),
  rename: z.record(field, field).optional().describe('Gives fields other names, as { old: new }.'),
}

export type StepSettings = z.output<z.ZodObject<typeof stepFields>>

export type Masking = z.output<typeof masking>
