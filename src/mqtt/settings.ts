import { z } from 'zod'
import { isLoopback } from '../connections/loopback.ts'
import type { Report } from '../model/problem.ts'
import { byteSize, duration } from '../model/units.ts'
import { passwordHash } from './access/hash-format.ts'
import { endpointsOf } from './listen/endpoints.ts'
import { isTopicFilter } from './topic.ts'

/** The most that a fixed header can announce. */
const PACKET_BYTES_MAX = 256 * 2 ** 20
const TWO_BYTES_MAX = 65_535

const port = z.int().min(0).max(65_535)
const file = z.string().min(1)

const filters = z.array(
  z
    .string()
    .refine(isTopicFilter, { error: 'expected a topic filter, such as plant/+/temp or plant/#' })
    .refine((filter) => !/\{(?!(?:user|client)\})\w+\}/.test(filter), {
      error: 'expected no placeholder other than {user} and {client}',
    })
    .refine((filter) => !filter.startsWith('$share/'), {
      error: 'expected a filter without $share/<group>/, as a right holds for every group',
    }),
)

const rightsFields = {
  publish: filters.optional().describe('The topics it may publish to. With neither this nor subscribe: all.'),
  subscribe: filters
    .optional()
    .describe('The topics it may subscribe to. With neither this nor publish: all.'),
  deny: z
    .strictObject({
      publish: filters.default([]).describe('Topics that it may not publish to.'),
      subscribe: filters.default([]).describe('Topics that it may not subscribe to, and is never sent.'),
    })
    .prefault({})
    .describe('Exceptions to its rights.'),
}

const user = z.strictObject({
  password: passwordHash.describe(
    "What `millrace hash-password` prints, or a hash from Mosquitto's password file.",
  ),
  ...rightsFields,
})

const tls = z.strictObject({
  port: port.or(z.literal(false)).default(8883).describe('The port for MQTT over TLS. false: none.'),
  cert: file.describe("The PEM file with the broker's certificate, followed by any intermediate ones."),
  key: file.describe("The PEM file with the certificate's private key."),
  passphrase: z.string().optional().describe('Unlocks the key. Take it from the environment.'),
  clientCa: file.optional().describe('A PEM file of authorities. Clients must show a certificate from one.'),
})

const origin = z
  .string()
  .refine((text) => text === '*' || (URL.canParse(text) && new URL(text).origin === text), {
    error: 'expected an origin without a path, such as https://example.com or http://localhost:5173, or "*"',
  })

const websocket = z.strictObject({
  port: port.or(z.literal(false)).default(9001).describe('The port for MQTT over WebSocket. false: none.'),
  securePort: port.optional().describe('The port for WebSocket over TLS, with the certificate under tls.'),
  origins: z.array(origin).default([]).describe('The origins of the web pages that may connect. "*": any.'),
})

function durationWithin(secondsMin: number, secondsMax: number): z.ZodType<number, string> {
  return duration.refine((ms) => ms % 1000 === 0 && ms >= secondsMin * 1000 && ms <= secondsMax * 1000, {
    error: `expected whole seconds, from ${secondsMin}s to ${secondsMax}s`,
  })
}

export const mqttFields = {
  host: z.string().min(1).default('127.0.0.1').describe('The address that the broker listens on.'),
  port: port
    .or(z.literal(false))
    .default(1883)
    .describe('The port for plain MQTT. 0 picks one. false: none.'),
  tls: tls.optional().describe('MQTT over TLS.'),
  websocket: websocket.optional().describe('MQTT over WebSocket.'),
  auth: z.enum(['none']).optional().describe('none: listen off loopback without users.'),
  users: z.record(z.string().min(1), user).optional().describe('Who may connect, by user name.'),
  anonymous: z
    .strictObject(rightsFields)
    .optional()
    .describe('The rights of clients that give no user name. With users and without this, they are refused.'),
  packetSizeMax: byteSize
    .refine((bytes) => bytes >= 128 && bytes <= PACKET_BYTES_MAX, {
      error: 'expected a size from 128B to 256MiB',
    })
    .prefault('1MiB')
    .describe('The largest packet that a client may send.'),
  connectionsMax: z.int().min(1).default(50_000).describe('The most connections, over all listeners.'),
  connectTimeout: durationWithin(1, 600)
    .prefault('10s')
    .describe('How long a new connection may take over its handshakes and its CONNECT.'),
  keepAliveMax: durationWithin(1, TWO_BYTES_MAX)
    .optional()
    .describe('The longest keep-alive. An MQTT 5 client that asks for more, or for none, is given this.'),
  receiveMax: z
    .int()
    .min(1)
    .max(TWO_BYTES_MAX)
    .default(1024)
    .describe('The most QoS 1 and 2 messages that a client may send ahead of their acknowledgements.'),
  topicAliasesMax: z
    .int()
    .min(0)
    .max(TWO_BYTES_MAX)
    .default(64)
    .describe('The most topic aliases of one connection, in each direction.'),
  subscriptionsMax: z.int().min(1).default(1000).describe('The most subscriptions of one session.'),
  sessionExpiryMax: durationWithin(0, 2 ** 32 - 2)
    .optional()
    .describe('The longest that a session is kept while its client is away. Without it, as long as it asks.'),
  sessionsMax: z.int().min(0).default(100_000).describe('The most sessions that outlast their connection.'),
  sessionMemoryMax: byteSize
    .prefault('512MiB')
    .describe('About the most memory that the subscriptions and wills of all sessions take.'),
}

export const mqttSettings = z.strictObject(mqttFields).describe('The MQTT broker.')

/** With defaults filled in, sizes in bytes and durations in milliseconds. */
export type MqttSettings = z.output<typeof mqttSettings>
export type RightsSettings = NonNullable<MqttSettings['anonymous']>
export type TlsSettings = NonNullable<MqttSettings['tls']>

/** Reports settings that do not go together. Paths begin inside the section. */
export function checkMqtt(settings: MqttSettings, report: Report): void {
  checkEndpoints(settings, report)
  checkCredentials(settings, report)
  checkAnonymous(settings, report)
}

function checkEndpoints(settings: MqttSettings, report: Report): void {
  const endpoints = endpointsOf(settings)
  if (endpoints.length === 0) {
    const fix = 'Give a port here, under tls or under websocket.'
    report({ path: ['port'], code: 'no-listener', cause: 'the broker listens on no port.', fix })
  }
  for (const endpoint of endpoints) {
    const { transport, port, path } = endpoint
    const first = endpoints.find((other) => other.port === port)
    if (port !== 0 && first && first !== endpoint) {
      const cause = `port ${port} is also that of mqtt.${first.path.join('.')}.`
      report({ path, code: 'port-twice', cause, fix: 'Give each listener a port of its own.' })
    }
    if (transport === 'wss' && !settings.tls) {
      const fix = 'Add mqtt.tls, with cert and key.'
      report({ path, code: 'no-certificate', cause: 'WebSocket over TLS needs a certificate.', fix })
    }
  }
}

function checkCredentials(settings: MqttSettings, report: Report): void {
  const { host, auth, users, anonymous, tls } = settings
  const plain = endpointsOf(settings).filter(({ transport }) => transport === 'mqtt' || transport === 'ws')
  const wantsCertificates = tls?.clientCa !== undefined
  if (!isLoopback(host) && !users && !auth && !wantsCertificates) {
    const cause = 'the host to listen on is not a loopback address, and the broker has no users.'
    const fix = 'Add mqtt.users. To let in all who reach it, set mqtt.auth: none.'
    report({ path: ['host'], code: 'no-credentials', cause, fix })
  }
  for (const { path, port } of wantsCertificates && !isLoopback(host) ? plain : []) {
    report({
      path,
      code: 'plain-port',
      cause: `port ${port} has no TLS, so its clients show no certificate.`,
      fix: `Set mqtt.${path.join('.')}: false.`,
      warning: Boolean(users ?? auth),
    })
  }
  if (users && auth) {
    const fix = 'Remove auth. To let in clients without a user name too, set mqtt.anonymous.'
    report({
      path: ['auth'],
      code: 'users-and-no-auth',
      cause: 'there are users, and also `auth: none`.',
      fix,
    })
  }
  if (users && Object.keys(users).length === 0 && !anonymous) {
    const cause = 'there are no users, so no client can connect.'
    report({
      path: ['users'],
      code: 'no-users',
      cause,
      fix: 'Add a user, or remove mqtt.users.',
      warning: true,
    })
  }
}

function checkAnonymous({ anonymous }: MqttSettings, report: Report): void {
  for (const [path, rights] of [
    [['anonymous'], anonymous],
    [['anonymous', 'deny'], anonymous?.deny],
  ] as const) {
    for (const action of ['publish', 'subscribe'] as const) {
      const index = rights?.[action]?.findIndex((filter) => filter.includes('{user}')) ?? -1
      if (index === -1) continue
      const cause = 'an anonymous client has no user name to put for {user}.'
      report({
        path: [...path, action, index],
        code: 'no-user-name',
        cause,
        fix: 'Use {client}, or give the right to a user.',
      })
    }
  }
}
