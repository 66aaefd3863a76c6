import { connectAsync } from 'mqtt'
import { describe, expect, test } from 'vitest'
import { RawClient } from '../testing/raw-client.ts'
import { encode } from '../wire/encode.ts'
import { type Publish, Reason } from '../wire/packets.ts'
import { AUTHORITY, Site, TRANSPORTS } from './testing/site.ts'

const PING = { type: 'pingreq' } as const
const OFTEN = { interval: 2 }

function publish(topic: string, bytes = 0): Publish {
  return { type: 'publish', topic, payload: Buffer.alloc(bytes), qos: 0, retain: false, dup: false, id: 0 }
}

describe.each(TRANSPORTS)('over %s', (transport) => {
  test.each([3, 4, 5] as const)(
    'MQTT.js sends and receives at protocol level %i',
    async (protocolVersion) => {
      const site = await Site.start()
      const protocolId = protocolVersion === 3 ? 'MQIsdp' : 'MQTT'
      const options = { protocolVersion, protocolId, ca: AUTHORITY.cert, reconnectPeriod: 0 } as const
      const client = await connectAsync(site.url(transport), options)
      const payload = Buffer.alloc(200_000, 'millräce')
      const echoed = new Promise<Buffer>((resolve) =>
        client.once('message', (_topic, bytes) => resolve(bytes)),
      )
      client.publish('plant/temp', payload)
      expect((await echoed).equals(payload)).toBe(true)
      await client.endAsync()
      await expect.poll(() => site.echoes[0]?.events.slice(-2), OFTEN).toEqual(['disconnect', 'closed'])
      expect(site.echoes[0]?.link).toMatchObject({
        transport,
        version: protocolVersion,
        remoteAddress: '127.0.0.1',
      })
    },
  )

  test('large and small packets keep their order', async () => {
    const { client } = await (await Site.start()).connect(transport)
    const sizes = [1, 20_000, 20_000, 2, 3, 20_000, 4]
    client.send(...sizes.map((size) => publish('a', size)))
    for (const size of sizes) expect((await client.expect('publish')).payload).toHaveLength(size)
  })

  test('a header that announces too much closes that connection only, with the reason', async () => {
    const site = await Site.start({ packetSizeMax: '1KiB' })
    const other = await site.connect(transport)
    const { client, echo } = await site.connect(transport)
    client.send(PING, encode(publish('a', 1024), 5).subarray(0, 3))
    await client.closed
    expect(client.packets).toEqual([
      { type: 'pingresp' },
      { type: 'disconnect', reason: Reason.packetTooLarge },
    ])
    await expect.poll(() => echo.events, OFTEN).toEqual(['connect', 'pingreq', 'refused 0x95', 'closed'])
    other.client.send(PING)
    await other.client.expect('pingresp')
  })

  test('a fault of the handler closes that connection, and is logged', async () => {
    const site = await Site.start()
    const { client, echo } = await site.connect(transport)
    client.send(publish('fail'), PING)
    await expect.poll(() => echo.events, OFTEN).toEqual(['connect', 'publish', 'closed'])
    expect(site.log).toEqual([expect.stringContaining('an MQTT connection failed')])
  })

  test('a paused link keeps what came before the client left', async () => {
    const site = await Site.start()
    const { client, echo } = await site.connect(transport)
    client.send(publish('pause'), PING, { type: 'disconnect', reason: 0 })
    await client.expect('publish')
    client.destroy()
    await site.connect(transport)
    expect(echo.events).toEqual(['connect', 'publish'])
    echo.link.resume()
    await expect.poll(() => echo.events.slice(2), OFTEN).toEqual(['pingreq', 'disconnect', 'closed'])
  })

  test('a paused link takes up reading again after more came than it reads ahead', async () => {
    const site = await Site.start()
    const { client, echo } = await site.connect(transport)
    client.send(publish('pause'), publish('a', 20_000))
    await client.expect('publish')
    await site.connect(transport)
    client.send(PING)
    echo.link.resume()
    expect([(await client.next()).type, (await client.next()).type]).toEqual(['publish', 'pingresp'])
  })

  test('a client that does not read is not read either, and then gets everything', async () => {
    const site = await Site.start()
    const { client, echo } = await site.connect(transport)
    client.socket.pause()
    // The first alone is more than the system buffers.
    for (const bytes of [12 * 2 ** 20, 2 ** 20]) echo.link.send(publish('a', bytes))
    client.send(PING)
    await site.connect(transport)
    expect([echo.link.isCongested, echo.events]).toEqual([true, ['connect']])
    client.socket.resume()
    for (const type of ['publish', 'publish', 'pingresp'] as const) await client.expect(type)
    expect([echo.link.isCongested, echo.events]).toEqual([false, ['connect', 'drained', 'pingreq']])
  })

  test('a connection without a CONNECT is closed at its deadline, wherever it stands', async () => {
    const site = await Site.start({ connectTimeout: '600s' })
    const silent = await RawClient.open(site.bareUrl(transport))
    const slow = await site.open(transport)
    slow.send(Buffer.from([0x10]))
    const { client } = await site.connect(transport)
    expect(site.clock.delaysMs).toEqual([600_000, 600_000])
    site.clock.advance(600_000)
    await Promise.all([silent.closed, slow.closed])
    client.send(PING)
    await client.expect('pingresp')
  })

  test('closing sends the last words, and tells the handlers', async () => {
    const site = await Site.start()
    const silent = await RawClient.open(site.bareUrl(transport))
    const { client, echo } = await site.connect(transport)
    echo.link.pause()
    echo.link.send({ type: 'disconnect', reason: Reason.serverShuttingDown })
    await site.listeners.close()
    expect(echo.events).toEqual(['connect', 'closed'])
    expect((await client.expect('disconnect')).reason).toBe(Reason.serverShuttingDown)
    await silent.closed
    expect(site.clock.delaysMs).toEqual([])
  })
})

test('a client that never closes is cut off', async () => {
  const site = await Site.start()
  const { client, echo } = await site.connect('mqtt')
  client.socket.pause()
  echo.link.send(publish('a', 12 * 2 ** 20))
  await site.listeners.close()
  expect(echo.events).toEqual(['connect', 'closed'])
})
