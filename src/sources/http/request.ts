import { unanswered } from '../../connections/http/client.ts'
import { httpDateMs, retryAfterMs } from '../../connections/http/retry-after.ts'
import { DamagedGzip, unzipped } from '../../formats/gzip.ts'
import { formatBytes } from '../../model/bytes.ts'
import type { Clock } from '../../model/clock.ts'
import { MillraceError } from '../../model/problem.ts'
import { failed, statusFailure, Throttled, unavailable } from './failures.ts'
import type { HttpSourceSettings } from './settings.ts'

const REDIRECTS = [301, 302, 303, 307, 308]
const REDIRECTS_MAX = 10

/** Some APIs say 403 for a rate limit, and then with Retry-After. */
const THROTTLED = [403, 429, 503]

const NO_CONTENT = 204
const WHOLE = [200, 203, NO_CONTENT]

const DEFAULT_HEADERS = {
  accept: 'application/json, application/x-ndjson;q=0.9, */*;q=0.1',
  'user-agent': 'Millrace',
}

type RequestSettings = Pick<HttpSourceSettings, 'headers' | 'timeout' | 'bodySize'>

export interface Answer {
  /** After redirects. */
  readonly url: URL
  readonly headers: Headers
  /** Unpacked. Undefined if the server says that there is none. */
  readonly body: Buffer | undefined
}

/** Gets a whole answer, or throws a `MillraceError`. */
export async function request(
  url: URL,
  settings: RequestSettings,
  clock: Clock,
  signal?: AbortSignal,
): Promise<Answer> {
  const own = new AbortController()
  const abort = (): void => own.abort()
  const cancel = clock.after(settings.timeout, abort)
  signal?.addEventListener('abort', abort)
  try {
    const [finalUrl, response] = await follow(url, settings, own.signal)
    const { status, headers } = response
    if (!WHOLE.includes(status)) throw refusal(url, response, clock)
    const body = status === NO_CONTENT ? undefined : await bodyOf(response, url, settings.bodySize)
    return { url: finalUrl, headers, body }
  } catch (error) {
    if (error instanceof MillraceError) throw error
    if (error instanceof DamagedGzip)
      throw failed('bad-body', `the gzip from ${url.origin} is damaged or cut short.`, 'Check the server.')
    if (!own.signal.aborted) throw unanswered(url, error, '"url"')
    const cause = `${url.origin} gave no whole answer in ${settings.timeout / 1000} s.`
    throw unavailable('no-answer', cause, 'Check the server. If it is only slow, raise "timeout".')
  } finally {
    cancel()
    signal?.removeEventListener('abort', abort)
    // Frees the connection of a body that was left unread.
    abort()
  }
}

/** Where a link or a redirect leads. Throws if that is another origin, which must not see the credentials. */
export function resolveWithin(from: URL, reference: string, what: string): URL {
  if (!URL.canParse(reference, from.href))
    throw failed('bad-link', `${what} from ${from.origin} is not a URL.`, 'Check "url" and "paging".')
  const url = new URL(reference, from)
  // A server behind a proxy often does not know that it is reached over TLS.
  if (from.protocol === 'https:' && url.protocol === 'http:' && url.host === from.host)
    url.protocol = 'https:'
  if (url.origin !== from.origin || url.protocol !== from.protocol) {
    throw failed(
      'other-origin',
      `${what} from ${from.origin} leads to another scheme, host or port, and is not followed.`,
      'If the API is there, set "url" to that address. If it is a log-in page, check "headers".',
    )
  }
  return Object.assign(url, { username: '', password: '', hash: '' })
}

async function follow(first: URL, settings: RequestSettings, signal: AbortSignal): Promise<[URL, Response]> {
  const headers = new Headers(DEFAULT_HEADERS)
  for (const [name, value] of Object.entries(settings.headers ?? {})) headers.set(name, value)
  let url = first
  for (let redirects = 0; redirects <= REDIRECTS_MAX; redirects++) {
    const response = await fetch(url, { headers, redirect: 'manual', signal })
    const location = response.headers.get('location')
    if (location === null || !REDIRECTS.includes(response.status)) return [url, response]
    await response.body?.cancel().catch(() => {})
    url = resolveWithin(url, location, 'a redirect')
  }
  const cause = `${first.origin} redirected more than ${REDIRECTS_MAX} times.`
  throw failed('redirect-loop', cause, 'Check "url" and "headers".')
}

function refusal(url: URL, { status, headers }: Response, clock: Clock): MillraceError {
  // A date counts from the server's own time, as the two clocks may differ.
  const nowMs = httpDateMs(headers.get('date')) ?? clock.nowMs()
  const waitMs = THROTTLED.includes(status) ? retryAfterMs(headers.get('retry-after'), nowMs) : undefined
  return waitMs !== undefined && waitMs > 0 ? new Throttled(url, status, waitMs) : statusFailure(url, status)
}

async function bodyOf({ body }: Response, url: URL, bytesMax: number): Promise<Buffer> {
  const chunks: Uint8Array[] = []
  let bytes = 0
  for await (const chunk of body ? unzipped(body) : []) {
    bytes += chunk.length
    if (bytes > bytesMax) {
      const cause = `a page from ${url.origin} is larger than ${formatBytes(bytesMax)}.`
      throw failed('large-body', cause, 'Ask for smaller pages, or raise "bodySize".')
    }
    chunks.push(chunk)
  }
  return Buffer.concat(chunks)
}
