import { createPrivateKey } from 'node:crypto'
import { once } from 'node:events'
import { describe, expect, test } from 'vitest'
import { WebSocket } from 'ws'
import { makeIdentity } from '../testing/certificates.ts'
import { RawClient } from '../testing/raw-client.ts'
import { AUTHORITY, BROKER, Site, TLS } from './testing/site.ts'

const OFTEN = { interval: 2 }

function portOf(url: string): number {
  return Number(new URL(url).port)
}

test('the limit on connections holds over all listeners, and is logged once', async () => {
  const site = await Site.start({ connectionsMax: 2 })
  await site.connect('wss')
  const { client, echo } = await site.connect('mqtt')
  for (const transport of ['mqtt', 'ws'] as const) await expect(site.connect(transport)).rejects.toThrow()
  expect(site.log).toEqual([expect.stringContaining('mqtt.connectionsMax is reached')])
  client.destroy()
  await expect.poll(() => echo.events, OFTEN).toContain('closed')
  await site.connect('mqtts')
})

test('a port in use is named, and the others are freed', async () => {
  const [first, second] = [await Site.start(), await Site.start()]
  const [taken, port] = [portOf(first.url('ws')), portOf(second.url('mqtt'))]
  await second.listeners.close()
  await expect(Site.start({ port, websocket: { port: taken } })).rejects.toThrow(
    `mqtt.websocket.port port-in-use: port ${taken} is already in use.`,
  )
  expect((await Site.start({ port })).url('mqtt')).toBe(`mqtt://127.0.0.1:${port}`)
})

test('settings that fail the check bind nothing', async () => {
  await expect(Site.start({ tls: undefined })).rejects.toThrow('mqtt.websocket.securePort no-certificate')
})

describe('TLS', () => {
  const stranger = makeIdentity('stranger', makeIdentity('another authority'))
  const locked = createPrivateKey(BROKER.key)
    .export({ type: 'pkcs8', format: 'pem', cipher: 'aes-128-cbc', passphrase: 'opensesame' })
    .toString()
  const files = { 'other.pem': stranger.key, 'locked.pem': locked, 'text.pem': 'hello' }

  test.each<[object, RegExp]>([
    [{ cert: 'none.pem' }, /^mqtt.tls.cert .*none.pem cannot be read \(ENOENT\)/],
    [{ cert: 'key.pem' }, /^mqtt.tls.cert .*cannot be used.*\n.*BEGIN CERTIFICATE/],
    [{ key: 'cert.pem' }, /^mqtt.tls.key .*cannot be used/],
    [{ key: 'other.pem' }, /^mqtt.tls.key .*not the key of the first certificate/],
    [{ key: 'locked.pem' }, /^mqtt.tls.key .*\n.*mqtt.tls.passphrase/],
    [{ key: 'locked.pem', passphrase: 'wrong' }, /^mqtt.tls.key .*\n.*mqtt.tls.passphrase/],
    [{ clientCa: 'text.pem' }, /^mqtt.tls.clientCa .*cannot be used/],
  ])('%j is explained', async (changes, message) => {
    await expect(Site.start({ tls: { ...TLS, ...changes } }, files)).rejects.toThrow(message)
  })

  test('a key in place of its path is not printed', async () => {
    await expect(Site.start({ tls: { ...TLS, key: BROKER.key } })).rejects.toThrow(
      /^mqtt.tls.key bad-tls-file: it holds the text of a file, not its path.\n[^\n]*$/,
    )
  })

  test('a passphrase unlocks the key', async () => {
    const site = await Site.start({ tls: { ...TLS, key: 'locked.pem', passphrase: 'opensesame' } }, files)
    expect((await site.connect('mqtts')).echo.events).toEqual(['connect'])
    expect(site.log).toEqual([])
  })

  test('an expired certificate is warned of', async () => {
    const { cert, key } = makeIdentity('old', AUTHORITY, 2021)
    const site = await Site.start({}, { 'cert.pem': cert, 'key.pem': key })
    expect(site.log).toEqual([expect.stringMatching(/has expired.*Dec 31 00:00:00 2021/)])
  })

  test.each(['mqtts', 'wss'] as const)('%s admits only the certificates of clientCa', async (transport) => {
    const site = await Site.start({ tls: { ...TLS, clientCa: 'ca.pem' } })
    for (const [identity, cause] of [
      [{}, 'CERTIFICATE'],
      [stranger, 'UNABLE_TO_VERIFY_LEAF_SIGNATURE'],
      [makeIdentity('old', AUTHORITY, 2021), 'CERT_HAS_EXPIRED'],
    ] as const) {
      await expect(site.connect(transport, identity)).rejects.toThrow()
      await expect.poll(() => site.log.at(-1), OFTEN).toContain(cause)
      site.clock.advance(10_000)
    }
    await site.connect(transport, makeIdentity('device', AUTHORITY))
    expect(site.echoes).toHaveLength(1)
  })

  test('plain MQTT on the port is closed, and logged', async () => {
    const site = await Site.start()
    await expect((await RawClient.open(site.bareUrl('mqtts'))).connect()).rejects.toThrow()
    await expect.poll(() => site.log, OFTEN).toEqual([expect.stringContaining('TLS handshake')])
  })
})

describe('WebSocket', () => {
  const PAGE = 'https://app.example.com'

  test.each<[origin: string, host: string, origins: string[], isWelcome: boolean]>([
    [PAGE, '127.0.0.1:9001', [], false],
    [PAGE, '127.0.0.1:9001', [PAGE], true],
    [PAGE, '127.0.0.1:9001', ['*'], true],
    [`${PAGE}:444`, '127.0.0.1:9001', [PAGE], false],
    ['null', '127.0.0.1:9001', [PAGE], false],
    ['http://127.0.0.1:5173', '127.0.0.1:9001', [], false],
    ['http://127.0.0.1:9001', '127.0.0.1:9001', [], true],
    ['https://localhost:9001', 'localhost:9001', [], true],
    ['http://rebound.example:9001', 'rebound.example:9001', [], false],
  ])('the origin %s at the host %s, with the origins %j: %s', async (origin, host, origins, isWelcome) => {
    const site = await Site.start({ tls: undefined, websocket: { port: 0, origins } })
    const outcome = await site.connect('ws', { origin, headers: { host } }).then(() => 'in', String)
    expect(outcome).toBe(isWelcome ? 'in' : 'Error: Unexpected server response: 403')
    expect(site.log).toEqual(isWelcome ? [] : [expect.stringContaining(origin)])
  })

  test('over TLS, the name of the broker is a good origin', async () => {
    const site = await Site.start()
    const options = {
      origin: 'https://broker.example',
      headers: { host: 'broker.example' },
      servername: 'localhost',
    }
    expect((await site.connect('wss', options)).echo.events).toEqual(['connect'])
    await expect(site.connect('wss', { origin: PAGE })).rejects.toThrow('403')
  })

  test('a request for a page, or without the subprotocol, is turned away', async () => {
    const site = await Site.start()
    const response = await fetch(site.url('ws').replace('ws', 'http'))
    expect([response.status, await response.text()]).toEqual([426, 'This port speaks MQTT over WebSocket.\n'])
    await expect(once(new WebSocket(site.url('ws'), 'chat'), 'open')).rejects.toThrow('400')
  })

  test('a text frame is refused', async () => {
    const site = await Site.start()
    const webSocket = new WebSocket(`${site.url('ws')}/any/path`, ['chat', 'mqtt'])
    await once(webSocket, 'open')
    webSocket.send('hello')
    await expect.poll(() => site.echoes[0]?.events, OFTEN).toEqual(['refused 0x81', 'closed'])
  })

  test('a frame far beyond the limit is refused as too large', async () => {
    const site = await Site.start({ packetSizeMax: '1KiB' })
    const { client, echo } = await site.connect('ws')
    client.send(Buffer.alloc(100_000))
    await expect.poll(() => echo.events, OFTEN).toEqual(['connect', 'refused 0x95', 'closed'])
  })

  test('a large frame is not gathered before a CONNECT', async () => {
    const site = await Site.start()
    const client = await site.open('ws')
    client.send(Buffer.alloc(1_000_000))
    await expect.poll(() => site.echoes[0]?.events, OFTEN).toEqual(['closed'])
  })
})
