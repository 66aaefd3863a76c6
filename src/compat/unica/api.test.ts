import { expect, test } from 'vitest'
import { ImportRig } from '../../journeys/imports/testing/rig.ts'
import type { OpenRequest } from '../route.ts'
import { Api } from './api.ts'
import { Clients, TOKEN_LIFE_MS } from './clients.ts'

const SECRET = 'a secret: long enough'
const CLIENTS = { shop: { secret: SECRET, sources: ['crm', 'draft'] }, till: { secret: `${SECRET}!` } }

function request(body: unknown, headers: OpenRequest['headers'] = {}): OpenRequest {
  const text = typeof body === 'string' ? body : JSON.stringify(body)
  return {
    method: 'POST',
    parameters: {},
    query: new URLSearchParams(),
    headers,
    address: undefined,
    body: Buffer.from(text),
  }
}

async function open() {
  const journey = { entry: [{ source: 'crm' }], audience: { fields: { age: 'integer' as const } } }
  const rig = await ImportRig.open(journey, { clients: CLIENTS })
  const api = new Api(rig.journeys)
  const { token } = JSON.parse(
    String((await api.logIn(request({ clientId: 'shop', clientSecret: SECRET }))).body),
  )
  const post = (body: unknown) => api.takeData(request(body, { authorization: `Bearer ${token}` }))
  return { rig, api, token, post }
}

test('records are durable before the reply, which lists the rejected ones', async () => {
  const { rig, post } = await open()
  const reply = await post(
    '{"entrySourceCode":"crm","data":[{"email":9007199254740993},{"email":"b","age":"x"}]}',
  )
  expect(JSON.parse(String(reply.body))).toMatchObject({
    status: 'SUCCESS',
    accepted: 1,
    rejected: [{ line: 2 }],
  })
  await rig.reopen()
  expect(await rig.payloads('STREAMING_IMPORT')).toMatchObject([
    { entrySourceId: 'crm', metaData: { clientId: 'shop' } },
    {},
  ])
  await rig.finish()
  expect([await rig.ids(), (await rig.errors('welcome')).length]).toEqual([['9007199254740993'], 1])
})

test('the likely spellings of the log-in and of the token are taken', async () => {
  const { api, token } = await open()
  const logIns = [
    request({ ClientID: 'shop', client_secret: SECRET }),
    request(new URLSearchParams({ client_id: 'shop', client_secret: SECRET }).toString()),
    request('', { clientid: 'shop', clientsecret: SECRET }),
    request('', { authorization: `Basic ${Buffer.from(`shop:${SECRET}`).toString('base64')}` }),
    request({ clientId: 'till', clientSecret: SECRET }),
    request({ clientId: 'constructor', clientSecret: '' }),
    request({ clientId: 'shop' }),
  ]
  const replies = await Promise.all(logIns.map((each) => api.logIn(each)))
  expect(replies.map(({ status = 200 }) => status)).toEqual([200, 200, 200, 200, 401, 401, 400])
  const headers = [{ authorization: token }, { token }, { m_tokenid: token }, { token: `${token}x` }, {}]
  const posts = await Promise.all(
    headers.map((each) => api.takeData(request({ entrySourceCode: 'crm', data: [] }, each))),
  )
  expect(posts.map(({ status = 200 }) => status)).toEqual([200, 200, 200, 401, 401])
})

test('a call that is refused takes nothing', async () => {
  const { rig, post } = await open()
  const data = [{ email: 'a' }]
  expect((await post({ entrySourceCode: 'welcome', data })).status).toBe(403)
  await expect(post({ entrySourceCode: 'draft', data })).rejects.toMatchObject({ kind: 'not-found' })
  for (const body of [
    '{',
    { data },
    { entrySourceCode: 'crm' },
    { entrySourceCode: 'crm', data: [...data, 1] },
  ])
    await expect(post(body)).rejects.toMatchObject({ kind: 'usage' })
  await rig.publish('welcome', { entry: [{ source: 'crm' }] }, { state: 'STOPPED' })
  await expect(post({ entrySourceCode: 'crm', data })).rejects.toMatchObject({ kind: 'conflict' })
  expect(await rig.payloads('STREAMING_IMPORT')).toEqual([])
})

test('without clients, both routes give the fix', async () => {
  const api = new Api((await ImportRig.open()).journeys)
  const refusal = { status: 403, body: expect.stringContaining('journeyEngine.clients') }
  expect([await api.logIn(request({})), await api.takeData(request({}))]).toMatchObject([refusal, refusal])
})

test('a token works on another worker, until it expires or the secret changes', () => {
  const token = new Clients(CLIENTS).logIn('shop', SECRET, 0) as string
  const other = new Clients(CLIENTS)
  expect(other.holderOf(token, TOKEN_LIFE_MS - 1)?.id).toBe('shop')
  expect(other.holderOf(token, TOKEN_LIFE_MS)).toBeUndefined()
  expect(other.holderOf(token.replace(`.${TOKEN_LIFE_MS}.`, `.${2 * TOKEN_LIFE_MS}.`), 0)).toBeUndefined()
  expect(new Clients({ shop: CLIENTS.till }).holderOf(token, 0)).toBeUndefined()
})

test('a call with too many records is refused whole, and brackets in a text do not count', async () => {
  const { rig, post } = await open()
  const call = (data: string) => post(`{"entrySourceCode":"crm","data":[${data}]}`)
  await expect(call(`${'{},'.repeat(100_000)}{}`)).rejects.toThrow('more than 100000 records')
  await expect(call(`${'[],'.repeat(1_000_000)}[]`)).rejects.toThrow('more than 1000000 objects and lists')
  await call(JSON.stringify({ email: 'a', note: `"${'['.repeat(1_000_001)}` }))
  expect(await rig.payloads('STREAMING_IMPORT')).toHaveLength(1)
})
