import type { Problem } from '../../../model/problem.ts'

/** For the settings that errors of a Kafka connection name: the librdkafka key, and the fix in its terms. */
const KEYS: Readonly<Record<string, readonly [key: string, fix: string]>> = {
  brokers: [
    'bootstrap.servers',
    'Check that the broker is running at this address, and that "security.protocol" suits its listener.',
  ],
  sasl: ['sasl.password', 'Check "sasl.username", "sasl.password" and "sasl.mechanism".'],
  'sasl.mechanism': [
    'sasl.mechanism',
    'Choose a mechanism that this listener has, or a "security.protocol" without SASL.',
  ],
  tls: [
    'security.protocol',
    'Check that this listener speaks TLS, and whether it wants "ssl.certificate.location" and "ssl.key.location".',
  ],
  'tls.ca': ['ssl.ca.location', 'Set "ssl.ca.location" to the authority that signed it.'],
  'tls.verify': [
    'ssl.endpoint.identification.algorithm',
    'Reach the broker by a name in its certificate, or set this key to "none".',
  ],
}

/** Words a problem with a connection for somebody who has one of Mia's files and no millrace.yaml. */
export function inLibrdkafkaTerms(problem: Problem, file: string): Problem {
  const [, stream, setting = ''] =
    /^log\.(?:topics\.(.+)\.connection\.)?(.+)$/.exec(problem.place ?? '') ?? []
  if (!Object.hasOwn(KEYS, setting)) return problem
  const [key, fix] = KEYS[setting] as readonly [string, string]
  return { ...problem, place: `${file} "${key}"${stream ? ` for ${stream}` : ''}`, fix }
}
