import { z } from 'zod'
import { EPOCH_UNITS } from '../formats/options.ts'
import { FIELD_TYPES } from '../model/stream.ts'
import { duration } from '../model/units.ts'
import { flagValue, inforSettings } from './infor-spelling.ts'

const fieldPath = z.string().min(1)

const flag = z.union([
  fieldPath,
  z.strictObject({ field: fieldPath.describe('The field that holds the flag.'), value: flagValue }),
])

const csvSettings = z.strictObject({
  separator: z
    .string()
    .regex(/^[^"\r\n]$/u, { error: 'expected one character, such as ";" or "\\t"' })
    .optional()
    .describe('The character between cells.'),
  encoding: z
    .string()
    .optional()
    .describe(
      'The encoding of files that are not Unicode, such as windows-1250. The default is windows-1252.',
    ),
  headerLine: z
    .int()
    .min(1)
    .optional()
    .describe('The line that names the columns. Lines above it are skipped.'),
})

const streamSettings = z.strictObject({
  key: z
    .union([z.string(), z.array(z.string()).min(1)], { error: 'expected a field, or a list of fields' })
    .optional()
    .describe('The field, or the list of fields, that identifies a record.'),
  keyless: z.boolean().optional().describe('Gives every row a generated key, so that none replaces another.'),
  variation: fieldPath
    .optional()
    .describe('The field whose higher value marks the newer record. Dots reach inside.'),
  deleted: flag
    .optional()
    .describe('The field that flags a record as deleted, or { field, value }. Dots reach inside.'),
  archived: flag
    .optional()
    .describe('The field that flags a record as archived, or { field, value }. Dots reach inside.'),
  fields: z
    .record(z.string(), z.enum(FIELD_TYPES))
    .optional()
    .describe('The types of fields, which are checked and converted on the way in.'),
  retention: duration.optional().describe('How long messages are kept. Without it, they are kept for ever.'),
  tombstones: z
    .enum(['ignore', 'delete'])
    .optional()
    .describe('What a message with a null payload means. The default is ignore.'),
  dateOrder: z
    .enum(['dmy', 'mdy'])
    .optional()
    .describe('Whether 03/04/2026 is 3 April (dmy) or March 4 (mdy), in a date or timestamp field.'),
  decimalMark: z
    .enum(['.', ','])
    .optional()
    .describe('Whether 1,234 is above a thousand (".") or below two (","), in a number written as text.'),
  epochUnit: z
    .enum(EPOCH_UNITS)
    .optional()
    .describe('What a number in a timestamp field counts, since 1970.'),
  csv: csvSettings.optional().describe('How to read CSV and TSV files, where detection gets it wrong.'),
  ...inforSettings.shape,
})

export const streamsSettings = z
  .record(z.string(), streamSettings.nullable())
  .prefault({})
  .describe('The catalog of streams. Optional for a stream whose messages bring their own keys.')

export type StreamSettings = z.output<typeof streamSettings>
export type StreamsSettings = z.output<typeof streamsSettings>
