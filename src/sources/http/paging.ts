import { parseLinks } from '../../connections/http/link.ts'
import { type MillraceError, unreachable } from '../../model/problem.ts'
import { type Body, textAt } from './body.ts'
import { failed } from './failures.ts'
import { type Answer, resolveWithin } from './request.ts'
import type { HttpSourceSettings, Paging } from './settings.ts'

/** Which page: a number, an offset, a token or a URL, by the type of paging. */
export type Place = string

export const FIRST_PAGE: Place = ''

type Counting = Extract<Paging, { type: 'page' | 'offset' }>

/** @param since The cursor of an incremental read. */
export function urlOf(settings: HttpSourceSettings, place: Place, since: string | undefined): URL {
  const { paging, incremental } = settings
  if (paging && !('param' in paging) && place !== FIRST_PAGE) return new URL(place)
  const url = new URL(settings.url)
  if (incremental && since !== undefined) setParameter(url, incremental.param, since)
  if (paging && 'param' in paging) {
    const value = place === FIRST_PAGE && 'start' in paging ? String(paging.start) : place
    if (value !== FIRST_PAGE) setParameter(url, paging.param, value)
  }
  return url
}

/** Undefined after the last page. Throws where the list goes on, and the way there is not clear. */
export function nextPlace(
  paging: Paging | undefined,
  place: Place,
  answer: Answer,
  body: Body,
): Place | undefined {
  if (paging?.type === 'link') return nextLink(answer)
  if (!paging) {
    if (nextLink(answer) === undefined) return undefined
    throw fault(answer, 'has a link to a next page', 'Set "paging" to { type: link }, so that all are read.')
  }
  if (!answer.body) {
    const promise = paging.more ?? ('total' in paging ? paging.total : undefined)
    if (promise === undefined || place === FIRST_PAGE) return undefined
    throw fault(answer, `is empty before the end that "${promise}" gives`, 'Check "paging".')
  }
  const hasMore = paging.more === undefined ? undefined : flagAt(paging.more, answer, body)
  if (hasMore === false) return undefined
  const next = nextInBody(paging, place, answer, body)
  if (next !== undefined || !hasMore) return next
  throw fault(answer, `says in "${paging.more}" that there is more, but leads to none`, 'Check "paging".')
}

function nextInBody(
  paging: Exclude<Paging, { type: 'link' }>,
  place: Place,
  answer: Answer,
  body: Body,
): Place | undefined {
  switch (paging.type) {
    case 'page':
    case 'offset':
      return nextCount(paging, place, answer, body)
    case 'cursor':
      return tokenAt(paging.field, answer, body)
    case 'url': {
      const reference = tokenAt(paging.field, answer, body)
      return reference && resolveWithin(answer.url, reference, 'the link to the next page').href
    }
    default:
      return unreachable(paging)
  }
}

/** A short page is not the end: servers cap the size that they are asked for, and filter after paging. */
function nextCount(paging: Counting, place: Place, answer: Answer, body: Body): Place | undefined {
  const { length } = body.records
  const next = (place === FIRST_PAGE ? paging.start : Number(place)) + (paging.type === 'page' ? 1 : length)
  if (paging.total === undefined) return length === 0 ? undefined : String(next)
  const total = Number(tokenAt(paging.total, answer, body))
  if (!Number.isInteger(total))
    throw fault(answer, `has no number in "${paging.total}"`, 'Check paging.total.')
  if (next - paging.start >= total) return undefined
  if (length > 0 || paging.type === 'page') return String(next)
  throw fault(answer, `is empty before the end that "${paging.total}" gives`, 'Check paging.total.')
}

function tokenAt(field: string, answer: Answer, { envelope }: Body): string | undefined {
  if (envelope === undefined)
    throw fault(answer, `is a bare list, with no place for "${field}"`, 'Choose another type of "paging".')
  const json = textAt(envelope, field) ?? 'null'
  if (['null', 'false', '""'].includes(json)) return undefined
  if (/^[-\d]/.test(json)) return json
  if (json.startsWith('"')) return JSON.parse(json)
  throw fault(answer, `has neither text nor a number in "${field}"`, 'Check "paging". Dots reach inside.')
}

function flagAt(field: string, answer: Answer, { envelope }: Body): boolean {
  const json = textAt(envelope, field)
  if (json === 'true' || json === 'false') return json === 'true'
  throw fault(answer, `has neither true nor false in "${field}"`, 'Check paging.more.')
}

function nextLink(answer: Answer): Place | undefined {
  const header = answer.headers.get('link') ?? ''
  if (!/next/i.test(header)) return undefined
  const links = parseLinks(header)
  if (!links) throw fault(answer, 'has a malformed Link header', 'Choose another type of "paging".')
  const { href } = answer.url
  const isOwn = (anchor = ''): boolean => URL.canParse(anchor, href) && new URL(anchor, href).href === href
  const next = links.find(({ relations, anchor }) => relations.includes('next') && (!anchor || isOwn(anchor)))
  return next && resolveWithin(answer.url, next.target, 'the link to the next page').href
}

/** Leaves the other parameters spelt as they are, which `searchParams` would not. */
function setParameter(url: URL, name: string, value: string): void {
  const others = url.search
    .slice(1)
    .split('&')
    .filter((pair) => pair !== '' && !new URLSearchParams(pair).has(name))
  const own = new URLSearchParams({ [name]: value }).toString().replaceAll('+', '%20')
  url.search = [...others, own].join('&')
}

function fault({ url }: Answer, what: string, fix: string): MillraceError {
  return failed('bad-paging', `the answer of ${url.origin} ${what}.`, fix)
}
