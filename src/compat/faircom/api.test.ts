import { expect, test } from 'vitest'
import { ExactNumber } from '../../model/exact-number.ts'
import { ManualClock } from '../../model/testing/manual-clock.ts'
import { hashPassword } from '../../mqtt/access/passwords.ts'
import { loadSettings } from '../../project/load.ts'
import { create, TablesRig } from '../../tables/testing/rig.ts'
import { Api } from './api.ts'
import { Expiring } from './expiring.ts'
import { Client, type Reply, serve } from './testing/site.ts'

test('a reply has the envelope, and whatever is not understood is refused in it', async () => {
  const { client } = await serve({ limits: { requestSize: '1MiB' } })
  const requestId = { n: new ExactNumber('12345678901234567890') }
  const opened = await client.ask(
    'createSession',
    { username: 'a', password: 'b' },
    { api: 'admin', requestId },
  )
  const { authToken } = opened.result
  expect(opened).toMatchObject({ authToken, requestId, errorCode: 0, errorMessage: '' })
  expect(opened.result).toMatchObject({ username: 'a', defaultDatabaseName: 'faircom' })
  expect(opened.result).not.toHaveProperty('password')
  expect(await client.ask('pingSession')).toEqual({ result: {}, errorCode: 0, errorMessage: '' })
  expect(await client.ask('listTopics', {}, { requestId: 7 })).toMatchObject({
    errorCode: 12031,
    requestId: 7,
  })
  client.authToken = authToken
  expect(await client.run('LISTTOPICS', { search: null })).toEqual({ data: [] })

  const refusals: [Promise<Reply>, number, string][] = [
    [client.post('{"action":'), 90001, 'not a JSON object'],
    [client.post('{"action":"x",}'), 90001, 'at character 15'],
    [client.post(Buffer.from('{"action":"\xff"}', 'latin1')), 90001, 'UTF-8'],
    [client.post(`{"requestId":${'['.repeat(20_000)}${']'.repeat(20_000)}}`), 90004, 'nested'],
    [client.post(`{"action":"pingSession"${' '.repeat(70_000)}}`), 12031, 'createSession'],
    [client.post(' '.repeat(2 ** 21)), 90004, 'limits.requestSize'],
    [client.ask('listTopic'), 90001, 'Did you mean "listTopics"?'],
    [client.ask('constructor'), 90001, 'no action'],
    [client.ask('listTopics', { partialNam: '' }), 90001, 'Did you mean "partialName"?'],
    [client.ask('listTopics', [1]), 90001, 'params: expected a mapping'],
    [client.ask('listTopics', {}, { responseOptions: { numberFormat: 'roman' } }), 90001, 'number or string'],
    [client.ask('createIntegrationTable', {}), 90001, 'params.tableName is missing'],
    [
      client.ask('createIntegrationTable', { tableName: 't', databaseName: 'other' }),
      90001,
      'expected faircom',
    ],
    [client.ask('createSession', { permanentSession: true }), 90001, 'permanentSession'],
  ]
  for (const [reply, errorCode, text] of refusals)
    expect(await reply).toMatchObject({ result: {}, errorCode, errorMessage: expect.stringContaining(text) })
  expect((await client.ask('pingSession', {}, { requestId: 'x'.repeat(70_000) })).errorCode).toBe(0)

  await client.run('deleteSession')
  await expect(client.run('pingSession')).rejects.toThrow('12031')
})

test('users without a token draw a warning', async () => {
  const codesOf = async (server) => (await loadSettings({ server })).warnings.map(({ code }) => code)
  expect([await codesOf({ users: {} }), await codesOf({ users: {}, token: 't' })]).toEqual([
    ['open-routes'],
    [],
  ])
})

test('with credentials, only a user or the token logs in, and no page of another origin', async () => {
  const token = 'a-token-for-the-test'
  const users = { line1: { password: await hashPassword('right') } }
  const { url } = (await serve({ server: { token, users } })).client
  const logIn = (username: string, password: string, at = url) => new Client(at).logIn({ username, password })
  const { authToken } = await logIn('line1', 'right')
  await expect((await logIn('anyone', token)).run('listTopics')).resolves.toEqual({ data: [] })
  await expect(logIn('line1', 'wrong')).rejects.toThrow('90007')
  for (const server of [{ token }, { users: {} }])
    await expect(logIn('admin', '', (await serve({ server })).client.url)).rejects.toThrow('90007')

  const body = JSON.stringify({ action: 'listTopics', authToken })
  const post = (path: string, headers = {}) => fetch(url + path, { method: 'POST', body, headers })
  expect(await (await post('/api/v1/action')).json()).toMatchObject({ errorCode: 0 })
  expect((await post('/api', { origin: 'https://other.example' })).status).toBe(403)
  expect((await post('/v1/sql', { authorization: `Bearer ${authToken}` })).status).toBe(401)
})

test('sessions and cursors end when they are idle, and a cursor serves its own session only', async () => {
  const rig = new TablesRig()
  const engine = await rig.open()
  await create(engine, 't')
  const api = new Api({
    tables: { engine: async () => engine },
    credentials: {},
    nestingMax: 9,
    clock: rig.clock,
  })
  const connect = (): Client =>
    Object.assign(new Client(''), {
      post: async (body: string) => JSON.parse(await api.answer(Buffer.from(body), '')),
    })
  const client = await connect().logIn({ idleConnectionTimeoutSeconds: 100, idleCursorTimeoutSeconds: 60 })
  const { cursorId } = await client.run('getRecordsByTable', { tableName: 't', returnCursor: true })
  const fetchBy = (by: Client) => by.run('getRecordsFromCursor', { cursorId, fetchRecords: 1 })
  await expect(fetchBy(await connect().logIn())).rejects.toThrow('90002')
  for (let round = 0; round < 2; round++) {
    rig.clock.advance(59_000)
    expect((await fetchBy(client)).data).toEqual([])
  }
  rig.clock.advance(60_000)
  await expect(fetchBy(client)).rejects.toThrow('90002')
  rig.clock.advance(100_000)
  await expect(client.run('pingSession')).rejects.toThrow('12031')
})

test('at the bound, what has expired makes room, or else what was used longest ago', () => {
  const clock = new ManualClock()
  const store = new Expiring<string>(2, clock)
  const [used, unused] = [store.add('used', 100), store.add('unused', 100)]
  store.use(used)
  store.add('brief', 1)
  clock.advance(1)
  const late = store.add('late', 100)
  expect([used, unused, late].map((key) => store.use(key))).toEqual(['used', undefined, 'late'])
})

test('a request with very many faults is refused for the first of them', async () => {
  const client = await (await serve()).client.logIn()
  const refusal = async (params: object): Promise<string> =>
    (await client.ask('createIntegrationTable', { tableName: 't', ...params })).errorMessage
  const fields = [{ name: 'a', type: 'bit' }, ...Array(9999).fill(1)]
  expect((await refusal({ fields })).match(/params\.fields\.\d+/g)).toEqual(['params.fields.1'])
  expect(await refusal({ fields: [...fields, 1] })).toContain('params.fields: expected at most 10000 items')
  const unknown = Object.fromEntries(Array.from({ length: 1000 }, (_, at) => [`k${at}`, 1]))
  expect(await refusal(unknown)).toContain('"k0" is not a known key')
  const step = {
    transformStepMethod: 'jsonToTableFields',
    mapOfPropertiesToFields: Array(100).fill({ recordPath: 'source_payload.a', fieldName: 'a' }),
  }
  expect((await refusal({ transformSteps: [step, step] })).match(/has no field "a"/g)).toHaveLength(50)
})
