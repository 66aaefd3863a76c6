import { expect, test } from 'vitest'
import { planned } from './testing/open.ts'

const GIVENS = {
  connections: new Map([['file', { settings: { type: 'sqlite' } }]]),
  views: new Map([['people', { heads: ['users', 'guests'] }]]),
}

test.each([
  [{ type: 'view', view: 'poeple' }, 'view', 'unknown-view', 'Did you mean "people"?'],
  [{ type: 'view', view: 'people' }, 'view', 'which-head', 'users, guests'],
  [{ type: 'view', view: 'people', head: 'user' }, 'head', 'unknown-head', 'Did you mean "users"?'],
  [{ type: 'mongodb', connection: 'db', collection: 'c' }, 'connection', 'unknown-connection', 'file'],
  [{ type: 'mongodb', connection: 'file', collection: 'c' }, 'connection', 'wrong-connection', 'mongodb://'],
])('reports %j', (settings, setting, code, fix) => {
  expect(planned(settings, GIVENS)).toMatchObject({
    plan: undefined,
    findings: [{ path: [setting], code, fix: expect.stringContaining(fix) }],
  })
})

test('warns of credentials over plain HTTP, and prints only the origin', () => {
  const settings = { type: 'http', url: 'http://api.example/hidden' }
  expect(planned(settings).findings).toEqual([])
  expect(planned({ ...settings, query: { api_key: 'hidden' } })).toMatchObject({
    plan: { description: 'the API at http://api.example' },
    findings: [{ code: 'plain-http', warning: true }],
  })
})

test.each([
  [{ url: 'https://api.example/users/{id}' }, ['url']],
  [{ path: '/users/:id' }, ['path']],
  [{ path: '/users/{id}:full', query: { id: '{id}', fields: '{ a b }' } }, ['query', 'id']],
])('warns of the placeholder in %j, which nothing fills', (settings, path) => {
  expect(planned({ type: 'http', url: 'https://api.example', ...settings }).findings).toMatchObject([
    { path, code: 'unfilled-placeholder', warning: true },
  ])
})
