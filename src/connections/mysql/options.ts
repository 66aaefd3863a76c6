import { readFileSync } from 'node:fs'
import { isIP } from 'node:net'
import { resolve } from 'node:path'
import type { ConnectionOptions, SslOptions } from 'mysql2'
import { parseDatabaseUrl } from '../database-url.ts'

/** Reads a URL that the settings have checked. */
export function optionsOf(text: string, folder: string): ConnectionOptions {
  const { hostname, port, username, password, pathname, searchParams } = parseDatabaseUrl(text) as URL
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
  if (mode === 'DISABLED') return undefined
  // The driver would compare the certificate with "localhost" in place of the address.
  if (mode === 'VERIFY_IDENTITY' && isIP(host)) {
    throw new Error(
      'VERIFY_IDENTITY needs the name of the host: put that in its URL, or set ssl-mode=VERIFY_CA',
    )
  }
  return { ...files, rejectUnauthorized: mode !== 'REQUIRED', verifyIdentity: mode === 'VERIFY_IDENTITY' }
}
