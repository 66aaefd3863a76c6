import { z } from 'zod'

export const mongodbConnection = z.strictObject({
  type: z.literal('mongodb'),
  url: z.string().describe('Such as mongodb://host:27017/database.'),
  database: z.string().min(1).optional().describe('The default is the one in the URL.'),
})
