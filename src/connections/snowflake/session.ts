import type { KeyObject } from 'node:crypto'
import type { Clock } from '../../model/clock.ts'
import { MillraceError } from '../../model/problem.ts'
import { HttpClient, type HttpRequest } from '../http/client.ts'
import { isExposed } from '../http/url.ts'
import { type Answer, answerOf, soleValue } from './answer.ts'
import { fingerprintOf, keyPairJwt, readPrivateKey } from './key-pair.ts'
import type { SnowflakeSettings } from './settings.ts'

interface Login {
  /** That of the ingest host. */
  readonly origin: string
  readonly token: string
  readonly renewAtMs: number
}

/** Snowflake does not say how long a scoped token lasts. One that ends sooner is renewed when it is refused. */
const RENEW_AFTER_MS = 20 * 60_000

const REPLY_BYTES_MAX = 256 * 1024
const HOST = /^[\w.-]+(:\d+)?$/
const TOKEN = /^[^\s{<]+$/

/** Calls the account's Snowpipe Streaming host, and logs in whenever that is needed. */
export class SnowflakeSession {
  readonly #settings: SnowflakeSettings
  readonly #folder: string
  readonly #clock: Clock
  readonly #http: HttpClient
  readonly #accountUrl: URL
  #login: Login | undefined

  constructor(settings: SnowflakeSettings, folder: string, clock: Clock) {
    this.#settings = settings
    this.#folder = folder
    this.#clock = clock
    this.#http = new HttpClient({ successBytesMax: REPLY_BYTES_MAX, retriesUnasked: true }, clock)
    this.#accountUrl = accountUrl(settings)
  }

  async send(path: string, request: HttpRequest): Promise<Answer> {
    const held = this.#login
    if (held && this.#clock.monotonicMs() < held.renewAtMs) {
      const answer = await this.#sendAs(held, path, request)
      if (answer.status !== 401 && answer.status !== 403) return answer
    }
    this.#login = await this.#logIn()
    return this.#sendAs(this.#login, path, request)
  }

  /** Fails as soon as the session is closed. */
  pause(delayMs: number): Promise<void> {
    return this.#http.pause(delayMs)
  }

  close(): void {
    this.#http.close()
  }

  async #sendAs({ origin, token }: Login, path: string, request: HttpRequest): Promise<Answer> {
    const headers = { ...request.headers, ...authorization(token, 'OAUTH') }
    return answerOf(await this.#http.send(new URL(path, origin), () => ({ ...request, headers })), token)
  }

  /** The key is read each time, so that its file can be replaced while Millrace runs. */
  async #logIn(): Promise<Login> {
    const key = await readPrivateKey(this.#settings, this.#folder)
    const found = await this.#askAccount(key, '/v2/streaming/hostname', 'hostname', {
      method: 'GET',
      headers: {},
    })
    // Certificates do not cover names with underscores.
    const host = found.replaceAll('_', '-')
    const origin = `${this.#accountUrl.protocol}//${host}`
    if (!HOST.test(host) || !URL.canParse(origin) || isExposed(new URL(origin)))
      throw this.#lacking('ingest host')
    const { role } = this.#settings
    const token = await this.#askAccount(key, '/oauth/token', 'token', {
      method: 'POST',
      headers: { 'content-type': 'application/x-www-form-urlencoded' },
      body: new URLSearchParams({
        grant_type: 'urn:ietf:params:oauth:grant-type:jwt-bearer',
        scope: role ? `session:role:${role.toUpperCase()} ${host}` : host,
      }).toString(),
    })
    if (!TOKEN.test(token)) throw this.#lacking('token')
    return { origin, token, renewAtMs: this.#clock.monotonicMs() + RENEW_AFTER_MS }
  }

  async #askAccount(key: KeyObject, path: string, field: string, request: HttpRequest): Promise<string> {
    const jwt = keyPairJwt(this.#settings, key, this.#clock.nowMs())
    const headers = { ...request.headers, ...authorization(jwt, 'KEYPAIR_JWT') }
    const reply = await this.#http.send(new URL(path, this.#accountUrl), () => ({ ...request, headers }))
    if (reply.ok) return soleValue(reply, field)
    throw this.#failure(
      `answered the login with ${answerOf(reply, jwt).summary}`,
      loginFix(reply.status, key),
    )
  }

  #lacking(what: string): MillraceError {
    return this.#failure(`answered the login with no usable ${what}`, CHECK_ADDRESS)
  }

  #failure(what: string, fix: string): MillraceError {
    return new MillraceError('unavailable', {
      code: 'login',
      cause: `${this.#accountUrl.origin} ${what}.`,
      fix,
    })
  }
}

export function accountUrl({ account, url }: SnowflakeSettings): URL {
  return new URL(url ?? `https://${account.replaceAll('_', '-')}.snowflakecomputing.com`)
}

function authorization(token: string, type: 'KEYPAIR_JWT' | 'OAUTH'): Record<string, string> {
  return { authorization: `Bearer ${token}`, 'x-snowflake-authorization-token-type': type }
}

const CHECK_ADDRESS = 'Check the connection\'s "account", and its "url" if it has one.'

function loginFix(status: number, key: KeyObject): string {
  if (status === 429 || status >= 500) return 'If this lasts, look at status.snowflake.com.'
  if (![400, 401, 403].includes(status)) return CHECK_ADDRESS
  return (
    'Check "account", "user", "role" and the clock of this machine. ' +
    `DESCRIBE USER must show ${fingerprintOf(key)} as RSA_PUBLIC_KEY_FP or RSA_PUBLIC_KEY_2_FP.`
  )
}
