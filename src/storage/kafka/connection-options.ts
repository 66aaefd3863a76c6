import { readFileSync } from 'node:fs'
import { isIP } from 'node:net'
import { createSecureContext, type ConnectionOptions as TlsOptions } from 'node:tls'
import type { Broker, ConnectionOptions, SASLOptions } from '@platformatic/kafka'
import { MillraceError } from '../../model/problem.ts'
import type { ConnectionSettings } from './settings.ts'

const DEFAULT_PORT = 9092
const CONNECT_TIMEOUT_MS = 5000
/** Each line keeps its own time, so the driver's limit must never come first. */
const NEVER_MS = 2 ** 31 - 1

export function parseBroker(address: string): Broker {
  const [, host = address, port] = /^\[?(.*?)\]?(?::(\d+))?$/.exec(address) ?? []
  return { host, port: port ? Number(port) : DEFAULT_PORT }
}

export function addressOf({ host, port }: Broker): string {
  return host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`
}

/** Reads the files that the settings name, once, and gives the driver's options for any broker. */
export function connectionOptions(
  { tls, sasl }: ConnectionSettings,
  place: string,
): (broker: Broker) => ConnectionOptions {
  const shared: ConnectionOptions = {
    connectTimeout: CONNECT_TIMEOUT_MS,
    requestTimeout: NEVER_MS,
    ...(tls && { tls: tls === true ? {} : tlsOptions(tls, `${place}.tls`) }),
    ...(sasl && { sasl: { ...sasl, mechanism: sasl.mechanism.toUpperCase() as SASLOptions['mechanism'] } }),
  }
  // Hosted clusters route by the server name, which may not be an IP address.
  return ({ host }) => ({ ...shared, tlsServerName: isIP(host) === 0 })
}

function tlsOptions(tls: Exclude<ConnectionSettings['tls'], boolean>, place: string): TlsOptions {
  const [ca, cert, key] = (['ca', 'cert', 'key'] as const).map((name) => pem(tls[name], `${place}.${name}`))
  try {
    return {
      secureContext: createSecureContext({ ca, cert, key, passphrase: tls.passphrase }),
      rejectUnauthorized: tls.verify !== 'none',
      ...(tls.verify !== 'full' && { checkServerIdentity: () => undefined }),
    }
  } catch (error) {
    const cause = `the certificate or the key cannot be used (${codeOf(error)})`
    const fix = 'Check that "cert" and "key" belong together, and that "passphrase" opens the key.'
    throw new MillraceError('project', { code: 'kafka-tls', place, cause, fix })
  }
}

/** The value is never shown, for it may be a damaged key and no path. */
function pem(textOrPath: string | undefined, place: string): string | undefined {
  if (textOrPath === undefined || textOrPath.includes('-----BEGIN')) return textOrPath
  let cause = 'the file holds no PEM text'
  try {
    const text = readFileSync(textOrPath, 'utf8')
    if (text.includes('-----BEGIN')) return text
  } catch (error) {
    cause = `this is neither PEM text nor a file that can be read (${codeOf(error)})`
  }
  const fix = 'Give text that begins with "-----BEGIN", or the path of a file that holds it.'
  throw new MillraceError('project', { code: 'kafka-tls', place, cause, fix })
}

function codeOf(error: unknown): string {
  return (error as NodeJS.ErrnoException).code ?? 'no reason given'
}
