// No error quotes a path, a query or a body: each may hold a credential, or echo one.

import type { IncomingHttpHeaders } from 'node:http'
import { unanswered } from '../../../connections/http/client.ts'
import {
  http1Connection,
  http2Connection,
  type KeptConnection,
} from '../../../connections/http/kept-connection.ts'
import { httpDateMs, retryAfterMs } from '../../../connections/http/retry-after.ts'
import { DamagedGzip } from '../../../formats/gzip.ts'
import { formatBytes } from '../../../model/bytes.ts'
import { MillraceError } from '../../../model/problem.ts'
import { type Cache, CacheError, type CacheSurroundings, type Entry } from '../cache.ts'
import { within } from '../deadline.ts'
import type { SettingsOf } from '../settings.ts'
import { bodyOf, jsonOf } from './answer.ts'
import { type Endpoint, isWithin, type LookUp } from './endpoint.ts'
import type { Memory } from './memory.ts'

const DEFAULT_HEADERS = { accept: 'application/json, */*;q=0.1', 'user-agent': 'Millrace' }
const FAILURE_BYTES_MAX = 64 * 1024
const REDIRECTS = [301, 302, 303, 307, 308]
const REDIRECTS_MAX = 5

/** Some APIs say 403 for a rate limit, and then with Retry-After. */
const THROTTLED = [403, 429, 503]

/** The most that one look-up waits out in all. A longer wait is an outage, so that `status` shows it. */
const PATIENCE_MS = 2000
const PAUSE_MS_MIN = 500
const PAUSE_MS_MAX = 3_600_000

interface Options extends Pick<SettingsOf<'http'>, 'headers' | 'timeout' | 'http2'> {
  readonly endpoint: Endpoint
  readonly memory: Memory
  readonly bytesMax: number
}

interface Reply {
  readonly status: number
  readonly headers: IncomingHttpHeaders
  /** Undefined if it is too large. */
  readonly body: Buffer | undefined
}

type Surroundings = Pick<CacheSurroundings, 'clock' | 'stopping'>

export class HttpCache implements Cache {
  readonly #options: Options
  readonly #surroundings: Surroundings
  readonly #origin: string
  readonly #headers: readonly (readonly [string, string])[]
  readonly #connection: KeptConnection

  constructor(options: Options, surroundings: Surroundings) {
    const { endpoint, headers = {}, http2 } = options
    this.#options = options
    this.#surroundings = surroundings
    this.#origin = endpoint.base.origin
    this.#headers = Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value.trim()])
    this.#connection = (http2 ? http2Connection : http1Connection)(endpoint.base)
  }

  async get(key: string): Promise<Entry | undefined> {
    const { endpoint, memory } = this.#options
    const { clock } = this.#surroundings
    const lookUp = endpoint.lookUp(key)
    const request = JSON.stringify([lookUp.url.pathname, lookUp.url.search, ...lookUp.headers])
    const known = memory.recall(request, clock.monotonicMs())
    const value = known ? known.value : this.#valueOf(await this.#askPolitely(lookUp), lookUp)
    if (!known) memory.keep(request, value, clock.monotonicMs())
    return value === undefined ? undefined : { value, v: 1 }
  }

  async close(): Promise<void> {
    this.#connection.close()
  }

  /** Sends nothing before the time that a Retry-After has named. */
  async #askPolitely(lookUp: LookUp): Promise<Reply> {
    const { memory } = this.#options
    const { clock } = this.#surroundings
    for (let waitedMs = 0; ; ) {
      const leftMs = Math.max(0, memory.quietUntilMs - clock.monotonicMs())
      waitedMs += leftMs
      if (waitedMs > PATIENCE_MS) {
        const cause = `${this.#origin} asks for no requests in the next ${Math.ceil(leftMs / 1000)} s.`
        throw outage('throttled', cause, 'It is asked again then. To ask less often, set "ttl".')
      }
      if (leftMs > 0) await new Promise<void>((resolve) => clock.after(leftMs, resolve))
      const reply = await this.#follow(lookUp)
      if (!THROTTLED.includes(reply.status)) return reply
      // A date counts from the server's own time, as the two clocks may differ.
      const nowMs = httpDateMs(reply.headers.date ?? null) ?? clock.nowMs()
      const askedMs = retryAfterMs(reply.headers['retry-after'] ?? null, nowMs)
      if (askedMs === undefined) return reply
      memory.quietUntilMs = clock.monotonicMs() + Math.min(Math.max(askedMs, PAUSE_MS_MIN), PAUSE_MS_MAX)
    }
  }

  async #follow(lookUp: LookUp): Promise<Reply> {
    const headers = Object.fromEntries([
      ...Object.entries(DEFAULT_HEADERS),
      ...lookUp.headers,
      ...this.#headers,
    ])
    let { method } = this.#options.endpoint
    let { url } = lookUp
    for (let redirects = 0; redirects <= REDIRECTS_MAX; redirects++) {
      const reply = await this.#exchange(method, url, headers)
      const { location } = reply.headers
      if (location === undefined || !REDIRECTS.includes(reply.status)) return reply
      const next = URL.canParse(location, url.href) && new URL(location, url)
      if (!next || !isWithin(this.#options.endpoint.base, next))
        throw CacheError.unhandled(
          `${this.#origin} redirects to a place outside "url", which is not followed`,
        )
      url = Object.assign(next, { username: '', password: '' })
      if (reply.status === 303 && method !== 'HEAD') method = 'GET'
    }
    throw CacheError.unhandled(`${this.#origin} redirected more than ${REDIRECTS_MAX} times`)
  }

  #exchange(method: string, url: URL, headers: Record<string, string>): Promise<Reply> {
    const { timeout, bytesMax } = this.#options
    const failure = (): Error => {
      const cause = `${this.#origin} gave no whole answer in ${timeout / 1000} s.`
      return outage('no-answer', cause, 'Check the server. If it is only slow, raise the cache\'s "timeout".')
    }
    return within({ afterMs: timeout, failure }, this.#surroundings, async (signal) => {
      try {
        const answer = await this.#connection.send({ method, url, headers, signal })
        const body = await bodyOf(answer, answer.status < 300 ? bytesMax : FAILURE_BYTES_MAX)
        return { status: answer.status, headers: answer.headers, body }
      } catch (cause) {
        if (cause instanceof DamagedGzip) throw CacheError.unhandled('the gzip of the answer is damaged')
        throw unanswered(url, { cause }, `the cache's "url"${this.#options.http2 ? ' and "http2"' : ''}`)
      }
    })
  }

  #valueOf({ status, headers, body }: Reply, { hasCredentials }: LookUp): string | undefined {
    const { endpoint, bytesMax } = this.#options
    const answered = `${this.#origin} answered ${status}`
    if (status < 300) {
      if (body) return jsonOf(body, headers['content-type'])
      throw CacheError.unhandled(`the answer is larger than ${formatBytes(bytesMax)} (limits.documentSize)`)
    }
    const told = endpoint.outageOf?.(status, String(body))
    if (told) throw outage('http-status', `${answered}: ${told.cause}.`, told.fix)
    if (status === 404) return undefined
    if (status === 408 || status === 429 || status >= 500)
      throw outage(
        'http-status',
        `${answered}.`,
        'Check the server. It is asked again, at growing intervals.',
      )
    if ((status === 401 || status === 403) && !hasCredentials)
      throw outage('not-authorized', `${answered}.`, 'Check the credentials in the cache\'s "headers".')
    throw CacheError.unhandled(answered)
  }
}

function outage(code: string, cause: string, fix: string): MillraceError {
  return new MillraceError('unavailable', { code, cause, fix })
}
