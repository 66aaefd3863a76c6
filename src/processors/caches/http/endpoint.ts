import { CacheError } from '../cache.ts'
import { climbs } from './path.ts'

/** What common servers take. Some hang up on more, which would pass for an outage. */
export const REQUEST_LENGTH_MAX = 8000

/** What a key asks for. */
export interface LookUp {
  readonly url: URL
  /** The script's own, named in lower case. */
  readonly headers: ReadonlyMap<string, string>
  /** The script gave credentials, so that a refusal may be this request's fault. */
  readonly hasCredentials: boolean
}

/** One kind of API. */
export interface Endpoint {
  /** With the query of every request. */
  readonly base: URL
  readonly method: string
  /** @param key JSON text. A bad one is a `CacheError`. */
  lookUp(key: string): LookUp
  /** Why a 4xx is no fault of the request, if this API says so. */
  outageOf?(status: number, body: string): { cause: string; fix: string } | undefined
}

/** Only the path is set, so that nothing in it can name another host. */
export function below(base: URL, path: string): URL {
  if (path.length > REQUEST_LENGTH_MAX) throw tooLong()
  if (climbs(path)) throw CacheError.unhandled('the key would put "." or ".." into the path')
  const url = new URL(base)
  if (path !== '') url.pathname = `${folderOf(base)}${path.replace(/^\//, '')}`
  return url
}

export function isWithin(base: URL, url: URL): boolean {
  const folder = folderOf(base)
  const isSameServer = url.protocol === base.protocol && url.host === base.host
  return isSameServer && `${url.pathname}/`.startsWith(folder) && !climbs(url.pathname.slice(folder.length))
}

export function tooLong(): CacheError {
  return CacheError.unhandled(`the key makes a request of more than ${REQUEST_LENGTH_MAX} characters`)
}

function folderOf({ pathname }: URL): string {
  return pathname.endsWith('/') ? pathname : `${pathname}/`
}
