import { z } from 'zod'
import { httpUrl, isExposed } from '../http/url.ts'

const ACCOUNT = /^(?!.*snowflakecomputing)[a-z0-9][\w-]*(\.[\w-]+)*$/i

/** It becomes a step of a URL's path, where dots alone would lead elsewhere. */
const name = z.string().regex(/[^.]/, { error: 'expected a name' })

const url = httpUrl('https://myorg-myaccount.privatelink.snowflakecomputing.com')
  .refine((text) => new URL(text).href === `${new URL(text).origin}/`, {
    error: 'expected only a scheme, a host and perhaps a port',
  })
  .refine((text) => !isExposed(new URL(text)), {
    error: 'expected https, as plain http would show the login to the network',
  })

export const snowflakeConnection = z.strictObject({
  type: z.literal('snowflake'),
  account: z
    .string()
    .regex(ACCOUNT, { error: 'expected an account such as myorg-myaccount, without .snowflakecomputing.com' })
    .describe('Such as myorg-myaccount, or a locator with its region, such as xy12345.eu-west-1.'),
  user: z.string().min(1).describe('The login name of a user that has the public key.'),
  privateKey: z
    .string()
    .min(1)
    .describe('An RSA key: its PEM text, or its file, from the folder of the project file.'),
  passphrase: z.string().optional().describe('For a private key that is encrypted.'),
  database: name.describe('The database of the tables.'),
  schema: name.describe('The schema of the tables.'),
  role: z
    .string()
    .regex(/^\S+$/, { error: 'expected the name of a role, with no spaces' })
    .optional()
    .describe("The default is the user's default role."),
  url: url.optional().describe('In place of https://ACCOUNT.snowflakecomputing.com, as for a private link.'),
})

export type SnowflakeSettings = z.output<typeof snowflakeConnection>
