import { z } from 'zod'

export const mongodbConnection = z.strictObject({
  type: z.literal('mongodb'),
  url: z
    .string()
    .regex(/^mongodb(\+srv)?:\/\/./, {
      error: 'expected a URL that begins with mongodb:// or mongodb+srv://',
    })
    // The driver would take a part of such a password for a host, and look it up.
    .refine((url) => /^[^/]*\/\/([^@/?]*@)?[^@]*$/.test(url), {
      error: 'expected a URL in which "@", "/" and "?" in the password are written as %40, %2F and %3F',
    })
    .describe('The connection string. Take it from the environment if it holds a password.'),
  database: z
    .string()
    .regex(/^[^\s/\\."$*<>:|?]{1,63}$/, {
      error: 'expected up to 63 characters, without spaces or /\\."$*<>:|?',
    })
    .optional()
    .describe('The default is the one in the URL, or else "millrace".'),
})
