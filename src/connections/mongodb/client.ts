import { MongoClient } from 'mongodb'
import { MillraceError, messageOf } from '../../model/problem.ts'
import { type Whereabouts, withoutSecrets } from './errors.ts'

const SELECTION_TIMEOUT_MS = 5000
const WIRE_VERSION_6 = 17

export interface NamedClient {
  readonly client: MongoClient
  /** The server shows it beside the client's sessions. */
  readonly appName: string
  readonly whereabouts: Whereabouts
}

/**
 * A client that has yet to connect.
 * @param purpose Tells its sessions from Millrace's others on the same database.
 * @param timeouts Options of the driver, which hold unless the URL has them.
 */
export function newClient(
  settings: { readonly url: string; readonly database?: string | undefined },
  purpose = '',
  timeouts: Readonly<Record<string, number>> = {},
): NamedClient {
  const { url } = settings
  try {
    const database =
      settings.database ?? decodeURIComponent(/^[^/]+\/\/[^/]+\/([^?]+)/.exec(url)?.[1] ?? 'millrace')
    const appName = `millrace ${database} ${purpose}`.trim()
    const defaults = Object.entries({ serverSelectionTimeoutMS: SELECTION_TIMEOUT_MS, ...timeouts }).filter(
      ([option]) => !new RegExp(`[?&]${option}=`, 'i').test(url),
    )
    const client = new MongoClient(url, {
      ...Object.fromEntries(defaults),
      appName,
      readPreference: 'primary',
    })
    const { srvHost, hosts } = client.options
    return {
      client,
      appName,
      whereabouts: { url, place: `MongoDB at ${srvHost ?? hosts.join(',')}`, database },
    }
  } catch (error) {
    throw new MillraceError('project', {
      code: 'mongodb-url',
      cause: `the URL of MongoDB cannot be read: ${withoutSecrets(messageOf(error), url)}.`,
      fix: 'Write it as mongodb://user:password@host:port/database, and percent-encode the password.',
    })
  }
}

/** @param maxWireVersion From the server's reply to `hello`. */
export function requireVersion(maxWireVersion: number, place: string): void {
  if (maxWireVersion < WIRE_VERSION_6)
    throw new MillraceError('project', {
      place,
      code: 'mongodb-version',
      cause: 'the server is older than MongoDB 6.0.',
      fix: 'Upgrade it to 6.0 or later.',
    })
}
