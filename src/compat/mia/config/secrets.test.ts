import { afterEach, expect, test, vi } from 'vitest'
import {
  BROKERS,
  type Edits,
  type Files,
  loadExample,
  problemsOf,
  STATE,
} from '../../farm-data/testing/config-files.ts'

const PASSWORD = 'p#ss=w;rd é'
const ENCODED = Buffer.from(PASSWORD).toString('base64')

afterEach(() => vi.unstubAllEnvs())

function withPassword(password: unknown): Edits {
  const login = { 'sasl.mechanism': 'PLAIN', 'sasl.username': 'reader', 'sasl.password': password }
  return { [BROKERS]: { url: 'kafka.invalid', 'security.protocol': 'sasl_plaintext', ...login } }
}

const file = { type: 'file', path: 's' }
const keyed = { ...file, key: 'pass' }

test.each<[string, unknown, Files]>([
  ['plain text', PASSWORD, {}],
  ['a variable', { type: 'env', key: 'PLAIN' }, { '.env': 'PLAIN=other' }],
  ['a variable in base64', { type: 'env', key: 'ENCODED', encoding: 'base64' }, {}],
  ['.env', { type: 'env', key: 'SAVED' }, { '.env': `SAVED="${PASSWORD}"` }],
  ['a file', file, { s: `${PASSWORD}\n` }],
  ['a file from PowerShell', file, { s: Buffer.from(`\ufeff${PASSWORD}\r\n`, 'utf16le') }],
  ['a file in wrapped base64', { ...file, encoding: 'base64' }, { s: ENCODED.replace(/.{8}/g, '$&\n') }],
  ['an INI entry', keyed, { s: `; pass=old\r\npassword=no\r\npass = ${PASSWORD}\r\n[other]\r\npass=no` }],
  ['a quoted INI entry in a section', keyed, { s: `[kafka]\npass="${PASSWORD}"` }],
  ['a JSON entry in base64', { ...keyed, encoding: 'base64' }, { s: JSON.stringify({ pass: ENCODED }) }],
])('a secret may be %s', async (_, secret, files) => {
  vi.stubEnv('PLAIN', PASSWORD)
  vi.stubEnv('ENCODED', ENCODED)
  const { blueprint } = await loadExample(withPassword(secret), files)
  expect(blueprint.settings.log).toMatchObject({ sasl: { password: PASSWORD } })
})

test.each<[unknown, Files, RegExp]>([
  [{ type: 'env', key: 'NOT_SET' }, {}, /^<\{> unset-variable: the variable NOT_SET is not set/],
  [{ type: 'vault', key: 'a' }, {}, /^<"vault"> bad-value: .*type: expected env or file/],
  [{ type: 'env' }, {}, /missing-key: connections.brokers.config.sasl.password.key is missing/],
  [{ ...file, encoding: 'hex' }, { s: 'hunter2' }, /^<"hex"> bad-value: .* expected base64/],
  [file, {}, /no-secret-file: there is no file s\./],
  [file, { 's/inner': 'hunter2' }, /unreadable-file: in s, the file cannot be read/],
  [file, { s: '\n' }, /sasl.password: expected it not to be empty/],
  [{ ...file, encoding: 'base64' }, { s: 'hunter2!' }, /bad-secret: the secret is not text in base64/],
  [keyed, { s: 'other=hunter2' }, /bad-secret: s has no value for "pass"/],
  [keyed, { s: '[a]\npass=hunter2\n[b]\npass=x' }, /bad-secret: s has several values for "pass"/],
  [keyed, { s: '{"pass": hunter2}' }, /bad-json: in s:1:10, expected a value/],
])('%j with %j is refused, and not shown', async (secret, files, expected) => {
  const problems = await problemsOf(withPassword(secret), files)
  expect(problems).toEqual([expect.stringMatching(expected)])
  expect(problems[0]).not.toContain('hunter2')
})

test('a secret in the wrong place is not shown', async () => {
  vi.stubEnv('MISPLACED', 'postgres://user:hunter2@db.invalid')
  const secret = { type: 'env', key: 'MISPLACED' }
  const keys = ['bootstrap.servers', 'security.protocol', 'compression.type', 'session.timeout.ms']
  const edits = Object.fromEntries(keys.map((key) => [`${BROKERS}/${key}`, secret]))
  const problems = await problemsOf({ ...edits, [`${STATE}/url`]: secret })
  expect(problems).toHaveLength(5)
  expect(problems.join()).not.toContain('hunter2')
})
