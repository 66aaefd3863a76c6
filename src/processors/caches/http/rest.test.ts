// Nothing here is sent.

import fc from 'fast-check'
import { expect, test } from 'vitest'
import { CacheError } from '../cache.ts'
import { cachesSettings, type SettingsOf } from '../settings.ts'
import { restEndpoint } from './rest.ts'

const BASE = 'https://api.example/v1'

function lookUp(key: unknown, settings: object = {}) {
  const { it } = cachesSettings.parse({ it: { type: 'http', url: BASE, path: '/users/{id}', ...settings } })
  return restEndpoint(it as SettingsOf<'http'>).lookUp(
    key instanceof String ? String(key) : JSON.stringify(key),
  )
}

function withId(params: object, headers?: unknown) {
  return { params: { path: { id: 1 }, ...params }, headers }
}

test.each([
  [7, {}, '/users/7'],
  [Object('9007199254740993'), {}, '/users/9007199254740993'],
  ['a b/é?x#y', {}, '/users/a%20b%2F%C3%A9%3Fx%23y'],
  ['//ann@other.example', { path: '{id}' }, '/%2F%2Fann%40other.example'],
  ['1..2', { url: `${BASE}/` }, '/users/1..2'],
  ['{id}$&', { path: '/{id}/{id}.json' }, '/%7Bid%7D%24%26/%7Bid%7D%24%26.json'],
  [{ line: 2, order: 'A', other: null }, { path: '/{order}/{line}' }, '/A/2'],
  [{ params: 1, headers: true }, { path: '/{params}/{headers}' }, '/1/true'],
  [{}, { path: '', query: { a: [1, 2], b: true } }, '?a=1&a=2&b=true'],
  [withId({ query: [{ key: 'a&', value: '=#' }] }), { url: `${BASE}?s=a+b~` }, '/users/1?s=a+b~&a%26=%3D%23'],
  [withId({ query: { a: [1, 2] } }), { query: { z: 0 } }, '/users/1?z=0&a=1&a=2'],
])('makes a URL of %j', (key, settings, rest) => {
  expect(lookUp(key, settings).url.href).toBe(BASE + rest)
})

test('joins a header that is given twice', () => {
  const headers = ['X-Tag', 'x-tag'].map((key, value) => ({ key, value }))
  expect([...lookUp(withId({}, headers)).headers]).toEqual([['x-tag', '0, 1']])
})

const CLIMBING = [
  '..',
  '.',
  '../admin',
  'a/../..',
  '..\\admin',
  '%2e%2e',
  '.%252E%2fadmin',
  '..;',
  '.. ',
  '..?',
]
const KEPT_HEADERS = ['Host', ':authority', 'x-api-key', 'X_API_KEY', 'X-Forwarded-Host', 'Content-Length']

test.each([
  ...CLIMBING.map((id) => [id, '"." or ".."']),
  ...[...KEPT_HEADERS, 'X-HTTP-Method-Override', 'X-Original-URL', 'a\r\nb', ''].map((name) => [
    withId({}, { [name]: 'x' }),
    'cannot set the header',
  ]),
  [withId({}, { a: 'b\r\nHost: c' }), 'one line'],
  [withId({}, { a: 'b'.repeat(8001) }), 'more than 8000'],
  ['a'.repeat(8001), 'more than 8000'],
  [withId({ query: { tenant: 2 } }), 'fix the parameter'],
  [withId({ query: { 'Tenant[]': 2 } }), 'fix the parameter'],
  [withId({ query: [{ key: 'a' }] }), 'a text or a number for "a"'],
  [withId({ query: 'a=1' }), 'list of { key, value }'],
  ['', 'is empty'],
  ['\ud800', 'not Unicode'],
  [null, 'a text or a number for {id}'],
  [{ params: { path: {} } }, 'a text or a number for {id}'],
  [{ userId: 1 }, 'or { id } with plain values'],
  [{ id: 1, headers: { a: 'b' } }, 'the key must be'],
  [withId({ url: '/other' }), 'the key must be'],
])('refuses a bad key (%#)', (key, reason) => {
  const attempt = () => lookUp(key, { headers: { 'X-Api-Key': 's' }, query: { tenant: 1 } })
  expect(attempt).toThrow(CacheError)
  expect(attempt).toThrow(reason as string)
})

test('refuses a plain key unless there is one placeholder', () => {
  expect(() => lookUp(1, { path: '/{a}/{b}' })).toThrow('has 2 placeholders')
  expect(() => lookUp(1, { path: '/users' })).toThrow('has no placeholder')
})

test('stays below the base URL, also for a server that decodes the path before it resolves it', () => {
  const piece = fc.constantFrom('.', '..', '/', '\\', '%2e', '%2F', '%', '2e', '@', ':', '?', '#', '\t', 'a')
  const text = fc.array(piece, { minLength: 1, maxLength: 4 }).map((pieces) => pieces.join(''))
  const staysBelow = (a: string, b: string) => {
    try {
      const { href } = lookUp({ a, b }, { path: '{a}{b}/end' }).url
      for (const read of [href, decodeURIComponent(href).replaceAll('\t', '%09')])
        expect(new URL(read).href.slice(0, BASE.length + 1)).toBe(`${BASE}/`)
    } catch (error) {
      if (!(error instanceof CacheError)) throw error
    }
  }
  fc.assert(fc.property(text, text, staysBelow), { seed: 1, numRuns: 400 })
})

test.each([
  { path: '/a/{id' },
  { path: '/a?b={id}' },
  { path: '/../{id}' },
  { path: 'https://other.example/{id}' },
  { method: 'TRACE' },
  { headers: { Host: 'other.example' } },
  { url: 'https://ann:secret@api.example' },
])('refuses the setting %j', (setting) => {
  const { error } = cachesSettings.safeParse({ it: { type: 'http', url: BASE, ...setting } })
  expect(error?.issues.map(({ path }) => path[1])).toEqual(Object.keys(setting))
})
