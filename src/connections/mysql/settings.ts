import { z } from 'zod'

export const mysqlConnection = z.strictObject({
  type: z.enum(['mysql', 'mariadb']),
  url: z
    .string()
    .regex(/^(mysql|mariadb):\/\//, { error: 'expected a URL such as mysql://user:password@host/database' })
    .describe('Such as mysql://user:password@host:3306/database.'),
})
