import { gzipSync } from 'node:zlib'
import { describe, expect, it } from 'vitest'
import { systemClock } from '../../model/clock.ts'
import { limitsSettings } from '../../model/limits.ts'
import type { Finding } from '../../model/problem.ts'
import { defaultStream } from '../../model/stream.ts'
import { checkExposure } from './inspect.ts'
import { fetchPage } from './page.ts'
import { FIRST_PAGE } from './paging.ts'
import { Records } from './records.ts'
import { httpSourceSettings } from './settings.ts'
import { Api, items, type Outcome } from './testing/api.ts'
import { plan, type Setup } from './testing/rig.ts'

const SECRET = 'hunter2hunter2'
const headers = { Authorization: `Bearer ${SECRET}` }
const LINES = { 'content-type': 'application/x-ndjson' }
const RECORDS = ['{"id":1,"s":"é ],\\""}', '{"id":12345678901234567890,"a":[{}]}']
const LIST = `[${RECORDS}]`

function pageFrom(api: Api, own: Setup = {}) {
  const settings = httpSourceSettings.parse({
    type: 'http',
    url: `${api.url}/a/b?k=${SECRET}`,
    headers,
    ...own,
  })
  const stream = { ...defaultStream('things'), key: ['id'] }
  const records = new Records('api', settings, stream, limitsSettings.parse({}))
  return fetchPage(settings, records, systemClock, { place: FIRST_PAGE, since: undefined })
}

async function answering(outcome: Outcome): Promise<Api> {
  const api = await Api.start()
  api.intercept = () => outcome
  return api
}

describe('a page', () => {
  it.each<[string, Outcome, Setup?]>([
    ['an array', { body: ` [\r\n ${RECORDS.join(' ,\n\t')} ]\n` }],
    ['a path', { body: `{"error":null,"errors":[],"a":{"b":${LIST}}}` }, { records: 'a.b' }],
    ['a field named errors', { body: `{"errors":${LIST}}` }, { records: 'errors' }],
    ['lines, by content type', { body: `${RECORDS.join('\r\n\r\n')}\r\n`, headers: LINES }],
    ['lines, by setting', { body: RECORDS.join('\n') }, { format: 'ndjson' }],
    ['JSON that is called HTML', { body: LIST, headers: { 'content-type': 'text/html' } }],
    ['a byte-order mark', { body: `\ufeff${LIST}` }],
    ['UTF-16', { body: Buffer.from(`\ufeff${LIST}`, 'utf16le') }],
    [
      'a charset',
      { body: Buffer.from(LIST, 'latin1'), headers: { 'content-type': 'a/b; charset=ISO-8859-1' } },
    ],
    ['gzip on the way', { body: gzipSync(LIST), headers: { 'content-encoding': 'gzip' } }],
    ['a gzip file', { body: gzipSync(LIST) }],
  ])('is read from %s', async (_, outcome, setup) => {
    const { entries } = await pageFrom(await answering(outcome), setup)
    expect(entries).toMatchObject(RECORDS.map((record) => ({ record })))
  })

  const cursor = { records: 'd', paging: { type: 'cursor', field: 'next', more: 'more' } }
  const counted = (type: string) => ({ records: 'd', paging: { type, total: 'n' } })

  it.each<[string, Outcome, Setup?]>([
    ['answered 401', { status: 401, body: SECRET }],
    ['answered 403', { status: 403 }],
    ['answered 404', { status: 404, body: '[]' }],
    ['answered 206', { status: 206, body: '[]' }],
    ['answered 202', { status: 202, body: '[]' }],
    ['is HTML', { body: `\n<!doctype html>${SECRET}` }],
    ['is empty', { body: '' }],
    ['is not valid JSON', { body: `[{"id":"${SECRET}"},` }],
    ['not valid JSON on line 2', { body: '{"id":1}\n{"id":', headers: LINES }],
    ['is not UTF-8', { body: Buffer.from(LIST, 'latin1') }],
    ['is not an array', { body: { message: SECRET, [SECRET]: [] } }],
    ['If the records are in "data.items"', { body: { data: { items: [] } } }],
    ['has no array in "data"', { body: { data: null } }, { records: 'data' }],
    ['its field "errors"', { body: { data: [], errors: [SECRET] } }, { records: 'data' }],
    ['its field "ok"', { body: { data: [], ok: false } }, { records: 'data' }],
    ['its field "error"', { body: `{"id":1}\n{"error":"${SECRET}"}`, headers: LINES }],
    ['damaged or cut short', { body: gzipSync(LIST).subarray(0, -4) }],
    ['larger than 1', { body: gzipSync(`[${' '.repeat(2000)}]`) }, { bodySize: '1KiB' }],
    ['more than 16 records', { body: `[${'0,'.repeat(16)}0]` }, { bodySize: '1KiB' }],
    ['more than 16 records', { body: '0\n'.repeat(17), headers: LINES }, { bodySize: '1KiB' }],
    ['levels of nesting', { body: '['.repeat(100_001) }],
    ['redirected more than', { status: 302, headers: { location: `/${SECRET}` } }],
    ['Set "paging"', { body: [], headers: { link: '<?p=2>; rel=next' } }],
    ['malformed Link', { body: [], headers: { link: '?p=2; rel=next' } }, { paging: { type: 'link' } }],
    ['leads to none', { body: { d: [], more: true } }, cursor],
    ['neither true nor false', { body: { d: [] } }, cursor],
    ['neither text nor a number', { body: { d: [], more: true, next: { SECRET } } }, cursor],
    ['is a bare list', { body: [] }, { paging: { type: 'url', field: 'next' } }],
    ['empty before the end', { body: { d: [], n: 3 } }, counted('offset')],
    ['no number in "n"', { body: { d: [] } }, counted('page')],
  ])('has failed, and tells no secret: %s', async (words, outcome, setup) => {
    const error = await pageFrom(await answering(outcome), setup).catch((thrown) => thrown)
    expect(error).toMatchObject({ kind: 'failed', message: expect.stringContaining(words) })
    expect(error.message).not.toContain('hunter2')
  })

  it.each<[string, Outcome, Setup?]>([
    ['answered 502', { status: 502 }],
    ['answered 429', { status: 429, headers: { 'retry-after': 'later' } }],
    ['the connection broke', 'cut'],
    ['no whole answer in 0.02 s', 'hang', { timeout: '20ms' }],
  ])('is unavailable: %s', async (words, outcome, setup) => {
    const page = pageFrom(await answering(outcome), setup)
    await expect(page).rejects.toMatchObject({ kind: 'unavailable', message: expect.stringContaining(words) })
  })

  it.each<[string | undefined, Outcome, Setup]>([
    ['12345678901234567890', { body: '{"d":[],"more":true,"next":12345678901234567890}' }, cursor],
    [undefined, { body: { d: items(1), more: false, next: 'x' } }, cursor],
    [undefined, { body: { d: items(1), n: 1 } }, counted('page')],
    ['2', { body: { d: [], n: '2' } }, counted('page')],
    ['1', { body: items(1) }, { paging: { type: 'page', start: 0 } }],
    ['4', { body: items(1, 1, 2) }, { paging: { type: 'offset', start: 1 } }],
    [undefined, { status: 204 }, cursor],
  ])('leads to %s from %j', async (next, outcome, setup) => {
    expect((await pageFrom(await answering(outcome), setup)).next).toBe(next)
  })
})

describe('credentials', () => {
  it('follow a redirect within the origin, from which links then count', async () => {
    const api = await Api.start()
    const link = ['<c>; rel=next; anchor="/other"', '<d?p=2>; rel=next']
    api.intercept = ({ pathname }) =>
      pathname === '/a/b'
        ? { status: 308, headers: { location: '../v2/c' } }
        : { body: [], headers: { link } }
    expect((await pageFrom(api, { paging: { type: 'link' } })).next).toBe(`${api.url}/v2/d?p=2`)
    expect(api.headers.map(({ authorization }) => authorization)).toEqual([
      `Bearer ${SECRET}`,
      `Bearer ${SECRET}`,
    ])
  })

  it.each<[string, (url: string) => Outcome, Setup?]>([
    ['redirect', (location) => ({ status: 302, headers: { location } })],
    [
      'link',
      (url) => ({ body: [], headers: { link: `<${url.slice(5)}>;rel=next` } }),
      { paging: { type: 'link' } },
    ],
    ['URL', (next) => ({ body: { d: [], next } }), { records: 'd', paging: { type: 'url', field: 'next' } }],
  ])('never follow a %s to another origin', async (_, outcome, setup) => {
    const other = await Api.start()
    await expect(pageFrom(await answering(outcome(other.url)), setup)).rejects.toThrow('other-origin')
    expect(other.asked).toEqual([])
  })

  it.each([
    ['http://example.com/', headers, ['plain-http']],
    ['http://example.com/?api_key=x', {}, ['plain-http']],
    ['http://example.com/?limit=5', { Accept: 'a/b' }, []],
    ['https://example.com/', headers, []],
    ['http://localhost/', headers, []],
  ])('to %s with %j give the warnings %j', (url, given, codes) => {
    const found: string[] = []
    checkExposure(httpSourceSettings.parse({ type: 'http', url, headers: given }), ({ code }) =>
      found.push(code),
    )
    expect(found).toEqual(codes)
  })
})

describe('check', () => {
  it.each<[string[], Outcome, Setup?]>([
    [[], { body: items(1) }],
    [['throttled'], { status: 429, headers: { 'retry-after': '5' } }],
    [['bad-records'], { body: [{ Id: 1 }] }],
    [['no-cursor'], { body: items(1) }, { incremental: { field: 'at', param: 'since' } }],
    [['one-page'], { body: { d: items(1) } }, { records: 'd', paging: { type: 'url', field: 'nxt' } }],
  ])('warns of %j after one request', async (codes, outcome, setup) => {
    const api = await answering(outcome)
    const found: Finding[] = []
    await plan({ url: api.url, ...setup })[0].inspect((finding) => found.push(finding))
    expect(found).toMatchObject(codes.map((code) => ({ code, warning: true })))
    expect(api.asked).toHaveLength(1)
  })

  it.each<[string, Outcome]>([
    ['not-authorized', { status: 401 }],
    ['no-answer', 'cut'],
  ])('takes %s for an outage, which does not stop a run', async (code, outcome) => {
    const found: Finding[] = []
    await plan({ url: (await answering(outcome)).url })[0].inspect((finding) => found.push(finding))
    expect(found).toMatchObject([{ code, path: ['url'], outage: true }])
  })

  it.each<[string, Setup]>([
    ['Set streams.things.key to the field that identifies a record.', { stream: {} }],
    ['remove "keyless"', { stream: { keyless: true } }],
    ['Remove either "records" or "format"', { format: 'ndjson', records: 'd' }],
    ['Give each its own', { paging: { type: 'page' }, incremental: { field: 'at', param: 'page' } }],
  ])('refuses settings with the fix: %s', (fix, setup) => {
    expect(plan({ url: 'http://localhost', ...setup })[1]).toMatchObject([
      { fix: expect.stringContaining(fix) },
    ])
  })

  it('describes a source without its secrets', () => {
    const incremental = { field: 'at', param: 'since', fullEvery: '1d' }
    const [source] = plan({
      url: `https://localhost/${SECRET}`,
      every: '90s',
      paging: { type: 'link' },
      incremental,
    })
    expect(source.describe()).toEqual([
      'source api (http) polls https://localhost every 90s',
      '  writes the stream things, keyed by id',
      '  goes through the pages by the Link header',
      '  sends the highest at as "since"; a full read every 1d finds deletes',
      '',
    ])
  })
})
