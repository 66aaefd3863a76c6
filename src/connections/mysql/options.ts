import { readFileSync } from 'node:fs'
import { isIP } from 'node:net'
import { resolve } from 'node:path'
import type { ConnectionOptions, SslOptions } from 'mysql2'

const PARAMETERS = ['ssl-mode', 'ssl-ca', 'ssl-cert', 'ssl-key', 'socket', 'get-server-public-key']
const SSL_MODES = ['DISABLED', 'REQUIRED', 'VERIFY_CA', 'VERIFY_IDENTITY']

/**
 * Reads a URL whose parameters are named after the options of the `mysql` command. Any other is an error, as a
 * misspelt one could leave the connection without TLS.
 */
export function optionsOf(text: string, folder: string): ConnectionOptions {
  if (!URL.canParse(text))
    throw new Error('its URL is not valid: write a "/", "?" or "#" in a password as %2F, %3F or %23')
  const { hostname, port, username, password, pathname, searchParams } = new URL(text)
  if ([...searchParams.keys()].some((name) => !PARAMETERS.includes(name))) {
    throw new Error(`its URL has a parameter other than ${PARAMETERS.join(', ')}`)
  }
  const path = (name: string): string | undefined => {
    const given = searchParams.get(name)
    return given === null ? undefined : resolve(folder, given)
  }
  const [ca, cert, key] = ['ssl-ca', 'ssl-cert', 'ssl-key']
    .map(path)
    .map((file) => file && readFileSync(file))
  const mode = searchParams.get('ssl-mode') ?? (ca || cert ? 'VERIFY_IDENTITY' : 'DISABLED')
  const host = hostname.replace(/^\[|\]$/g, '') || 'localhost'
  return {
    host,
    port: Number(port || 3306),
    socketPath: path('socket'),
    user: decodeURIComponent(username),
    password: decodeURIComponent(password),
    database: decodeURIComponent(pathname.slice(1)) || undefined,
    ssl: sslOf(mode.toUpperCase(), host, { ca, cert, key }),
    allowPublicKeyRetrieval: searchParams.get('get-server-public-key') === 'true',
  }
}

function sslOf(mode: string, host: string, files: SslOptions): SslOptions | undefined {
  if (!SSL_MODES.includes(mode)) throw new Error(`the ssl-mode in its URL is none of ${SSL_MODES.join(', ')}`)
  if (mode === 'DISABLED') return undefined
  // The driver would compare the certificate with "localhost" in place of the address.
  if (mode === 'VERIFY_IDENTITY' && isIP(host)) {
    throw new Error(
      'VERIFY_IDENTITY needs the name of the host: put that in its URL, or set ssl-mode=VERIFY_CA',
    )
  }
  return { ...files, rejectUnauthorized: mode !== 'REQUIRED', verifyIdentity: mode === 'VERIFY_IDENTITY' }
}
