import { z } from 'zod'
import { databaseUrl } from '../database-url.ts'

/** They are named after the options of the `mysql` command. */
const PARAMETERS = ['ssl-mode', 'ssl-ca', 'ssl-cert', 'ssl-key', 'socket', 'get-server-public-key']
const SSL_MODES = ['DISABLED', 'REQUIRED', 'VERIFY_CA', 'VERIFY_IDENTITY']

export const mysqlConnection = z.strictObject({
  type: z.enum(['mysql', 'mariadb']),
  url: databaseUrl(['mysql', 'mariadb'], flawOf).describe(
    'Such as mysql://user:password@host:3306/database.',
  ),
})

/** A misspelt parameter could leave the connection without TLS. */
function flawOf(parameters: URLSearchParams): string | undefined {
  if ([...parameters.keys()].some((name) => !PARAMETERS.includes(name)))
    return `no parameter other than ${PARAMETERS.join(', ')}`
  const mode = parameters.get('ssl-mode')?.toUpperCase() ?? 'DISABLED'
  return SSL_MODES.includes(mode) ? undefined : `an ssl-mode of ${SSL_MODES.join(', ')}`
}
