import { Socket } from 'node:net'
import { resolve } from 'node:path'
import pg from 'pg'
import type { Connection } from '../settings.ts'

const CONNECT_TIMEOUT_MS = 10_000
const KEEP_ALIVE_MS = 30_000
/** The driver has meanings of its own for these, unless it is asked for PostgreSQL's. */
const LIBPQ_MODE = /(?<=[?&])sslmode=(?:prefer|require|verify-ca)\b/
const TLS_FILE = /(?<=[?&]ssl(?:rootcert|cert|key)=)[^&]+/g

/**
 * A client that works in UTC and gives every value as text, so that nothing is rounded.
 * @param signal Ends the connection at once, and fails what is under way.
 * @param onEnd Called when the connection breaks, also while it is idle.
 * @param startup With `replication`, the server takes the commands of logical replication too.
 */
export async function connectPostgres(
  { settings, folder }: Connection<'postgres'>,
  signal: AbortSignal,
  onEnd: () => void,
  startup: { readonly replication?: 'database' } = {},
): Promise<pg.Client> {
  const socket = new Socket()
  const client = new pg.Client({
    ...startup,
    connectionString: driverUrl(settings.url, folder),
    stream: () => socket,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    keepAlive: true,
    keepAliveInitialDelayMillis: KEEP_ALIVE_MS,
    fallback_application_name: 'millrace',
    types: { getTypeParser: () => String },
  })
  client.on('error', onEnd)
  signal.addEventListener('abort', () => socket.destroy(), { once: true })
  await client.connect()
  await client.query(`SET timezone = 'UTC'; SET datestyle = 'ISO'; SET extra_float_digits = 3`)
  return client
}

function driverUrl(url: string, folder: string): string {
  return url
    .replace(LIBPQ_MODE, '$&&uselibpqcompat=true')
    .replace(TLS_FILE, (path) => encodeURIComponent(resolve(folder, decodeURIComponent(path))))
}
