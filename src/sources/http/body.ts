import { Decoder } from '../../formats/decoder.ts'
import { fieldOf, isObject, type Json, type JsonObject, valueAt } from '../../model/json.ts'
import { compact, fieldText, isTooDeep, itemTexts } from '../../model/json-text.ts'
import type { MillraceError } from '../../model/problem.ts'
import { counted } from '../../runtime/operation-parts.ts'
import type { Parsed } from '../../streams/envelope.ts'
import { failed } from './failures.ts'
import type { Answer } from './request.ts'
import type { HttpSourceSettings } from './settings.ts'

const NDJSON_TYPE = /^[^;]*(nd-?json|json-?l)/i
const CHARSET = /;\s*charset="?([\w-]+)/i

const NOT_JSON = 'It may be cut short, or hold what JSON does not allow, such as NaN or a comment.'

/** A name that is too short and plain to be an echoed token. */
const PLAIN_NAME = /^[A-Za-z_]{1,20}$/

/** Each record takes memory, however short it is. */
const RECORD_BYTES_MIN = 64
/** So does each level. Short of this, a deep record is rejected by itself. */
const PAGE_NESTING_MAX = 100_000

export interface Body {
  readonly records: readonly Parsed[]
  /** The JSON of the object around the records, if there is one. */
  readonly envelope?: string | undefined
  /** Its format has no closing mark, so a part of it could pass for the whole. */
  readonly isOpenEnded: boolean
}

/**
 * Finds the records of an answer. Throws unless it is wholly a list, since what is left out would be deleted.
 * @param key Tells a record that has a field named `error` from an error.
 */
export function readBody(answer: Answer, settings: HttpSourceSettings, key: readonly string[]): Body {
  if (!answer.body) return { records: [], isOpenEnded: true }
  const type = answer.headers.get('content-type') ?? ''
  const text = decode(answer.body, CHARSET.exec(type)?.[1], answer.url).trim()
  if (text.startsWith('<'))
    throw fault(answer.url, 'is HTML or XML, not JSON', 'It may be a log-in page: check "url" and "headers".')
  if (isTooDeep(text, PAGE_NESTING_MAX))
    throw fault(answer.url, `has more than ${PAGE_NESTING_MAX} levels of nesting`, 'Check "url".')
  const isLines = settings.format ? settings.format === 'ndjson' : !settings.records && NDJSON_TYPE.test(type)
  return isLines
    ? readLines(text, answer.url, key, recordsMaxOf(settings))
    : readValue(text, answer.url, settings)
}

/** The JSON at a dotted path. A name that holds dots itself, such as `@odata.nextLink`, comes first. */
export function textAt(json: string | undefined, path: string): string | undefined {
  if (!json?.startsWith('{')) return undefined
  const whole = fieldText(json, path)
  const dot = path.indexOf('.')
  return whole ?? (dot === -1 ? undefined : textAt(fieldText(json, path.slice(0, dot)), path.slice(dot + 1)))
}

function decode(bytes: Buffer, charset: string | undefined, url: URL): string {
  try {
    const decoder = new Decoder(charset ?? 'utf-8')
    const text = decoder.push(bytes) + decoder.end()
    if (!decoder.damaged) return text
  } catch (error) {
    if (!(error instanceof RangeError)) throw error
  }
  throw fault(url, 'is not UTF-8', 'Have the server send UTF-8, or name its charset in Content-Type.')
}

function readLines(text: string, url: URL, key: readonly string[], recordsMax: number): Body {
  const records: Parsed[] = []
  for (const { 0: line, index } of text.matchAll(/[^\r\n]+/g)) {
    if (line.trim() === '') continue
    const value = parse(line)
    if (value === undefined) throw badLine(url, text.slice(0, index))
    if (records.push({ text: compact(line), value }) > recordsMax) throw tooMany(url, recordsMax)
  }
  const last = records.at(-1)?.value
  if (isObject(last) && !key.some((name) => Object.hasOwn(last, name))) checkForError(last, url)
  return { records, isOpenEnded: true }
}

function badLine(url: URL, before: string): MillraceError {
  let line = 1
  for (const _ of before.matchAll(/\r\n?|\n/g)) line++
  return fault(
    url,
    `is not valid JSON on line ${line}`,
    `${NOT_JSON} If it is one JSON value, set "format" to json.`,
  )
}

function readValue(spaced: string, url: URL, settings: HttpSourceSettings): Body {
  const text = compact(spaced)
  const recordsMax = recordsMaxOf(settings)
  const items = itemsIn(text, settings.records, recordsMax + 1)
  if (items && items.length > recordsMax) throw tooMany(url, recordsMax)
  const value = parse(spaced)
  if (value === undefined) {
    const fix = `${NOT_JSON} If it has a record on each line, set "format" to ndjson.`
    throw fault(url, spaced === '' ? 'is empty' : 'is not valid JSON', fix)
  }
  if (isObject(value)) checkForError(value, url, settings.records)
  if (!items) {
    const what = settings.records === undefined ? 'is not an array' : `has no array in "${settings.records}"`
    throw fault(url, what, adviceOn(value, settings))
  }
  const records = items.map((item) => ({ text: item, value: JSON.parse(item) }))
  return { records, envelope: isObject(value) ? text : undefined, isOpenEnded: false }
}

/** The records as text, so that their numbers keep their digits. It is asked before the text is known to be JSON. */
function itemsIn(text: string, path: string | undefined, itemsMax: number): string[] | undefined {
  try {
    const list = path === undefined ? text : textAt(text, path)
    return list?.startsWith('[') ? itemTexts(list, itemsMax) : undefined
  } catch (error) {
    if (error instanceof SyntaxError) return undefined
    throw error
  }
}

function recordsMaxOf({ bodySize }: HttpSourceSettings): number {
  return Math.ceil(bodySize / RECORD_BYTES_MIN)
}

function tooMany({ origin }: URL, recordsMax: number): MillraceError {
  const cause = `a page from ${origin} has more than ${counted(recordsMax, 'record')}.`
  return failed('large-body', cause, 'Ask for smaller pages, or raise "bodySize".')
}

/** The parser's own message would quote the body. */
function parse(text: string): Json | undefined {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

/** Records that come with an error may be only some. */
function checkForError(body: JsonObject, url: URL, records?: string): void {
  const name =
    ['error', 'errors'].find((each) => each !== records?.split('.')[0] && isFilled(fieldOf(body, each))) ??
    ['ok', 'success'].find((each) => fieldOf(body, each) === false)
  if (name) throw fault(url, `reports a failure in its field "${name}"`, 'Check "url" and "headers".')
}

function isFilled(value: Json | undefined): boolean {
  return typeof value === 'object' && value !== null ? Object.keys(value).length > 0 : Boolean(value)
}

function adviceOn(body: Json, { url, headers = {} }: HttpSourceSettings): string {
  if (Array.isArray(body)) return 'The body itself is an array, so leave "records" out.'
  const sent = [new URL(url).search, ...Object.values(headers)].join()
  const namesIn = (value: Json | undefined): string[] =>
    isObject(value) ? Object.keys(value).filter((name) => PLAIN_NAME.test(name) && !sent.includes(name)) : []
  const found = namesIn(body)
    .flatMap((name) => [[name], ...namesIn(valueAt(body, [name])).map((inner) => [name, inner])])
    .find((path) => Array.isArray(valueAt(body, path)))
  return found
    ? `If the records are in "${found.join('.')}", set "records" to that.`
    : 'It may be an error: check "url" and "headers". Or set "records" to the field that holds the records.'
}

function fault(url: URL, what: string, fix: string): MillraceError {
  return failed('bad-body', `the answer of ${url.origin} ${what}.`, fix)
}
