import { z } from 'zod'

export const postgresConnection = z.strictObject({
  type: z.literal('postgres'),
  url: z
    .string()
    .regex(/^postgres(ql)?:\/\//, { error: 'expected a URL such as postgres://user:password@host/database' })
    .describe('Such as postgres://user:password@host:5432/database?sslmode=verify-full.'),
})
