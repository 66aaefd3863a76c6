import { afterEach, describe, expect, test, vi } from 'vitest'
import { describeBlueprint } from '../../../project/blueprint.ts'
import { loadMiaConfig } from '../../mia/load.ts'
import {
  BROKERS,
  type Edits,
  exampleWith,
  type Files,
  folderWith,
  loadExample,
  problemsOf,
  STATE,
} from '../testing/config-files.ts'

const LOANS = 'consumers/config/loans'
const UPDATES = 'processor/internalUpdates/config'
const PEM = '-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n'

afterEach(() => vi.unstubAllEnvs())

async function settingsOf(edits: Edits = {}, files: Files = {}) {
  const { blueprint, warnings } = await loadExample(edits, files)
  expect(warnings).toEqual([])
  return blueprint.settings
}

describe('what the file becomes', () => {
  test('one view on Kafka and MongoDB, with the defaults of Farm Data, on loopback', async () => {
    const { log, store, server, views } = await settingsOf()
    expect(log).toMatchObject({
      brokers: ['kafka.invalid:9092'],
      tls: false,
      createTopics: false,
      commitInterval: 500,
    })
    expect(log.type === 'kafka' && log.topics).toEqual({
      members: { name: 'library.members', group: 'library' },
      loans: { name: 'library.loans', group: 'library' },
      books: { name: 'library.books', group: 'library' },
      library_loans: { name: 'library.member-loans', compression: 'snappy' },
      'library_loans.internal-updates': {
        name: 'library.internal-updates',
        group: 'library',
        compression: 'snappy',
      },
    })
    expect(store).toMatchObject({
      url: 'mongodb://mongo.invalid',
      database: 'library',
      namespace: 'library_loans',
    })
    expect(server).toMatchObject({ host: '127.0.0.1', port: 3000, apiPrefix: '/' })
    expect(views).toMatchObject({
      library_loans: { id: 'library_loans', compressionWindow: 250, shape: 'flat' },
    })
  })

  test('mode, shape, window, intervals, compression and the server', async () => {
    vi.stubEnv('TOKEN', 'open-sesame')
    const settings = await settingsOf({
      'processor/mode': 'key-only',
      'processor/shape': 'nested',
      [`${UPDATES}/compressionWindowMs`]: 0,
      [`${UPDATES}/producer`]: { 'compression.codec': 'none' },
      'producer/config/compression.type': 'ZSTD',
      [`${LOANS}/commitIntervalMs`]: 1500,
      [`${BROKERS}/session.timeout.ms`]: '45000',
      server: { ip: '0.0.0.0', port: 8080, apiPrefix: '/farm/v1', token: { type: 'env', key: 'TOKEN' } },
    })
    expect(settings).toMatchObject({
      views: { library_loans: { mode: 'key-only', shape: 'nested', compressionWindow: 0 } },
      log: {
        commitInterval: 1500,
        sessionTimeout: 45_000,
        topics: {
          library_loans: { compression: 'zstd' },
          'library_loans.internal-updates': { compression: 'none' },
        },
      },
      server: { host: '0.0.0.0', port: 8080, apiPrefix: '/farm/v1', token: 'open-sesame' },
    })
  })

  test('TLS and SASL, under any of their names', async () => {
    const { log } = await settingsOf(
      {
        [BROKERS]: {
          'metadata.broker.list': 'SASL_SSL://a.invalid:9093, b.invalid',
          'security.protocol': 'SASL_SSL',
          'sasl.mechanisms': 'SCRAM-SHA-512',
          'sasl.username': 'reader',
          'sasl.password': `\${not a variable}`,
          'ssl.ca.location': 'authorities',
          'ssl.certificate.location': 'authorities/one.crt',
          'ssl.key.pem': PEM,
          'ssl.key.password': 'opener',
          'ssl.endpoint.identification.algorithm': 'none',
          'client.id': 'farm',
        },
      },
      { 'authorities/one.crt': PEM, 'authorities/notes.txt': 'other' },
    )
    expect(log).toMatchObject({
      brokers: ['a.invalid:9093', 'b.invalid'],
      sasl: { mechanism: 'scram-sha-512', username: 'reader', password: `\${not a variable}` },
      tls: { ca: PEM, cert: PEM, key: PEM, passphrase: 'opener', verify: 'certificate' },
      clientId: 'farm',
    })
  })

  test("a topic's own keys go before its connection's, and it may name other brokers", async () => {
    const { log } = await settingsOf({
      'connections/far': { type: 'kafka', config: { url: 'far.invalid:1', 'security.protocol': 'ssl' } },
      [`${LOANS}/connectionName`]: 'far',
      [`${BROKERS}/client.id`]: 'shared',
      'consumers/config/books/client.id': 'own',
    })
    const topics = log.type === 'kafka' ? log.topics : {}
    expect(topics.loans?.connection).toMatchObject({ brokers: ['far.invalid:1'], tls: { verify: 'full' } })
    expect(topics.books?.connection).toMatchObject({ brokers: ['kafka.invalid:9092'], clientId: 'own' })
    expect(topics.members?.connection).toBeUndefined()
  })

  const updates = JSON.parse(exampleWith()).processor.internalUpdates
  test.each<[string, Edits]>([
    ['internal_updates', { 'processor/internalUpdates': undefined, 'processor/internal_updates': updates }],
    ['internalUpdates at the top', { 'processor/internalUpdates': undefined, internalUpdates: updates }],
    [
      'keys beside "config"',
      { producer: { type: 'kafka', topic: 'library.member-loans', connectionName: 'brokers' } },
    ],
    [
      'the URL in the persistence',
      {
        'connections/state': undefined,
        'processor/persistence/config': { url: 'mongodb://mongo.invalid', database: 'library' },
      },
    ],
    ['no group for the internal updates', { [`${UPDATES}/consumer`]: undefined }],
    ['nulls and $schema', { $schema: 'x', controlPlane: null, [`${STATE}/appName`]: null }],
    [
      'what Millrace does anyway',
      { [`${BROKERS}/auto.offset.reset`]: 'earliest', 'producer/config/acks': 'all' },
    ],
  ])('the same with %s', async (_, edits) => {
    expect(await settingsOf(edits)).toEqual(await settingsOf())
  })

  test('a node may have the name of the id', async () => {
    const text = exampleWith().replaceAll('"members"', '"library_loans"')
    const { blueprint } = await loadMiaConfig(folderWith({ 'config.json': text }))
    expect(describeBlueprint(blueprint)[0]).toContain('writes the stream library_loans.aggregated')
    expect(blueprint.settings.log).toMatchObject({
      topics: {
        library_loans: { name: 'library.members' },
        'library_loans.aggregated': { name: 'library.member-loans' },
      },
    })
  })
})

describe('warnings', () => {
  test.each<[Edits, RegExp]>([
    [{ controlPlane: { grpcAddress: 'x' } }, /^<"controlPlane": \{> no-effect: .* starts unpaused/],
    [{ [`${STATE}/appName`]: 'farm' }, /"appName" has no effect: Millrace names/],
    [{ 'processor/mod': 'key-only' }, /^<"mod": .* Did you mean "mode"\?/],
    [{ [`${LOANS}/auto.offset.reset`]: 'latest' }, /^<"auto.offset.reset".* from their start/],
    [
      { [`${LOANS}/queued.min.messages`]: '5', [`${UPDATES}/consumer/queued.min.messages`]: '6' },
      /here and in 1 other place:/,
    ],
    [
      { [`${BROKERS}/sasl.password`]: { type: 'env', key: 'NOT_SET' } },
      /"sasl.password" has no effect: .* not ask for SASL/,
    ],
    [{ [`${BROKERS}/security.protocl`]: 'ssl' }, /Did you mean "security.protocol"\?/],
    [{ [`${BROKERS}/socket.nagle.disable`]: 'true' }, /"socket.nagle.disable" has no effect/],
    [{ [`${UPDATES}/consumer/client.id`]: 'own' }, /"client.id" has no effect: internal updates/],
    [
      { [`${LOANS}/commitIntervalMs`]: 1, 'consumers/config/books/commitIntervalMs': 2 },
      /^<"commitIntervalMs": 2>.*loans.commitIntervalMs takes its place/,
    ],
    [
      { 'processor/internal_updates': {} },
      /"internal_updates" has no effect: processor.internalUpdates takes/,
    ],
    [{ 'connections/spare': { type: 'mongodb', config: {} } }, /"spare" has no effect: no "connectionName"/],
    [{ 'consumers/config/fines': { topic: 'fines' } }, /"fines" has no effect: no node/],
    [{ 'processor/graph/nodes/0/label': 'x' }, /^<"label": "x"> no-effect: .* of processor.graph.nodes.0/],
    [{ [`${LOANS}/group.id`]: '{{GROUP}}' }, /^<"\{\{GROUP\}\}"> placeholder:/],
    [{ server: { ip: '0.0.0.0' } }, /^<"0.0.0.0"> no-credentials: .*"auth": "none"/],
  ])('%j loads, with one', async (edits, expected) => {
    expect((await loadExample(edits)).warnings).toHaveLength(1)
    expect((await problemsOf(edits))[0]).toMatch(expected)
  })

  test("name Farm Data's variables that have no effect", async () => {
    vi.stubEnv('LOG_LEVEL', 'WARN')
    vi.stubEnv('FARM_DATA_ALGORITHM', 'full')
    vi.stubEnv('OTEL_EXPORTER_OTLP_ENDPOINT', 'http://collector.invalid')
    const { warnings, logLevel } = await loadExample()
    expect(warnings.map(({ cause }) => cause.split(' ')[2])).toEqual([
      'FARM_DATA_ALGORITHM',
      'OTEL_EXPORTER_OTLP_ENDPOINT',
    ])
    expect(logLevel).toBe('warn')
  })
})

describe('errors', () => {
  const sasl = { url: 'kafka.invalid', 'security.protocol': 'sasl_plaintext' }
  const tls = { url: 'kafka.invalid', 'security.protocol': 'ssl' }
  test.each<[Edits, RegExp]>([
    [{ id: 'short' }, /^<"short"> bad-value: id: expected 8 to 16/],
    [{ producer: undefined }, /^<\{> missing-key: producer is missing/],
    [{ processor: [] }, /bad-value: processor: expected an object/],
    [
      { 'processor/internalUpdates': undefined },
      /^<"processor": \{> missing-key: processor.internalUpdates is missing/,
    ],
    [{ 'processor/mode': 'keyonly' }, /^<"keyonly"> .* Did you mean "key-only"\?/],
    [
      { 'connections/brokers/type': 'Kafka' },
      /^<"Kafka"> bad-value: connections.brokers.type: expected kafka/,
    ],
    [{ 'consumers/type': 'nats' }, /^<"nats"> bad-value: consumers.type: expected kafka/],
    [{ [LOANS]: undefined }, /no-consumer: the node "loans" has no consumer/],
    [
      { [`${LOANS}/topic`]: undefined },
      /^<"loans": \{> missing-key: consumers.config.loans.topic is missing/,
    ],
    [
      { [`${LOANS}/connectionName`]: 'broker' },
      /^<"broker"> unknown-connection: .* Did you mean "brokers"\?/,
    ],
    [{ [`${LOANS}/connectionName`]: 'state' }, /no connection "state" with "type": "kafka"/],
    [{ [`${LOANS}/commitIntervalMs`]: -1 }, /^<-1> .* expected a whole number of milliseconds/],
    [{ [`${UPDATES}/topic`]: 'library.loans' }, /shared-topic: .* also the topic of consumers.config.loans/],
    [
      { [BROKERS]: {} },
      /^<"config": \{\}> missing-key: connections.brokers.config.bootstrap.servers is missing/,
    ],
    [
      { [`${BROKERS}/bootstrap.servers`]: 'SSL://kafka.invalid' },
      /no scheme but that of "security.protocol"/,
    ],
    [
      { [BROKERS]: { ...sasl, 'sasl.mechanism': 'GSSAPI' } },
      /^<"GSSAPI"> .* expected plain or scram-sha-256/,
    ],
    [{ [BROKERS]: { ...sasl, 'sasl.mechanism': 'PLAIN', 'sasl.username': 'u' } }, /sasl.password is missing/],
    [{ [BROKERS]: { ...tls, 'ssl.ca.location': 'gone.pem' } }, /^<"gone.pem"> kafka-tls: .* \(ENOENT\)/],
    [{ [BROKERS]: { ...tls, 'ssl.keystore.location': 'a.p12' } }, /unsupported: .* PKCS#12/],
    [{ [`${STATE}/database`]: 'a/b' }, /^<"a\/b"> bad-value: connections.state.config.database:/],
    [{ server: { port: '3000' } }, /^<"3000"> bad-value: server.port: expected a number/],
    [{ server: { token: 'a', auth: 'none' } }, /^<"none"> bad-value: the server has both/],
    [{ 'processor/graph/edges/0/filter': { $equals: [] } }, /^<"\$equals": \[\]> unknown-operator:/],
    [
      { 'processor/graph/nodes/0/edges/out': 7 },
      /^<7> bad-value: processor.graph.nodes.0.edges.out: expected a list/,
    ],
  ])('%j is told once', async (edits, expected) => {
    await expect(loadExample(edits)).rejects.toMatchObject({ kind: 'project' })
    expect(await problemsOf(edits)).toEqual([expect.stringMatching(expected)])
  })

  test('all come at once, with the misspelt key that caused one', async () => {
    const problems = await problemsOf({
      id: 7,
      [`${LOANS}/topic`]: undefined,
      [`${LOANS}/topik`]: 'loans',
      'processor/graph/edges/1/filter': { $equals: [] },
    })
    expect(problems.map((problem) => /> ([\w-]+):/.exec(problem)?.[1])).toEqual([
      'bad-value',
      'missing-key',
      'no-effect',
      'unknown-operator',
    ])
  })
})

describe('the file', () => {
  const text = exampleWith()
  test.each<[string, string | Uint8Array]>([
    ['a byte order mark and CRLF', `\ufeff${text.replaceAll('\n', '\r\n')}`],
    ['UTF-16', Buffer.from(`\ufeff${text}`, 'utf16le')],
    [
      'tabs, comments and trailing commas',
      `/* a */${text.replaceAll('  ', '\t').replace(/\n\}$/, ', // b\n}')}`,
    ],
  ])('may be saved with %s', async (_, saved) => {
    expect(await settingsOf({}, { 'farm-data.json': saved })).toEqual(await settingsOf())
  })

  test('farm-data.json goes before config.json, which is named', async () => {
    const { file, warnings } = await loadExample({}, { 'config.json': 'not read' })
    expect(file).toMatch(/farm-data\.json$/)
    expect(warnings).toMatchObject([{ code: 'no-effect', place: expect.stringMatching(/config\.json$/) }])
  })
})
