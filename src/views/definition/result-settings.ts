import { z } from 'zod'

const LIMIT_MAX = 1_000_000

const path = z.string()
const renamed = z.record(z.string(), path)
const directed = z.record(z.string(), z.enum(['asc', 'desc']))

export const select = z
  .union([z.array(z.union([path, renamed])), renamed], {
    error: 'expected a list of fields, such as [id, name, { town: address.city }]',
  })
  .optional()
  .describe('The fields that documents show. { name: field } renames one. Rules still see all.')

const measure = z.union(
  [
    z.literal('count'),
    z.strictObject({ count: path.describe('Counts the records that have a value in this field.') }),
    z.strictObject({ sum: path.describe('The field to add up.') }),
    z.strictObject({ avg: path.describe('The field to average.') }),
    z.strictObject({ min: path.describe('The field whose least value is taken.') }),
    z.strictObject({ max: path.describe('The field whose greatest value is taken.') }),
  ],
  { error: 'expected count, or one of sum, avg, min, max and count with a field, such as { sum: total }' },
)

/** The settings of a join that decide what it makes of its records. */
export const resultShape = {
  one: z.boolean().optional().describe('Gives the first match or null, in place of an array.'),
  select,
  orderBy: z
    .union([path, directed, z.array(z.union([path, directed]))], {
      error: 'expected a field, fields with asc or desc, or a list of those, such as { placedAt: desc }',
    })
    .optional()
    .describe('The order of the records. Ties are in key order, which is also the default.'),
  limit: z.int().min(1).max(LIMIT_MAX).optional().describe('Keeps only the first so many.'),
  pluck: path.optional().describe('Gives this field of each record, in place of the record.'),
  aggregate: z
    .record(z.string(), measure)
    .optional()
    .describe('Gives one object of counts, sums, averages and extremes, in place of the array.'),
}

export type ResultSettings = z.output<z.ZodObject<typeof resultShape>>
