import { z } from 'zod'

export const sqliteConnection = z.strictObject({
  type: z.literal('sqlite'),
  path: z.string().min(1).describe('The database file, from the folder of the project file.'),
})
