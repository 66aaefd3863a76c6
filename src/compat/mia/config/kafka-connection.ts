// Turns librdkafka's keys for brokers, TLS and SASL into the settings of a connection.

import { readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { type ZodType, z } from 'zod'
import { type ConnectionSettings, kafkaSettings, MECHANISMS } from '../../../storage/kafka/settings.ts'
import type { Section } from './section.ts'

type Tls = ConnectionSettings['tls']

const PROTOCOLS = ['plaintext', 'ssl', 'sasl_plaintext', 'sasl_ssl'] as const
const PEM_MARK = '-----BEGIN'

const someText = z.string().min(1)
const pemText = z.string().includes(PEM_MARK, { error: `expected PEM text, which begins with ${PEM_MARK}` })

/** librdkafka reads a choice in any letter case. */
export function choice<const Name extends string>(names: readonly Name[]): ZodType<Name> {
  const error = `expected ${names.join(' or ')}`
  return z
    .string({ error })
    .trim()
    .toLowerCase()
    .refine((text) => names.some((name) => name === text), { error })
    .transform((text) => text as Name)
}

/** The result may be used only if no error was reported. */
export function kafkaConnection(keys: Section): Omit<ConnectionSettings, 'clientId'> {
  const protocol = keys.secret(['security.protocol'], choice(PROTOCOLS).default('plaintext'))
  const brokers = keys.secret(['bootstrap.servers', 'metadata.broker.list', 'url'], brokerList(protocol))
  const [encrypts, logsIn] = [protocol?.endsWith('ssl'), protocol?.startsWith('sasl')]
  if (!encrypts) keys.dismiss((name) => /\bssl\./.test(name), '"security.protocol" does not ask for TLS')
  if (!logsIn) keys.dismiss((name) => /\bsasl\./.test(name), '"security.protocol" does not ask for SASL')
  return {
    brokers: brokers ?? [],
    tls: encrypts ? tlsOf(keys) : false,
    sasl: logsIn ? saslOf(keys) : undefined,
  }
}

/** A broker may be written with the protocol in front. Any other scheme is left on, and so refused. */
function brokerList(protocol = '\\w+'): ZodType<string[]> {
  const scheme = new RegExp(`^${protocol}://`, 'i')
  const error =
    'expected host:port, with commas between several, and no scheme but that of "security.protocol"'
  return z
    .string({ error })
    .transform((text) =>
      text
        .split(/[\s,]+/)
        .filter(Boolean)
        .map((broker) => broker.replace(scheme, '')),
    )
    .refine((list) => kafkaSettings.shape.brokers.safeParse(list).success, { error })
}

function saslOf(keys: Section): ConnectionSettings['sasl'] {
  const mechanism = keys.secret(['sasl.mechanism', 'sasl.mechanisms'], choice(MECHANISMS))
  if (mechanism === undefined) return undefined
  const username = keys.secret(['sasl.username'], someText) ?? ''
  return { mechanism, username, password: keys.secret(['sasl.password'], someText) ?? '' }
}

function tlsOf(keys: Section): Tls {
  const keystore = keys.use('ssl.keystore.location')
  if (keystore) {
    keys.reading.report({
      path: keystore.path,
      code: 'unsupported',
      cause: 'Millrace cannot read a PKCS#12 keystore.',
      fix: 'Convert it with `openssl pkcs12`, and set "ssl.certificate.location" and "ssl.key.location".',
    })
  }
  const checks = keys.secret(
    ['enable.ssl.certificate.verification'],
    choice(['true', 'false', '1', '0']).optional(),
  )
  const names = keys.secret(['ssl.endpoint.identification.algorithm'], choice(['https', 'none']).optional())
  return {
    ca: pemOf(keys, 'ssl.ca'),
    cert: pemOf(keys, 'ssl.certificate'),
    key: pemOf(keys, 'ssl.key'),
    passphrase: keys.secret(['ssl.key.password'], z.string().optional()),
    verify: checks === 'false' || checks === '0' ? 'none' : names === 'none' ? 'certificate' : 'full',
  }
}

/** Files are read now, so that `check` can point at the key whose file is missing. */
function pemOf(keys: Section, stem: string): string | undefined {
  const entry = keys.use(`${stem}.pem`, `${stem}.location`)
  if (!entry) return undefined
  if (entry.name.endsWith('.pem')) return keys.secret([entry.name], pemText)
  const location = keys.reading.textOf(entry)
  if (location === undefined || (stem === 'ssl.ca' && location === 'probe')) return undefined
  let fault = 'holds no PEM text'
  try {
    const text = readPem(keys.reading.secrets.locate(location))
    if (text.includes(PEM_MARK)) return text
  } catch (error) {
    fault = `cannot be read (${(error as NodeJS.ErrnoException).code})`
  }
  keys.reading.report({
    path: entry.path,
    code: 'kafka-tls',
    cause: `the file that "${entry.name}" names ${fault}.`,
    fix: `Give the path of a PEM file, or put its text in "${stem}.pem".`,
  })
  return undefined
}

/** Authorities may come as a folder of files. */
function readPem(path: string): string {
  if (!statSync(path).isDirectory()) return readFileSync(path, 'utf8')
  return readdirSync(path)
    .filter((name) => /\.(pem|crt|\d)$/.test(name))
    .map((name) => readFileSync(join(path, name), 'utf8'))
    .join('\n')
}
