// The caches that read views, on a whole project and its own server.

import { expect, onTestFinished, test } from 'vitest'
import { Router } from '../../api/router.ts'
import { Server } from '../../api/server.ts'
import { serve } from '../../deliveries/http/testing/serve.ts'
import { silentLogger } from '../../model/logger.ts'
import { ProcessorRig } from '../testing/rig.ts'
import { failureOf } from './testing/contract.ts'
import { opened, outage, planned } from './testing/open.ts'

const PROJECT = {
  streams: { users: { key: 'id' }, lines: { key: ['order', 'line'] } },
  views: { people: { from: 'users', mode: 'key-only' }, twin: { from: 'lines' }, items: { from: 'lines' } },
}
const ANN = { id: 7, name: 'Ann' }
const LINE = { order: 1, line: 2 }

async function filled(script: string | undefined, processor: object = {}) {
  const rig = new ProcessorRig(script, processor, PROJECT)
  await rig.start()
  await rig.send([ANN, { id: '{8' }], 'users')
  await rig.send([LINE], 'lines')
  await rig.idle()
  return rig
}

test('a script finds a document by each form of its key', async () => {
  const script = `export default async ({ key, payload: { after } }, caches) => {
    const found = await caches(after.cache).get(after.key).then((entry) => entry?.value ?? 'miss', (error) => error.payload)
    return [{ key, payload: { found } }]
  }`
  const caches = {
    people: { type: 'view', view: 'people' },
    items: { type: 'view', view: 'items', head: 'lines' },
  }
  const cases = [
    ['people', { id: 7 }, ANN],
    ['people', 7, ANN],
    ['people', ' {"id":7.0}', ANN],
    ['people', '7', 'miss'],
    ['people', '{8', { id: '{8' }],
    ['people', null, 'miss'],
    ['items', { line: 2, order: 1 }, LINE],
    ['items', '{"line":2,"order":1}', LINE],
    ['items', 1, expect.stringContaining('several fields: order, line')],
  ]
  const rig = await filled(script, { caches })
  const output = await rig.process(cases.map(([cache, key], id) => ({ id, cache, key })))
  expect(output.map(({ payload }) => payload.found ?? payload.after.found)).toEqual(
    cases.map(([, , found]) => found),
  )
})

test("a Farm Data cache reads Millrace's /heads route", async () => {
  const url = await (await filled(undefined)).use(async (project) => {
    const settings = {
      ...project.blueprint.settings.server,
      host: '127.0.0.1',
      port: 0,
      token: 'a-long-enough-token',
    }
    const server = new Server(await Router.open(project, settings, silentLogger))
    onTestFinished(() => server.close())
    return server.listen(settings)
  })
  const headers = { Authorization: 'Bearer a-long-enough-token' }
  const open = (settings: object) => opened(planned({ type: 'farm-data', url, headers, ...settings }).plan)
  const users = await open({ head: 'users' })
  const ann = { value: '{"value":{"id":7,"name":"Ann"},"dependencies":{}}', v: 1 }
  expect(await users.get('{"id":7}')).toEqual(ann)
  expect(await users.get(JSON.stringify('{"id":7}'))).toEqual(ann)
  expect(await users.get('{"id":8}')).toBeUndefined()
  expect((await failureOf(users.get('7'))).payload).toMatch('answered 400')
  expect((await failureOf(users.get('""'))).cause).toBe('Unhandled')
  const line = JSON.stringify(LINE)
  expect(await (await open({ head: 'lines', url: `${url}?view=items` })).get(line)).toMatchObject({ v: 1 })
  await expect((await open({ head: 'lines' })).get(line)).rejects.toThrow('?view=NAME')
  await expect((await open({ head: 'usres' })).get(line)).rejects.toThrow('no HEAD "usres"')
  await expect((await open({ head: 'users', headers: {} })).get(line)).rejects.toMatchObject(
    outage('not-authorized'),
  )
})

test('a Farm Data cache waits for a view that is being rebuilt', async () => {
  const { url, close } = await serve((_request, _body, response) => response.writeHead(409).end())
  onTestFinished(close)
  const cache = await opened(planned({ type: 'farm-data', url, head: 'users' }).plan)
  await expect(cache.get('{"id":7}')).rejects.toMatchObject(outage('http-status'))
})

test('a key that is too deep to walk costs its message, and is no outage', async () => {
  const views = new Map([['people', { heads: ['users'], open: () => ({ get: async () => '{}' }) }]])
  const cache = await opened(planned({ type: 'view', view: 'people' }, { views }).plan)
  expect((await failureOf(cache.get(`${'['.repeat(101)}${']'.repeat(101)}`))).payload).toMatch(
    'limits.nesting',
  )
})
