import { z } from 'zod'
import { duration } from '../../model/units.ts'
import type { Succession } from './successor/settings.ts'

export const COMPRESSIONS = ['none', 'gzip', 'snappy', 'lz4', 'zstd'] as const
export const MECHANISMS = ['plain', 'scram-sha-256', 'scram-sha-512'] as const

const pem = (what: string): z.ZodOptional<z.ZodString> =>
  z.string().min(1).optional().describe(`${what}: PEM text, or the path of a file.`)

const tls = z
  .union([
    z.boolean(),
    z.strictObject({
      ca: pem("The authority that signed the brokers' certificates"),
      cert: pem("This client's certificate"),
      key: pem("This client's private key"),
      passphrase: z.string().optional().describe('Opens the key.'),
      verify: z
        .enum(['full', 'certificate', 'none'])
        .default('full')
        .describe("certificate: do not check the broker's name. none: check nothing."),
    }),
  ])
  .describe('Encrypts the connections. true trusts the authorities that Node trusts.')

const sasl = z
  .strictObject({
    mechanism: z.enum(MECHANISMS).default('plain').describe('How the brokers check the password.'),
    username: z.string().min(1).describe('The user to log in as.'),
    password: z.string().min(1).describe('Take it from the environment.'),
  })
  .describe('How to log in.')

const connection = z.strictObject({
  brokers: z
    .array(z.string().regex(/^(\[[\da-f:.]+\]|[\w.-]+)(:\d{1,5})?$/i, { error: 'expected host:port' }))
    .min(1)
    .describe('Some of the brokers, as host:port.'),
  tls: tls.default(false),
  sasl: sasl.optional(),
  clientId: z.string().min(1).default('millrace').describe("The name that the brokers' logs and quotas see."),
})

const topic = z.strictObject({
  name: z
    .string()
    .regex(/^[\w.-]{1,249}$/, { error: 'expected up to 249 letters, digits, "_", "." and "-"' })
    .optional()
    .describe('The whole name of the topic.'),
  group: z.string().min(1).optional().describe('The consumer group under which it is read.'),
  compression: z.enum(COMPRESSIONS).optional().describe("For this topic, in place of the log's."),
  connection: connection.optional().describe('Other brokers or credentials, for this topic alone.'),
})

export const kafkaSettings = connection.extend({
  type: z.literal('kafka').describe('kafka: a topic for each stream.'),
  topicPrefix: z
    .string()
    .regex(/^[\w.-]{0,100}$/, { error: 'expected up to 100 letters, digits, "_", "." and "-"' })
    .default('')
    .describe('Begins the names of topics, consumer groups and transactional ids.'),
  createTopics: z.boolean().default(true).describe('false: a missing topic is an error.'),
  partitions: z.int().min(1).max(1000).default(4).describe('Of each new topic, and so the most workers.'),
  replicas: z.int().min(1).optional().describe("Of each new topic. The default is the brokers' own."),
  compression: z.enum(COMPRESSIONS).default('lz4').describe('Of what Millrace writes. It reads all five.'),
  sessionTimeout: duration.prefault('10s').describe('How long a silent worker keeps its partitions.'),
  commitInterval: duration.prefault('500ms').describe('How often consumer groups are told the offsets.'),
  topics: z.record(z.string(), topic).default({}).describe('By stream, where a topic differs from the rest.'),
})

export type KafkaSettings = z.output<typeof kafkaSettings> & { readonly succession?: Succession }
export type ConnectionSettings = z.output<typeof connection>
export type Compression = (typeof COMPRESSIONS)[number]

export function topicName({ topics, topicPrefix }: KafkaSettings, stream: string): string {
  return (Object.hasOwn(topics, stream) ? topics[stream]?.name : undefined) ?? topicPrefix + stream
}
