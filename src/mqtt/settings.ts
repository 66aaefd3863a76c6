import { z } from 'zod'
import { byteSize, duration } from '../model/units.ts'
import { passwordHash } from './access/hash-format.ts'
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
    .describe(
      'The rights of clients that are not among the users. With users and without this, they are refused.',
    ),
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
}

export const mqttSettings = z.strictObject(mqttFields).describe('The MQTT broker.')

/** With defaults filled in, sizes in bytes and durations in milliseconds. */
export type MqttSettings = z.output<typeof mqttSettings>
export type RightsSettings = NonNullable<MqttSettings['anonymous']>
export type TlsSettings = NonNullable<MqttSettings['tls']>
