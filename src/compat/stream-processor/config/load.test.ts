import { statSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { describe, expect, test, vi } from 'vitest'
import type { KafkaSettings } from '../../../storage/kafka/settings.ts'
import { type Edits, folderWith } from '../../farm-data/testing/config-files.ts'
import { loadMiaConfig } from '../../mia/load.ts'
import { configWith, loadFolder, problemsOf, problemsOfScript } from '../testing/folder.ts'
import { writableDataFolder } from './data-folder.ts'
import { SCRIPT } from './processor.ts'

const DLQ = { type: 'kafka', connectionName: 'main', topic: 'orders.failed' }
const STATE = { type: 'mongodb', config: { url: 'mongodb://mongo.invalid', database: 'shop' } }
const REST = { type: 'http-rest', url: 'https://api.invalid', get: { method: 'Get', path: '/users/{id}' } }

async function settingsOf(edits: Edits) {
  const { blueprint, warnings } = await loadFolder(edits)
  expect(warnings).toEqual([])
  const { log, processors, ...others } = blueprint.settings
  return { ...others, log: log as KafkaSettings, processor: processors.processor }
}

describe('a folder becomes', () => {
  test("one processor on Kafka and the embedded store, with Mia's defaults, on loopback", async () => {
    const { log, store, server, processor } = await settingsOf({})
    expect(log).toMatchObject({ brokers: ['kafka.invalid:9092'], createTopics: false, commitInterval: 500 })
    expect(log.topics).toEqual({
      input: { name: 'orders', group: 'tidy' },
      output: { name: 'orders.tidy', compression: 'none' },
    })
    expect(log.succession).toEqual({
      input: 'input',
      offsetReset: 'earliest',
      placements: new Map([['output', { partitioner: 'consistent_random', among: 'all' }]]),
    })
    expect([store.type, server.host, server.port]).toEqual(['embedded', '127.0.0.1', 3000])
    expect(processor).toMatchObject({
      script: SCRIPT,
      timeout: 5000,
      onError: 'stop',
      mia: { payload: 'json' },
    })
  })

  test('what its settings say, with each topic on its own cluster', async () => {
    const { log, processor } = await settingsOf({
      'connections/far': { type: 'kafka', config: { url: 'far.invalid:9092' } },
      'consumer/connectionName': 'far',
      'consumer/commitIntervalMs': 50,
      'consumer/config': { 'group.id': 'g', 'client.id': 'in', 'auto.offset.reset': 'largest' },
      'consumer/config/session.timeout.ms': '45000',
      'producer/config': { 'compression.type': 'snappy', partitioner: 'murmur2_random' },
      processor: {
        type: 'javascript',
        interruptMs: 250,
        maxHeapSize: 2 ** 25,
        payloadSerdeStrategy: { deserialize: 'jsonWithSchema' },
        onError: 'dlq',
        dlq: { ...DLQ, partitionerSettings: [2, 0] },
      },
    })
    expect(log).toMatchObject({
      commitInterval: 50,
      sessionTimeout: 45_000,
      topics: {
        input: { connection: { brokers: ['far.invalid:9092'], clientId: 'in' } },
        output: { compression: 'snappy' },
        dlq: { name: 'orders.failed' },
      },
      succession: { offsetReset: 'latest' },
    })
    expect(Object.fromEntries(log.succession?.placements ?? [])).toEqual({
      output: { partitioner: 'murmur2_random', among: 'all' },
      dlq: { partitioner: 'consistent_random', among: [2, 0] },
    })
    const mia = { payload: 'jsonWithSchema' }
    expect(processor).toMatchObject({ timeout: 250, memory: 2 ** 25, deadLetters: 'dlq', mia })
  })

  test('caches of each type', async () => {
    vi.stubEnv('API_KEY', 'hush')
    const pairs = (...entries: unknown[][]) => entries.map(([key, value]) => ({ key, value }))
    const headers = pairs(['X-Key', { type: 'env', key: 'API_KEY' }], ['Accept', 'a/b'], ['accept', 'c/d'])
    const { processor, connections } = await settingsOf({
      'connections/state': STATE,
      caches: {
        near: { type: 'in-memory' },
        named: { type: 'mongodb', connectionName: 'state', collection: 'counts' },
        direct: { type: 'mongodb', url: 'mongodb://other.invalid', database: 'old', collection: 'seen' },
        farm: { type: 'farmdata', url: 'http://farm.invalid', head: 'members', http2: true },
        api: { ...REST, get: { ...REST.get, headers, query: pairs(['tag', 'a'], ['tag', 'b']) } },
      },
    })
    expect(connections).toEqual({
      named: { type: 'mongodb', ...STATE.config },
      direct: { type: 'mongodb', url: 'mongodb://other.invalid', database: 'old' },
    })
    expect(processor?.caches).toMatchObject({
      near: { type: 'durable' },
      named: { type: 'mongodb', connection: 'named', collection: 'counts' },
      direct: { connection: 'direct', collection: 'seen' },
      farm: { type: 'farm-data', url: 'http://farm.invalid', head: 'members', http2: true },
      api: {
        type: 'http',
        method: 'GET',
        path: '/users/{id}',
        headers: { 'x-key': 'hush', accept: 'a/b, c/d' },
        query: { tag: ['a', 'b'] },
      },
    })
  })

  const brokers = { 'bootstrap.servers': 'kafka.invalid:9092' }
  const unnamed = { 'consumer/connectionName': undefined, 'producer/connectionName': undefined }
  test.each<[string, Edits]>([
    ['no connection names', unnamed],
    [
      'no connections',
      {
        ...unnamed,
        connections: undefined,
        'consumer/config': { ...brokers, 'group.id': 'tidy' },
        'producer/config': brokers,
      },
    ],
    ['"mode"', { 'processor/mode': 'FailFast' }],
    ["the schema's misspelling", { 'processor/onError': 'fastFast' }],
  ])('the same with %s', async (_, edits) => {
    expect(await settingsOf(edits)).toEqual(await settingsOf({}))
  })

  test('a server that the environment sets up', async () => {
    vi.stubEnv('HTTP_PORT', '8081')
    vi.stubEnv('MILLRACE_TOKEN', 'hush')
    expect((await settingsOf({})).server).toMatchObject({ port: 8081, token: 'hush' })
    expect((await settingsOf({ server: { auth: 'none' } })).server).toMatchObject({
      port: 8081,
      auth: 'none',
    })
    vi.stubEnv('HTTP_PORT', 'tcp://10.0.0.1:80')
    expect(await problemsOf({})).toEqual([expect.stringContaining('the variable HTTP_PORT is no port')])
  })
})

test('the data of a folder that cannot be written is kept in a temporary one, the same each time', async () => {
  const folder = folderWith({ 'config.json': configWith() })
  expect((await loadMiaConfig(folder)).dataFolder).toBe(join(folder, '.millrace'))
  // Permissions would not bind root, but nobody can write to a folder that is not there.
  vi.stubEnv('TMPDIR', folder)
  const [first, again, other] = ['a', 'a', 'b'].map((name) => writableDataFolder(join(folder, name, 'data')))
  expect([dirname(first), again, statSync(first).mode & 0o777]).toEqual([folder, first, 0o700])
  expect(other).not.toBe(first)
})

test.each<[Edits, RegExp]>([
  [{ controlPlane: { grpcAddress: 'x' } }, /^<"controlPlane": \{> no-effect/],
  [{ 'processor/consoleBuffer': 9 }, /^<"consoleBuffer": 9> no-effect/],
  [{ 'processor/maxStackSize': 9 }, /^<"maxStackSize": 9> no-effect/],
  [{ 'processor/maxHeapSize': 9 }, /^<9> adjusted: "maxHeapSize" is taken as 16 MiB/],
  [{ 'processor/interruptMs': 1e9 }, /^<1000000000> adjusted: .* 3600000 ms/],
  [{ 'processor/interuptMs': 9 }, /^<"interuptMs": 9> no-effect: .* Did you mean "interruptMs"/],
  [{ 'processor/dlq': DLQ }, /^<"dlq": \{> no-effect: .*"onError" is not "dlq"/],
  [{ 'consumer/config/queued.min.messages': '5' }, /^<"queued.min.messages": "5"> no-effect/],
  [
    { 'consumer/config/bootstrap.servers': 'b.invalid' },
    /connections.main.config.bootstrap.servers takes its/,
  ],
  [{ 'consumer/config': undefined }, /^<\{> no-group: .*"millrace.orders.tidy"/],
  [{ 'producer/config/auto.offset.reset': 'latest' }, /only consumers have it/],
  [{ 'producer/partitionerSettings': 'one', 'producer/config/partitioner': 'fnv1a' }, /^<"partitioner": /],
  [{ 'connections/state': STATE }, /^<"state": \{> no-effect/],
  [{ caches: { api: { ...REST, get: null } } }, /^<"api": \{> no-effect: caches.api has no "get"/],
  [{ caches: { near: { type: 'in-memory', size: 9 } } }, /^<"size": 9> no-effect/],
])('%j loads with a warning', async (edits, expected) => {
  expect((await loadFolder(edits)).warnings).toHaveLength(1)
  expect(await problemsOf(edits)).toEqual([expect.stringMatching(expected)])
})

test.each<[Edits, RegExp]>([
  [{ consumer: undefined }, /^<\{> missing-key: consumer is missing/],
  [{ processor: undefined }, /^<\{> missing-key: processor is missing/],
  [{ 'consumer/topic': undefined }, /^<"consumer": \{> missing-key: consumer.topic is missing/],
  [{ 'consumer/connectionName': 'mian' }, /^<"mian"> unknown-connection: .* Did you mean "main"/],
  [{ 'consumer/config/auto.offset.reset': 'soon' }, /^<"soon"> bad-value/],
  [{ 'producer/topic': 'orders' }, /^<"orders"> shared-topic/],
  [{ 'producer/partitionerSettings': [] }, /^<\[\]> bad-value: producer.partitionerSettings/],
  [{ 'processor/type': 'lua' }, /^<"lua"> bad-value: processor.type: expected javascript/],
  [{ 'processor/mode': 'Dlq' }, /^<"processor": \{> missing-key: processor.dlq is missing/],
  [{ caches: { x: { type: 'redis' } } }, /^<"redis"> bad-value: caches.x.type/],
  [{ caches: { x: { type: 'mongodb', collection: 'c' } } }, /missing-key: caches.x.connectionName/],
  [{ caches: { x: { ...REST, url: 'ftp://a' } } }, /^<"ftp:\/\/a"> bad-value: caches.x.url:/],
  [
    { caches: { x: { ...REST, get: { method: 'GET', path: '/{' } } } },
    /^<"\/\{"> bad-value: caches.x.get.path:/,
  ],
  [{ caches: { x: { ...REST, get: { method: 'TRACE', path: '/' } } } }, /^<"TRACE"> bad-value/],
])('%j is refused', async (edits, expected) => {
  await expect(loadFolder(edits)).rejects.toMatchObject({ kind: 'project' })
  expect(await problemsOf(edits)).toEqual([expect.stringMatching(expected)])
})

test.each([
  ['is missing', {}, /^<.*> \S+: .*processors\/javascript\/index\.js/],
  [
    'is faulty',
    { [SCRIPT]: 'export default () => {\n  ) }' },
    /^<.*> \S+: .*processors\/javascript\/index\.js:2:3/,
  ],
])('a script that %s is found by inspection', async (_, files, expected) => {
  expect(await problemsOfScript(files)).toEqual([expect.stringMatching(expected)])
})

test('`indexer` needs no secret, and --shape is refused', async () => {
  const unset = { 'connections/main/config/bootstrap.servers': { type: 'env', key: 'NOT_SET' } }
  const folder = folderWith({ 'config.json': configWith(unset) })
  expect((await loadMiaConfig(folder, { storeOnly: true })).warnings).toEqual([])
  await expect(loadMiaConfig(folder, { shape: 'flat' })).rejects.toThrow('--shape goes only with')
})
