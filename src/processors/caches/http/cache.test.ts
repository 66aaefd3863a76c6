import { once } from 'node:events'
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http'
import { createServer as createHttp2Server } from 'node:http2'
import type { AddressInfo, Socket } from 'node:net'
import { gzipSync } from 'node:zlib'
import { describe, expect, onTestFinished, test } from 'vitest'
import { serve } from '../../../deliveries/http/testing/serve.ts'
import { limitsSettings } from '../../../model/limits.ts'
import { ManualClock } from '../../../model/testing/manual-clock.ts'
import { failureOf } from '../testing/contract.ts'
import { opened, outage, planned } from '../testing/open.ts'
import { Memory } from './memory.ts'

const JSON_TYPE = { 'content-type': 'application/json' }
const SECRET = 'hunter2-secret'

type Respond = (response: ServerResponse, url: string) => unknown

function reply(status: number, headers: Record<string, string> = {}, body: string | Buffer = ''): Respond {
  return (response) => response.writeHead(status, headers).end(body)
}

/** Answers with each in turn, and then with the last again. */
function inTurn(...replies: Respond[]): Respond {
  return (response, url) => (replies.length > 1 ? replies.shift() : replies[0])?.(response, url)
}

describe.each([false, true])('with http2: %s', (http2) => {
  async function api(respond: Respond, settings: object = {}) {
    const clock = new ManualClock()
    const requests: { method: string; url: string; headers: IncomingHttpHeaders }[] = []
    const sockets: Socket[] = []
    const server = (http2 ? createHttp2Server() : createServer({ keepAliveTimeout: 0 })) as ReturnType<
      typeof createServer
    >
    server.on('connection', (socket) => sockets.push(socket))
    server.on('request', ({ method = '', url = '', headers }, response) => {
      requests.push({ method, url, headers })
      respond(response, url)
    })
    await once(server.listen(0, '127.0.0.1'), 'listening')
    const cut = () => sockets.map((socket) => socket.destroy())
    onTestFinished(() => {
      server.close()
      cut()
    })
    const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1?sig=${SECRET}`
    const written = {
      type: 'http',
      url,
      path: '/users/{id}',
      headers: { 'X-Api-Key': SECRET },
      http2,
      ...settings,
    }
    const { plan } = planned(written, { limits: limitsSettings.parse({ documentSize: '1KiB' }) })
    const stop = new AbortController()
    const open = () => opened(plan, { clock, stopping: stop.signal })
    return { cache: await open(), open, requests, sockets, cut, clock, stop }
  }

  test('sends what the settings and the key say, over one connection', async () => {
    const { cache, requests, sockets } = await api(inTurn(reply(404, {}, 'none'), reply(204)), {
      method: 'POST',
    })
    expect(await cache.get('7')).toBeUndefined()
    await cache.get(
      '{"params":{"path":{"id":8},"query":{"a":"b"}},"headers":{"Accept":"text/csv","__proto__":"x"}}',
    )
    const headers = { 'x-api-key': SECRET, 'user-agent': 'Millrace' }
    expect(requests).toMatchObject([
      { method: 'POST', url: `/v1/users/7?sig=${SECRET}`, headers },
      { url: `/v1/users/8?sig=${SECRET}&a=b`, headers: { ...headers, accept: 'text/csv' } },
    ])
    expect(sockets).toHaveLength(1)
  })

  test.each([
    ['application/json', '\ufeff{ "n": 9007199254740993.10 }\n', '{"n":9007199254740993.10}'],
    ['application/hal+json; charset=utf-8', gzipSync('[1]'), '[1]'],
    ['text/plain', '12\n', '"12\\n"'],
    ['text/plain; charset=iso-8859-1', Buffer.from([0xe9]), '"é"'],
    [undefined, '{"a":1}', '{"a":1}'],
    [undefined, 'words', '"words"'],
    ['application/json', '', 'null'],
  ])('reads an answer of the type %s (%#)', async (type, body, value) => {
    const { cache } = await api(reply(200, type ? { 'content-type': type } : {}, body))
    expect(await cache.get('1')).toEqual({ value, v: 1 })
  })

  test.each([
    ['answered 400', reply(400, {}, SECRET)],
    ['answered 304', reply(304)],
    ['not valid JSON', reply(200, JSON_TYPE, `{${SECRET}`)],
    ['not text', reply(200, {}, Buffer.from([0x89, 0x50, 0xff, 0x47]))],
    ['larger than 1 KiB', reply(200, {}, 'x'.repeat(200_000))],
    ['larger than 1 KiB', reply(200, {}, gzipSync('x'.repeat(1025)))],
    ['gzip', reply(200, {}, gzipSync('some words').subarray(0, 15))],
    ['more than 5 times', reply(302, { location: '/v1/again' })],
    ['outside "url"', reply(302, { location: '/v1x' })],
    ['outside "url"', reply(302, { location: '/v1/..%2Fadmin' })],
  ])('blames the request: %s (%#)', async (reason, respond) => {
    const { cache } = await api((response, url) =>
      url.includes('/good') ? response.end('1') : respond(response, url),
    )
    const { cause, payload } = await failureOf(cache.get('1'))
    expect([cause, payload]).toEqual(['Unhandled', expect.stringContaining(reason)])
    expect(payload).not.toMatch(SECRET)
    expect(await cache.get('"good"')).toEqual({ value: '1', v: 1 })
  })

  test('follows a redirect within the base URL, and none to another server', async () => {
    const other = await api(reply(200))
    await other.cache.get('1')
    const location = `//127.0.0.1:${other.sockets[0]?.localPort}/v1/users/1`
    const respond = inTurn(
      reply(303, { location: '../people/1' }),
      reply(200, {}, '5'),
      reply(307, { location }),
    )
    const { cache, requests } = await api(respond, { method: 'POST' })
    expect(await cache.get('1')).toEqual({ value: '5', v: 1 })
    expect(requests[1]).toMatchObject({ method: 'GET', url: '/v1/people/1' })
    expect((await failureOf(cache.get('1'))).payload).toMatch('outside "url"')
    expect([requests.length, other.requests.length]).toEqual([3, 1])
  })

  test.each([401, 403, 408, 429, 500, 503])('takes %i for an outage, and remembers none', async (status) => {
    const { cache } = await api(inTurn(reply(status, {}, SECRET), reply(200, {}, '1')), { ttl: '1h' })
    const error = await cache.get('1').catch((thrown) => thrown)
    expect(error).toMatchObject(outage(status < 404 ? 'not-authorized' : 'http-status'))
    expect(error.message).not.toMatch(SECRET)
    expect(await cache.get('1')).toEqual({ value: '1', v: 1 })
  })

  test("blames the request for a 401 to the script's own credentials", async () => {
    const { cache } = await api(reply(401))
    const key = '{"params":{"path":{"id":1}},"headers":{"Authorization":"Bearer old"}}'
    expect((await failureOf(cache.get(key))).cause).toBe('Unhandled')
  })

  test('takes a connection that breaks, also within the body, for an outage, and connects again', async () => {
    const halfway: Respond = (response) => response.write('12', () => setImmediate(cut))
    const { cache, cut } = await api(inTurn(() => cut(), halfway, reply(200, {}, '123')))
    await expect(cache.get('1')).rejects.toMatchObject(outage('no-answer'))
    await expect(cache.get('1')).rejects.toMatchObject(outage('no-answer'))
    expect(await cache.get('1')).toEqual({ value: '123', v: 1 })
  })

  test('gives up on a silent server at the timeout, and soon after a stop', async () => {
    const { cache, clock, stop, requests } = await api((response) => response.write('1'))
    const late = cache.get('1')
    await expect.poll(() => requests.length, { interval: 2 }).toBe(1)
    clock.advance(10_000)
    await expect(late).rejects.toThrow('gave no whole answer in 10 s')
    const stopped = cache.get('1')
    stop.abort()
    clock.advance(2000)
    await expect(stopped).rejects.toMatchObject(outage('stopping'))
    expect(clock.delaysMs).toEqual([])
  })

  test('waits out a short Retry-After, and keeps to a long one though it is opened again', async () => {
    const throttle = (seconds: string) => reply(429, { 'retry-after': seconds })
    const { cache, open, clock, requests } = await api(inTurn(throttle('1'), throttle('60'), reply(404)))
    const first = cache.get('1')
    await expect.poll(() => clock.delaysMs, { interval: 2 }).toEqual([1000])
    clock.advance(1000)
    await expect(first).rejects.toMatchObject(outage('throttled'))
    clock.advance(50_000)
    await expect((await open()).get('2')).rejects.toThrow('in the next 10 s')
    expect(requests).toHaveLength(2)
    clock.advance(10_000)
    expect(await cache.get('1')).toBeUndefined()
  })

  test('remembers answers and misses for the ttl, by the whole request', async () => {
    const respond = inTurn(reply(200, {}, '1'), reply(404), reply(200, {}, '2'), reply(200, {}, '3'))
    const { cache, clock } = await api(respond, { ttl: '1m' })
    const values = async (...keys: string[]) => {
      const found = []
      for (const key of keys) found.push((await cache.get(key))?.value)
      return found
    }
    const inFrench = '{"params":{"path":{"id":1}},"headers":{"Accept-Language":"fr"}}'
    expect(await values('1', '2', inFrench)).toEqual(['1', undefined, '2'])
    clock.advance(59_999)
    expect(await values('{"id":1}', '2', inFrench)).toEqual(['1', undefined, '2'])
    clock.advance(1)
    expect(await values('1', '2')).toEqual(['3', '3'])
  })
})

test('asks again at once if the server has dropped the idle connection', async () => {
  const replies = inTurn(reply(404), (response) => response.destroy(), reply(200, {}, '1'))
  const served = await serve((_request, _body, response) => replies(response, ''))
  onTestFinished(served.close)
  const cache = await opened(planned({ type: 'http', url: served.url }).plan)
  await cache.get('{}')
  expect(await cache.get('{}')).toEqual({ value: '1', v: 1 })
})

test('the memory drops its oldest answers to stay within its size', () => {
  const memory = new Memory(1000, 2000)
  for (const request of ['a', 'b', 'b', 'c']) memory.keep(request, 'x'.repeat(300), 0)
  memory.keep('huge', 'x'.repeat(1000), 0)
  expect(['a', 'b', 'c', 'huge'].filter((request) => memory.recall(request, 0))).toEqual(['b', 'c'])
})
