import { connect } from 'node:net'
import { type Connection as Client, createConnection } from 'mysql2/promise'
import type { Connection } from '../settings.ts'
import { optionsOf } from './options.ts'

const CONNECT_TIMEOUT_MS = 10_000
const KEEP_ALIVE_MS = 30_000

/**
 * A client that works in UTC and full Unicode, gives rows as arrays, and rounds no number.
 * @param signal Ends the connection at once, and fails what is under way.
 * @param onEnd Called when the connection breaks, also while it is idle.
 */
export async function connectMysql(
  { settings, folder }: Connection<'mysql' | 'mariadb'>,
  signal: AbortSignal,
  onEnd: (error: Error) => void,
): Promise<Client> {
  const options = optionsOf(settings.url, folder)
  const { host, port = 0, socketPath } = options
  const socket = socketPath
    ? connect(socketPath)
    : connect({ host, port, noDelay: true, keepAlive: true, keepAliveInitialDelay: KEEP_ALIVE_MS })
  signal.addEventListener('abort', () => socket.destroy(), { once: true })
  const client = await createConnection({
    ...options,
    stream: socket,
    connectTimeout: CONNECT_TIMEOUT_MS,
    charset: 'utf8mb4',
    flags: ['-LOCAL_FILES'],
    rowsAsArray: true,
    supportBigNumbers: true,
    bigNumberStrings: true,
    dateStrings: true,
    jsonStrings: true,
  })
  client.on('error', onEnd)
  await client.query(`SET NAMES utf8mb4, time_zone = '+00:00'`)
  return client
}
