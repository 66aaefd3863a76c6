import { z } from 'zod'

const names = z.array(z.string().min(1))

const tableRule = z.union([
  z.string().min(1),
  z.strictObject({
    name: z.string().min(1).describe('A name or a pattern, as in the short form.'),
    to: z.string().optional().describe("Its stream. The default is the table's name, after the prefix."),
    columns: names.min(1).optional().describe('The only columns to capture, besides those of the key.'),
    without: names.optional().describe('Columns to leave out.'),
  }),
])

const common = {
  connection: z.string().describe('One of the names under "connections".'),
  tables: z
    .array(tableRule)
    .min(1)
    .default(['*'])
    .describe('Tables or collections, as name or schema.name. * stands for any text. The default is all.'),
  exclude: names.default([]).describe('Names and patterns of tables that a pattern should not take.'),
  prefix: z.string().default('').describe("Goes in front of a table's name, to make that of its stream."),
  onLostPosition: z
    .enum(['stop', 'snapshot'])
    .default('stop')
    .describe('What to do when the server has dropped log that is yet to be read.'),
  chunkSize: z
    .int()
    .min(1)
    .max(100_000)
    .default(10_000)
    .describe('The most rows that a snapshot reads at once.'),
}

export const databaseSources = [
  z.strictObject({
    type: z.literal('postgres'),
    ...common,
    publication: z
      .string()
      .min(1)
      .optional()
      .describe('A publication that exists. Without it, Millrace makes its own.'),
  }),
  z.strictObject({ type: z.enum(['mysql', 'mariadb', 'mongodb']), ...common }),
] as const

/** MariaDB is captured as MySQL is. */
export function familyOf(type: string): string {
  return type === 'mariadb' ? 'mysql' : type
}

export type CaptureSettings = z.output<(typeof databaseSources)[number]>
