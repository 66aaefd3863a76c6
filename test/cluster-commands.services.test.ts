// Every command on Kafka and MongoDB, alone and beside workers.

import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { type AddressInfo, createServer } from 'node:net'
import { describe, expect, test } from 'vitest'
import type { StageStatus } from '../src/runtime/status.ts'
import { get, post } from './support/http.ts'
import { ServerProject } from './support/server-project.ts'
import { expectSharing, startWorker, type Worker } from './support/workers.ts'
import { manyRows, ndjson, parseLines, type Running, SHOP, Workspace } from './support/workspace.ts'

const VIEW = 'customer360'
const JSON_BODY = { 'content-type': 'application/json' }

/** Each test starts many processes, which is slow on a busy machine. */
const LONG = { timeout: 240_000 }

describe('without a run', LONG, () => {
  test('send makes the topics, and dump, get and read work the view themselves', async () => {
    const { space, project } = openShop()
    expect(await space.run('check')).toMatchObject({ status: 0, stderr: '' })
    expect(await project.streams()).toEqual([])
    const order = '{"id":7,"customerId":9007199254740993,"total":0.12345678901234567890123}'
    space.write('customers.csv', 'id,name\n1,A\n9007199254740993,B\n')
    const sent = await Promise.all([
      space.run('send customers customers.csv'),
      space.run('send orders -', { stdin: order }),
    ])
    expect(sent).toMatchObject([{ status: 0 }, { status: 0 }])
    expect(await project.streams()).toEqual(expect.arrayContaining(['customers', 'orders']))
    expect(await stageIn(space)).toMatchObject({ state: 'stopped', lag: 3 })

    const document = `{"id":9007199254740993,"name":"B","orders":[${order}]}\n`
    expect(await output(space, `dump ${VIEW}`)).toBe(`{"id":1,"name":"A","orders":[]}\n${document}`)
    await space.send('customers', [{ op: 'd', before: { id: 1 }, after: null }])
    const [found, gone, read] = await Promise.all([
      output(space, `get ${VIEW} 9007199254740993`),
      space.run(`get ${VIEW} 1`),
      output(space, `read ${VIEW}`),
    ])
    expect([found, gone]).toMatchObject([document, { status: 1, stdout: '' }])
    expect(parseLines(read).filter(({ key }) => JSON.stringify(key) === '{"id":1}')).toMatchObject([
      { payload: { op: 'r' } },
      { payload: { op: 'd' } },
      { payload: null },
    ])
    expect(await stageIn(space)).toMatchObject({ lag: 0, counts: { received: 4, sent: 4, documents: 1 } })
  })

  test('a pause outlasts the process, and rejected rows are replayed and discarded', async () => {
    const { space, settings } = openShop()
    await Promise.all([output(space, `pause ${VIEW}`), space.send('customers', [{ id: 1 }])])
    const stdin = `${ndjson([order(1, 1), { ...order(2, 1), total: 'lots' }])}not json\n`
    expect(await space.run('send orders -', { stdin })).toMatchObject({
      status: 3,
      stdout: 'Accepted 1 record, rejected 2 records.\n',
    })
    expect(await space.run('run --until-idle')).toMatchObject({
      status: 0,
      stderr: expect.stringContaining(`"${VIEW}" is paused, with 2 messages to read`),
    })
    const [queued] = await Promise.all([output(space, 'errors --json'), output(space, `resume ${VIEW}`)])
    expect(parseLines(queued)).toMatchObject([
      { stage: 'orders', group: 'Data type', line: 2 },
      { stage: 'orders', group: 'Discard only', line: 3 },
    ])

    space.write('millrace.yaml', settings.replace('decimal', 'json'))
    const replayed = await space.run('errors replay --all --json')
    expect(JSON.parse(replayed.stdout)).toEqual({ replayed: 1, failed: 1, superseded: 0 })
    const [discarded] = await Promise.all([
      output(space, 'errors discard --all'),
      output(space, 'run --until-idle'),
    ])
    expect(discarded).toBe('Discarded 1 entry.\n')
    const [stage, dump] = await Promise.all([stageIn(space), output(space, `dump ${VIEW}`)])
    expect(stage).toMatchObject({ state: 'stopped', lag: 0, counts: { received: 3 } })
    expect(parseLines(dump)).toMatchObject([{ orders: [{ id: 1 }, { id: 2, total: 'lots' }] }])
  })

  test('a document near the limit passes through the topics and the collections', async () => {
    const { space } = openShop()
    // Random text, which compression does not shrink.
    const orders = [1, 2, 3, 4].map((id) => ({ ...order(id, 1), bulk: noise(4 * 2 ** 20 - 1024) }))
    await Promise.all([space.send('orders', orders), space.send('customers', [{ id: 1 }])])
    const document = JSON.stringify({ id: 1, orders })
    expect((await output(space, `get ${VIEW} 1`)) === `${document}\n`).toBe(true)
    const last = (await output(space, `read ${VIEW}`)).trimEnd().split('\n').at(-1)
    expect(last === `{"key":{"id":1},"payload":{"op":"r","before":null,"after":${document}}}`).toBe(true)
  })
})

describe('with two workers', LONG, () => {
  test('commands and routes act on the whole cluster', async () => {
    const { space } = openShop()
    const [first, second] = await startWorkers(space)
    const follower = space.start(`read ${VIEW} --follow`)
    await output(space, 'send customers - --wait', ndjson(manyRows(20)))
    for (const { url } of [first, second]) {
      expect((await get(`${url}/v1/views/${VIEW}`)).json.documents).toHaveLength(20)
      expect(await stageAt(url)).toMatchObject({ state: 'running', counts: { received: 20, sent: 20 } })
      for (const probe of ['healthz', 'ready']) expect((await get(`${url}/-/${probe}`)).status).toBe(200)
      const { text } = await get(`${url}/-/metrics`)
      expect(text).toContain(`millrace_stage_received_total{stage="${VIEW}",kind="view"} 20\n`)
      // Each has done some of the work.
      expect(text).toMatch(/^millrace_stage_delay_seconds_count\S+ [1-9]/m)
    }

    await post(`${first.url}/v1/stages/${VIEW}/pause`)
    const orders = manyRows(20).map(({ id }) => order(id, id))
    const body = `${ndjson([...orders, { id: 21, total: 'lots' }])}not json\n`
    expect((await post(`${second.url}/v1/streams/orders`, body)).status).toBe(422)
    const dump = await space.run(`dump ${VIEW}`)
    expect(dump.stderr).toContain(`millrace resume ${VIEW}`)
    expect(parseLines(dump.stdout).flatMap(({ orders }) => orders)).toEqual([])
    expect(await stageAt(second.url)).toMatchObject({ state: 'paused', lagByStream: { orders: 20 } })
    await post(`${second.url}/v1/stages/${VIEW}/resume`)
    expect(parseLines(await output(space, `dump ${VIEW}`)).flatMap(({ orders }) => orders)).toEqual(orders)
    await follower.printed(/"customerId":20/)
    expect(await follower.stop('SIGINT')).toMatchObject({ status: 0, stderr: '' })

    const [typed, broken] = (await get(`${first.url}/v1/errors`)).json.errors
    const only = ({ id }: { id: string }): string => JSON.stringify({ ids: [id] })
    expect((await post(`${first.url}/v1/errors/replay`, only(typed), JSON_BODY)).status).toBe(422)
    expect((await post(`${first.url}/v1/errors/discard`, only(broken), JSON_BODY)).status).toBe(200)
    expect((await get(`${second.url}/v1/errors`)).json.errors).toMatchObject([{ id: typed.id }])

    expect((await first.server.stop()).status).toBe(0)
    await post(`${second.url}/v1/streams/customers?wait=true`, ndjson(manyRows(20, 1)))
    expect(await stageIn(space)).toMatchObject({
      state: 'running',
      lag: 0,
      counts: { received: 60, sent: 60 },
    })
    expect((await second.server.stop()).status).toBe(0)
    for (const { server } of [first, second]) expect(complaintsOf(server)).toEqual([])
  })

  test('a document that the broker refuses waits in the replay queue, and its neighbours pass', async () => {
    const { space, project } = openShop()
    await project.makeTopics({ [VIEW]: 1 }, { 'max.message.bytes': '10000' })
    const [first, second] = await startWorkers(space)
    const customers = manyRows(9).map(({ id }) => ({ id, bulk: noise(id === 5 ? 20_000 : 4000) }))
    await post(`${first.url}/v1/streams/customers?wait=true`, ndjson(customers))
    const emitted = async (): Promise<number[]> => {
      const { messages } = (await get(`${second.url}/v1/streams/${VIEW}`)).json
      return messages.map(({ key }: { key: { id: number } }) => key.id).sort()
    }
    expect(await emitted()).toEqual([1, 2, 3, 4, 6, 7, 8, 9])
    expect(parseLines(await output(space, 'errors --json'))).toMatchObject([
      { stage: VIEW, reason: expect.stringContaining('max.message.bytes'), message: { key: { id: 5 } } },
    ])
    const again = await post(`${second.url}/v1/errors/replay`, '{"all":true}', JSON_BODY)
    expect(again).toMatchObject({ status: 422, json: { replayed: 0, failed: 1 } })

    await project.configureTopic(VIEW, 'max.message.bytes', '100000')
    expect(await output(space, 'errors replay --all')).toBe('Replayed 1 entry.\n')
    expect(await emitted()).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9])
    expect(await stageAt(first.url)).toMatchObject({ state: 'running', queued: 0, counts: { documents: 9 } })
  })

  test('a changed view is rebuilt as the workers are replaced one by one', async () => {
    const { space, settings } = openShop()
    const old = await startWorkers(space)
    const orders = manyRows(40).map(({ id }) => order(id, Math.ceil(id / 2)))
    await post(`${old[0].url}/v1/streams/orders`, ndjson(orders))
    await post(`${old[1].url}/v1/streams/customers?wait=true`, ndjson(manyRows(20)))

    space.write('millrace.yaml', settings.replace('customerId: id }', 'customerId: id }, one: true'))
    expect((await space.run(`get ${VIEW} 1`)).stderr).toContain('changed-definition')
    let url = ''
    for (const { server } of old) {
      expect((await server.stop()).status).toBe(0)
      url = (await startWorker(space)).url
    }
    const expected = manyRows(20).map((row) => ({ ...row, orders: orders[2 * row.id - 2] }))
    expect(parseLines(await output(space, `dump ${VIEW}`))).toEqual(expected)
    const messages = parseLines<{ key: { id: number }; payload: { after: unknown } }>(
      await output(space, `read ${VIEW}`),
    )
    const folded = new Map(messages.map(({ key, payload }) => [key.id, payload.after]))
    expect(folded).toEqual(new Map(expected.map((document) => [document.id, document])))
    expect(await stageAt(url)).toMatchObject({ state: 'running', warnings: [], counts: { documents: 20 } })
  })
})

test('a server that is down is named, and its password is not', async () => {
  const project = new ServerProject()
  const address = await closedAddress()
  const password = 'open-sesame'
  const url = `mongodb://me:${password}@${address}/?replicaSet=rs0&serverSelectionTimeoutMS=1000`
  const space = new Workspace({
    'kafka/millrace.yaml': SHOP + project.yaml({ brokers: [address], sasl: { username: 'me', password } }),
    'mongodb/millrace.yaml': SHOP + project.yaml({}, { type: 'mongodb', url }),
  })
  const attempts = ['kafka', 'mongodb'].flatMap((server) =>
    ['run --port 0', 'send customers -', `dump ${VIEW}`].map(async (line) => {
      const { status, stdout, stderr } = await space.run(`${line} -p ${server}`, { stdin: '{"id":1}' })
      expect([status, stdout], `${line} without ${server}: ${stderr}`).toEqual([1, ''])
      expect(stderr).toContain(`${server}-unreachable`)
      expect(stderr).toContain(address)
      expect(stderr).not.toMatch(new RegExp(`${password}|\\n +at `))
    }),
  )
  await Promise.all(attempts)
})

function openShop(): { project: ServerProject; space: Workspace; settings: string } {
  const project = new ServerProject()
  const settings = SHOP + project.yaml()
  return { project, settings, space: new Workspace({ 'millrace.yaml': settings }) }
}

/** Resolves once each has one of the two shards. */
async function startWorkers(space: Workspace): Promise<Worker[]> {
  const workers = await Promise.all([startWorker(space), startWorker(space)])
  const servers = workers.map(({ server }) => server)
  await expectSharing(servers, 2)
  return workers
}

/** What a command prints, which must succeed without a warning. */
async function output(space: Workspace, line: string, stdin?: string): Promise<string> {
  const { status, stdout, stderr } = await space.run(line, { stdin })
  expect([status, stderr], line).toEqual([0, ''])
  return stdout
}

async function stageIn(space: Workspace): Promise<StageStatus> {
  return JSON.parse(await output(space, 'status --json')).stages[0]
}

async function stageAt(url: string): Promise<StageStatus> {
  return (await get(`${url}/v1/status`)).json.stages[0]
}

function complaintsOf({ stderr }: Running): unknown[] {
  const INFO = 30
  return parseLines<{ level: number }>(stderr).filter(({ level }) => level > INFO)
}

function order(id: number, customerId: number): { id: number; customerId: number } {
  return { id, customerId }
}

function noise(length: number): string {
  return randomBytes(length).toString('base64url').slice(0, length)
}

async function closedAddress(): Promise<string> {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const { port } = server.address() as AddressInfo
  await once(server.close(), 'close')
  return `127.0.0.1:${port}`
}
