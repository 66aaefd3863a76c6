import { z } from 'zod'
import { duration } from '../../model/units.ts'

const pattern = z
  .string()
  .regex(/^[^/]+$/, { error: 'expected a pattern for the name of a file, without a folder, such as "*.csv"' })

export const folderSourceSettings = z.strictObject({
  type: z.literal('folder'),
  path: z.string().min(1).describe('The folder in which files land, from the folder of the project file.'),
  to: z.string().optional().describe("The stream to write. The default is the source's name."),
  files: z
    .union([pattern, z.array(pattern).min(1)], { error: 'expected a pattern such as "*.csv", or a list' })
    .default('*')
    .describe('The names to take, in any letter case. * stands for any text, and ? for one character.'),
  settle: duration.prefault('5s').describe('How long a file must stay unchanged to count as complete.'),
  marker: z
    .string()
    .regex(/^[^/]+$/, { error: 'expected the ending of a name, such as ".done"' })
    .optional()
    .describe('With ".done", orders.csv is taken only once orders.csv.done is there too.'),
  as: z.enum(['rows', 'changes']).optional().describe('What the records are, if their shape misleads.'),
  replace: z
    .boolean()
    .default(false)
    .describe('Each file holds all records, so the keys that it lacks are deleted.'),
})

export type FolderSourceSettings = z.output<typeof folderSourceSettings>
