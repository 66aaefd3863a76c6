import { z } from 'zod'

export const webhookConnection = z.strictObject({
  type: z.literal('webhook'),
  url: z.string(),
  secret: z.string(),
})
