import { expect, test } from 'vitest'
import { checkMqtt, mqttSettings } from './settings.ts'

const users = { ada: { password: `scrypt.15.8.1.${'A'.repeat(22)}.${'A'.repeat(43)}` } }
const tls = { cert: 'cert.pem', key: 'key.pem' }
const mutual = { ...tls, clientCa: 'ca.pem' }
const host = '192.0.2.1'

test.each<[object, string[]]>([
  [{}, []],
  [{ port: 0, tls: { ...tls, port: 0 } }, []],
  [{ port: false }, ['no-listener at port']],
  [{ websocket: { port: 1883 } }, ['port-twice at websocket.port']],
  [{ websocket: { securePort: 8084 } }, ['no-certificate at websocket.securePort']],
  [{ host }, ['no-credentials at host']],
  [{ host, tls, port: false }, ['no-credentials at host']],
  [{ host, anonymous: {} }, ['no-credentials at host']],
  [{ host, users }, []],
  [{ host, auth: 'none' }, []],
  [{ host, tls: mutual, port: false }, []],
  [{ host, tls: mutual, websocket: {} }, ['plain-port at port', 'plain-port at websocket.port']],
  [{ host, tls: mutual, users }, ['warning plain-port at port']],
  [{ users, auth: 'none' }, ['users-and-no-auth at auth']],
  [{ users: {} }, ['warning no-users at users']],
  [{ anonymous: { deny: { publish: ['a', '{user}'] } } }, ['no-user-name at anonymous.deny.publish.1']],
])('check %# finds what does not go together', (settings, expected) => {
  const found: string[] = []
  checkMqtt(mqttSettings.parse(settings), ({ warning, code, path }) =>
    found.push(`${warning ? 'warning ' : ''}${code} at ${path.join('.')}`),
  )
  expect(found).toEqual(expected)
})

test.each<[object, string]>([
  [{ anonymous: { publish: ['a#'] } }, 'a topic filter'],
  [{ anonymous: { publish: ['a/{name}'] } }, 'no placeholder other than'],
  [{ anonymous: { subscribe: ['$share/g/a'] } }, 'without $share'],
  [{ websocket: { origins: ['https://example.com/'] } }, 'without a path'],
  [{ packetSizeMax: '1GiB' }, '256MiB'],
  [{ keepAliveMax: '1500ms' }, 'whole seconds'],
])('refuses %j', (settings, words) => {
  expect(mqttSettings.safeParse(settings).error?.message).toContain(words)
})

test('a plain password is refused, and not repeated', () => {
  const { error } = mqttSettings.safeParse({ users: { ada: { password: 'opensesame' } } })
  expect(error?.message).toContain('millrace hash-password')
  expect(error?.message).not.toContain('opensesame')
})
