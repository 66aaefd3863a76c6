import { once } from 'node:events'
import { type AddressInfo, createServer } from 'node:net'
import { expect, test } from 'vitest'
import { systemClock } from '../../model/clock.ts'
import { messageOf } from '../../model/problem.ts'
import { follow } from '../testing/follower.ts'
import { message } from '../testing/messages.ts'
import { services } from '../testing/services.ts'
import { openKafkaLog } from './kafka-log.ts'
import { MECHANISMS } from './settings.ts'
import { newRig } from './testing/rig.ts'
import { testKafkaSettings } from './testing/settings.ts'

type Overrides = Parameters<typeof testKafkaSettings>[0]

const env = services()
const tls = { ca: env.KAFKA_CA_FILE }
const secure = { brokers: [`${env.KAFKA_TLS_BROKERS}`], tls }
const guarded = { brokers: [`${env.KAFKA_SASL_BROKERS}`], tls }
const user = { username: `${env.KAFKA_USERNAME}`, password: `${env.KAFKA_PASSWORD}` }

async function failureOf(overrides: Overrides): Promise<string> {
  const options = { clock: systemClock, retentionOf: () => undefined, messageBytesMax: 0 }
  const log = await openKafkaLog(testKafkaSettings({ createTopics: false, ...overrides }), options)
  return log
    .prepare(['a'])
    .then(() => 'none', messageOf)
    .finally(() => log.close())
}

test.each<[string, Overrides]>([
  ['TLS', secure],
  ...MECHANISMS.map((mechanism): [string, Overrides] => [
    mechanism,
    { ...guarded, sasl: { mechanism, ...user } },
  ]),
])('writes and reads with %s', async (_, overrides) => {
  const rig = await newRig({ partitions: 1, ...overrides })
  await rig.append([message('a', 1)])
  await (await rig.openPublisher('view', 0)).publish([message('a', 2)])
  expect(await (await follow(rig.log, ['a'])).take(2)).toEqual([message('a', 1), message('a', 2)])
})

test.concurrent.for<[string, Overrides, RegExp]>([
  ...MECHANISMS.map((mechanism): [string, Overrides, RegExp] => [
    `a wrong password with ${mechanism}`,
    { ...guarded, sasl: { ...user, mechanism, password: 'wrong-secret' } },
    /^log\.sasl kafka-login: .* refused the login/,
  ]),
  ['an unknown authority', { ...secure, tls: true }, /^log\.tls\.ca kafka-tls: .* is not trusted/],
  [
    'no TLS where it is needed',
    { ...secure, tls: false },
    /^log\.brokers kafka-unreachable: .*"tls" and "sasl"/s,
  ],
  ['TLS where there is none', { tls }, /^log\.brokers kafka-unreachable: .*TLS.*"tls" and "sasl"/s],
  ['no login where it is needed', guarded, /^log\.brokers kafka-unreachable: .*"tls" and "sasl"/s],
  ['a login where there is none', { ...secure, sasl: user }, /^log\.sasl\.mechanism kafka-login/],
  [
    'a fault in the connection of one topic',
    { topics: { a: { connection: { ...secure, tls: true } } } },
    /^log\.topics\.a\.connection\.tls\.ca /,
  ],
])('explains %s', async ([, overrides, expected], { expect }) => {
  const failure = await failureOf(overrides)
  expect(failure).toMatch(expected)
  expect(failure).not.toContain('secret')
})

test.concurrent('names a broker that is down', async ({ expect }) => {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const address = `127.0.0.1:${(server.address() as AddressInfo).port}`
  await once(server.close(), 'close')
  expect(await failureOf({ brokers: [address] })).toMatch(new RegExp(`broker ${address} .*ECONNREFUSED`))
})
