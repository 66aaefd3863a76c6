import { z } from 'zod'
import { mongodbConnection } from '../../connections/mongodb/settings.ts'

export const mongoSettings = z.strictObject({
  type: z.literal('mongodb').describe('mongodb: a replica set, which several workers can share.'),
  url: mongodbConnection.shape.url,
  database: mongodbConnection.shape.database,
  namespace: z
    .string()
    .regex(/^\w{1,32}$/, { error: 'expected up to 32 letters, digits and "_"' })
    .optional()
    .describe('Keeps apart the projects that share a database.'),
})

export type MongoSettings = z.output<typeof mongoSettings>
