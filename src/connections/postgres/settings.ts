import { z } from 'zod'
import { databaseUrl } from '../database-url.ts'

const TLS_PARAMETERS = ['ssl', 'sslmode', 'sslrootcert', 'sslcert', 'sslkey', 'sslnegotiation']
const SSL_MODES = ['disable', 'prefer', 'require', 'verify-ca', 'verify-full', 'no-verify']

export const postgresConnection = z.strictObject({
  type: z.literal('postgres'),
  url: databaseUrl(['postgres', 'postgresql'], flawOf).describe(
    'Such as postgres://user:password@host:5432/database?sslmode=verify-full.',
  ),
})

/** Hosts hand out URLs with parameters for other clients. But a misspelt one must not leave the connection open. */
function flawOf(parameters: URLSearchParams): string | undefined {
  if ([...parameters.keys()].some((name) => /^(s?sl|tls)/i.test(name) && !TLS_PARAMETERS.includes(name)))
    return `no TLS parameter other than ${TLS_PARAMETERS.join(', ')}`
  return SSL_MODES.includes(parameters.get('sslmode') ?? 'disable')
    ? undefined
    : `an sslmode of ${SSL_MODES.join(', ')}`
}
