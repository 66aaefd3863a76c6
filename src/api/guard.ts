import type { IncomingHttpHeaders } from 'node:http'
import { isIP } from 'node:net'
import { isLoopback } from '../connections/loopback.ts'
import { sameSecretAs } from '../connections/same-secret.ts'
import { MillraceError } from '../model/problem.ts'
import type { ServerSettings } from '../project/settings.ts'
import { HttpError } from './errors.ts'

const HOST_HEADER = /^(?:\[([\da-f:.]+)\]|([\w.-]+?)\.?)(?::\d+)?$/

const CREDENTIALS_FIX = `Set server.token, such as token: "\${MILLRACE_TOKEN}". To let in all who reach it, set server.auth: none.`

/** Refuses to expose the data by accident. */
export function requireCredentials({ host, token, auth }: ServerSettings, fix = CREDENTIALS_FIX): void {
  if (isLoopback(host) || token !== undefined || auth === 'none') return
  throw new MillraceError('project', {
    code: 'no-credentials',
    cause: 'the host to listen on is not a loopback address, and the server has no credentials.',
    fix,
  })
}

/** Decides which requests are let in. */
export class Guard {
  readonly #hosts: ReadonlySet<string>
  readonly #offLoopback: boolean
  readonly #publicOrigin: string | undefined
  readonly #isToken: ((given: string) => boolean) | undefined

  constructor({ host, token, publicUrl, allowedHosts }: ServerSettings) {
    const url = publicUrl === undefined ? undefined : new URL(publicUrl)
    const names = [host, ...allowedHosts, ...(url ? [url.hostname.replace(/[[\]]/g, '')] : [])]
    this.#hosts = new Set(names.map((name) => name.toLowerCase()))
    this.#offLoopback = !isLoopback(host)
    this.#publicOrigin = url?.origin
    this.#isToken = token === undefined ? undefined : sameSecretAs(token)
  }

  refusal(headers: IncomingHttpHeaders): HttpError | undefined {
    const refusal = this.originRefusal(headers)
    if (refusal || this.#hasToken(headers.authorization)) return refusal
    return new HttpError(401, 'unauthorized', 'Send server.token in the header "Authorization: Bearer …".')
  }

  /** All but the token, for a route that has a log-in of its own. */
  originRefusal({ host = '', origin }: IncomingHttpHeaders): HttpError | undefined {
    if (!this.#isOwnHost(host)) {
      const message = 'The Host header does not name this server. Add the name to server.allowedHosts.'
      return new HttpError(403, 'forbidden-host', message)
    }
    if (origin !== undefined && ![`http://${host}`, `https://${host}`, this.#publicOrigin].includes(origin)) {
      const message = 'Pages of other origins may not use this server. Behind a proxy, set server.publicUrl.'
      return new HttpError(403, 'forbidden-origin', message)
    }
    return undefined
  }

  /** A page can point its own name at this server (DNS rebinding), but cannot have an address as its name. */
  #isOwnHost(header: string): boolean {
    const [, bracketed, plain] = HOST_HEADER.exec(header.toLowerCase()) ?? []
    const name = bracketed ?? plain
    if (name === undefined) return false
    return this.#hosts.has(name) || isLoopback(name) || (this.#offLoopback && isIP(name) !== 0)
  }

  #hasToken(authorization = ''): boolean {
    if (!this.#isToken) return true
    const [, token = ''] = /^Bearer +(\S+)$/i.exec(authorization) ?? []
    return this.#isToken(token)
  }
}
