import { gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { get, post } from './support/http.ts'
import { connect, event, idsIn, SENDER, STREAMING, WAREHOUSE } from './support/infor.ts'
import { Workspace } from './support/workspace.ts'

const MIB = 2 ** 20

function stock(count: number): string[] {
  return Array.from({ length: count }, (_, id) => event(`{"id":${id}}`, { correlationId: `${id}` }))
}

test('each message gets its reply, and a bad one leaves the socket open', async () => {
  const { url } = await new Workspace({ 'millrace.yaml': WAREHOUSE }).serve()
  const { ask } = await connect(`${url}/ACME_PRD${STREAMING}`)
  const good = '{"id":0}'
  const cases: [string | Buffer, string][] = [
    ['nope', 'bad-message'],
    ['[]', 'bad-message'],
    [event(good, { objectName: '' }), 'bad-object-name'],
    [event(good, { objectName: 'n'.repeat(251) }), 'bad-object-name'],
    [event(good, { objectName: 'stock' }), 'unknown-stream'],
    [event(good, { objectName: 'shelf' }), 'derived-stream'],
    [event(good, { correlationId: 'c'.repeat(251) }), 'bad-correlation-id'],
    [event(good, { fromLogicalId: 'acme' }), 'bad-logical-id'],
    [event(good, { fromLogicalId: 'lid://Infor.m3.one' }), 'bad-logical-id'],
    [event(good, { payload: good }), 'bad-payload'],
    [event(good, { payload: { id: 0 } }), 'bad-payload'],
    [event(''), 'bad-payload'],
    [event('\n'), 'bad-payload'],
    [event(gzipSync(good)), 'rejected'],
    [event('{"id":1}', { correlationId: 'c'.repeat(250), fromLogicalId: 'lid://acme.information.1' }), 'OK'],
    [Buffer.from(event('\ufeff{"id":"é"}\r\n{"id":3}\r\n', { correlationId: undefined })), 'OK'],
  ]
  const replies = await ask(cases.map(([message]) => message))
  expect(replies.map(({ code, result }) => code ?? result)).toEqual(cases.map(([, outcome]) => outcome))
  expect(replies[4]).toEqual({
    correlationId: 'c-1',
    result: 'error',
    code: 'unknown-stream',
    message: expect.stringContaining('Did you mean "Stock"?'),
  })
  expect(replies.at(-1)).toEqual({ correlationId: null, result: 'OK', accepted: 2 })
  expect(await idsIn(url, 'Stock')).toEqual([1, 'é', 3])

  const [mixed] = await ask([event('{"id":9007199254740993}\n{"id":5,"count":"x"}\n{"id":')])
  const rejected = [
    { line: 2, group: 'Data type' },
    { line: 3, group: 'Discard only' },
  ]
  expect(mixed).toMatchObject({ result: 'error', code: 'rejected', accepted: 1, rejected })
  expect((await get(`${url}/v1/errors`)).json.errors.slice(1)).toMatchObject(
    rejected.map((entry) => ({ ...entry, stage: 'Stock', file: `${SENDER}#c-1` })),
  )
  await expect.poll(async () => (await get(`${url}/v1/views/shelf/9007199254740993`)).status).toBe(200)
})

test('a message of exactly the limit goes in, a larger one is kept, and a far larger one closes', async () => {
  const { url } = await new Workspace({ 'millrace.yaml': WAREHOUSE }).serve()
  const { socket, ask, closed } = await connect(url + STREAMING)
  const [head, tail] = ['{"key":{"id":1},"payload":{"op":"c","after":{"id":1,"bulk":"', '"}}}']
  const sized = (bytes: number) =>
    event(head.padEnd(bytes - tail.length, 'x') + tail, {
      objectName: 'Moves',
      correlationId: 'c'.repeat(250),
    })
  expect(await ask([sized(4.5 * MIB), sized(4.5 * MIB + 1)])).toMatchObject([
    { result: 'OK' },
    { code: 'rejected', message: expect.stringMatching(/Discard only.*limits\.messageSize/) },
  ])
  socket.send(sized(4.6 * MIB))
  expect(await closed).toBe(1009)
  expect(await idsIn(url, 'Moves')).toEqual([1])
})

test('what is OK is stored in order, and survives a stop and a kill', async () => {
  const workspace = new Workspace({ 'millrace.yaml': WAREHOUSE })
  const first = await workspace.serve()
  const [busy, idle] = [await connect(first.url + STREAMING), await connect(first.url + STREAMING)]
  const flood = stock(10_000)
  await busy.ask(flood.slice(0, 3000))
  for (const message of flood.slice(3000)) busy.socket.send(message)
  const { status, stderr } = await first.server.stop()
  expect([status, await busy.closed, await idle.closed]).toEqual([0, 1001, 1001])
  expect(stderr).not.toMatch(/"level":[45]0/)
  const answered = busy.replies.map((_, id) => id)
  expect(busy.replies).toEqual(answered.map((id) => ({ correlationId: `${id}`, result: 'OK', accepted: 1 })))

  const second = await workspace.serve()
  const { ask } = await connect(second.url + STREAMING)
  await ask([1, 2, 3, 4].map((id) => event(`{"id":${-id}}`, { objectName: id % 2 ? 'Moves' : 'Stock' })))
  await second.server.stop('SIGKILL')

  const { url } = await workspace.serve()
  expect(await idsIn(url, 'Stock')).toEqual([...answered, -2, -4])
  expect(await idsIn(url, 'Moves')).toEqual([-1, -3])
})

test('a socket is let in as any request is, and other upgrades are served as plain HTTP', async () => {
  const token = 'a-test-token-0123456789'
  const { url } = await new Workspace({ 'millrace.yaml': `${WAREHOUSE}server: { token: ${token} }` }).serve()
  const headers = { authorization: `Bearer ${token}` }
  const refusals: [string, object, string][] = [
    [STREAMING, {}, '401'],
    [STREAMING, { authorization: 'Bearer wrong' }, '401'],
    [STREAMING, { ...headers, origin: 'https://other.example' }, '403'],
    [STREAMING, { ...headers, host: 'other.example' }, '403'],
    [`${STREAMING}s`, headers, '404'],
  ]
  for (const [path, headers, status] of refusals) {
    await expect(connect(url + path, { headers: { ...headers } })).rejects.toThrow(`response: ${status}`)
  }
  const { ask } = await connect(url + STREAMING, { headers, origin: url })
  expect(await ask(stock(1))).toMatchObject([{ result: 'OK' }])
  expect((await get(url + STREAMING, headers)).json.error).toBe('upgrade-required')
  const offer = { ...headers, connection: 'Upgrade, HTTP2-Settings', upgrade: 'h2c' }
  expect((await post(`${url}/v1/streams/Stock`, '{"id":1}', offer)).json.accepted).toBe(1)
})
