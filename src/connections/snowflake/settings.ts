import { z } from 'zod'

export const snowflakeConnection = z.strictObject({
  type: z.literal('snowflake'),
  account: z.string(),
  user: z.string(),
  privateKey: z.string(),
  database: z.string(),
  schema: z.string(),
})
