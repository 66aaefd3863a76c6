// Turns a script's key into a request. The key adds to what the settings say, and replaces none of it.

import { isCredential } from '../../../connections/http/credentials.ts'
import { isHeaderValue, isOwnHeader } from '../../../connections/http/headers.ts'
import { isNumber } from '../../../model/exact-number.ts'
import { fieldOf, isObject, type Json, type JsonObject, parseJson } from '../../../model/json.ts'
import { CacheError } from '../cache.ts'
import type { SettingsOf } from '../settings.ts'
import { below, type Endpoint, type LookUp, REQUEST_LENGTH_MAX, tooLong } from './endpoint.ts'
import { fill, placeholdersOf } from './path.ts'

/** Servers and proxies take these for another host, path or method, or another framing of the answer. */
const STEERING_HEADER =
  /^(forwarded|x-forwarded-.*|x-(original|rewrite|envoy)-.*|x-host|x-(http-)?method(-override)?|proxy-.*|te|trailer|http2-settings|accept-encoding)$/

type Pair = [name: string, value: string]

interface Parts {
  readonly path: JsonObject
  readonly query?: Json | undefined
  readonly headers?: Json | undefined
}

export function restEndpoint(settings: SettingsOf<'http'>): Endpoint {
  const fixed = Object.entries(settings.query ?? {}).flatMap(([name, values]) =>
    [values].flat().map((value): Pair => [name, String(value)]),
  )
  const base = withQuery(new URL(settings.url), fixed)
  const placeholders = placeholdersOf(settings.path)
  const fixedHeaders = new Set(Object.keys(settings.headers ?? {}).map(asServersRead))
  const fixedParameters = new Set([...base.searchParams.keys()].map(asServersRead))

  function lookUp(key: string): LookUp {
    const parts = partsOf(parseJson(key), placeholders)
    const path = fill(settings.path, (name) => {
      const text = textOf(fieldOf(parts.path, name), `{${name}}`)
      return text === '' ? refuse(`the key's value for {${name}} is empty`) : text
    })
    const query = pairsOf(parts.query, 'params.query')
    for (const [name] of query)
      if (fixedParameters.has(asServersRead(name))) refuse(`the settings fix the parameter ${quoted(name)}`)
    const url = withQuery(below(base, path), query)
    const headers = headersOf(pairsOf(parts.headers, 'headers'), fixedHeaders)
    const length = url.href.length - base.href.length + [...headers].join(': ').length
    if (length > REQUEST_LENGTH_MAX) throw tooLong()
    return { url, headers, hasCredentials: [...headers, ...query].some(([name]) => isCredential(name)) }
  }
  return { base, method: settings.method, lookUp }
}

function partsOf(key: Json, placeholders: readonly string[]): Parts {
  if (!isObject(key)) {
    const [only, ...others] = placeholders
    if (only !== undefined && others.length === 0) return { path: { [only]: key } }
    if (only === undefined) refuse('"path" has no placeholder for the key: give it one, as in /users/{id}')
    refuse(`"path" has ${placeholders.length} placeholders, so the key must be an object`)
  }
  const names = Object.keys(key)
  const isFlat = placeholders.length > 0 && placeholders.every((name) => isScalar(fieldOf(key, name)))
  if (isFlat && names.every((name) => isScalar(key[name]) || key[name] === null)) return { path: key }
  const params = fieldOf(key, 'params') ?? {}
  const path = isObject(params) && (fieldOf(params, 'path') ?? {})
  const isMias = hasOnly(key, 'params', 'headers') && hasOnly(params, 'path', 'query') && isObject(path)
  if (isMias) return { path, query: fieldOf(params, 'query'), headers: fieldOf(key, 'headers') }
  const flat = placeholders.length > 0 ? `, or { ${placeholders.join(', ')} } with plain values` : ''
  refuse(`the key must be { params: { path, query }, headers }${flat}`)
}

function hasOnly(value: Json, ...names: string[]): value is JsonObject {
  return isObject(value) && Object.keys(value).every((name) => names.includes(name))
}

function pairsOf(given: Json | undefined, place: string): Pair[] {
  if (given === undefined || given === null) return []
  const pair = (name: Json | undefined, value: Json | undefined): Pair => {
    const text = textOf(name, `a name in ${place}`)
    return [text, textOf(value, `${quoted(text)} in ${place}`)]
  }
  if (isObject(given))
    return Object.entries(given).flatMap(([name, values]) =>
      [values].flat().map((value) => pair(name, value)),
    )
  if (Array.isArray(given) && given.every(isObject))
    return given.map((item) => pair(fieldOf(item, 'key'), fieldOf(item, 'value')))
  refuse(`${place} must be an object, or a list of { key, value }`)
}

function headersOf(pairs: readonly Pair[], fixed: ReadonlySet<string>): Map<string, string> {
  const headers = new Map<string, string>()
  for (const [given, value] of pairs) {
    const read = asServersRead(given)
    if (!isOwnHeader(given) || STEERING_HEADER.test(read) || fixed.has(read))
      refuse(`a script cannot set the header ${quoted(given)}`)
    if (!isHeaderValue(value)) refuse(`the header ${quoted(given)} must be one line of ASCII text`)
    const name = given.toLowerCase()
    headers.set(name, headers.has(name) ? `${headers.get(name)}, ${value.trim()}` : value.trim())
  }
  return headers
}

/** Leaves the URL's own query as it was spelt, since it may be signed. */
function withQuery(url: URL, pairs: readonly Pair[]): URL {
  const added = pairs.map((pair) => pair.map(encodeURIComponent).join('='))
  if (added.length > 0) url.search = [url.search, ...added].filter((part) => part !== '').join('&')
  return url
}

/** Many ignore case, take `_` and `.` for `-`, and `name[]` for `name`. */
function asServersRead(name: string): string {
  return name
    .toLowerCase()
    .replace(/[_.]/g, '-')
    .replace(/\[\d*\]$/, '')
}

function isScalar(value: Json | undefined): boolean {
  return typeof value === 'string' || typeof value === 'boolean' || isNumber(value)
}

function textOf(value: Json | undefined, what: string): string {
  if (!isScalar(value)) refuse(`the key must give a text or a number for ${what}`)
  const text = String(value)
  return text.isWellFormed() ? text : refuse(`the key's text for ${what} is not Unicode`)
}

function quoted(name: string): string {
  return JSON.stringify(name.slice(0, 100))
}

function refuse(reason: string): never {
  throw CacheError.unhandled(reason)
}
