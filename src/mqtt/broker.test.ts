import { connectAsync, type IClientOptions, type IPublishPacket } from 'mqtt'
import { describe, expect, it, onTestFinished } from 'vitest'
import { Dice } from '../model/testing/dice.ts'
import { brokerContract } from './testing/broker-contract.ts'
import { BrokerRig, lasting, numbered, willOf } from './testing/broker-rig.ts'
import { playHistory } from './testing/history.ts'
import { MemoryStore } from './testing/memory-store.ts'
import { ackOf, publishOf } from './testing/peer.ts'
import { encode } from './wire/encode.ts'
import { type Packet, Reason } from './wire/packets.ts'

brokerContract('a store in memory', () => new MemoryStore())

it.each([3, 4, 5])('agrees with the oracle over the long history %i', async (seed) => {
  await playHistory(await BrokerRig.start(), seed, 150)
})

describe('with MQTT.js', () => {
  async function client(url: string, options: IClientOptions) {
    const connected = await connectAsync(url, { reconnectPeriod: 0, ...options })
    onTestFinished(() => connected.endAsync(true))
    const messages: IPublishPacket[] = []
    connected.on('message', (_topic, _payload, packet) => messages.push(packet))
    return Object.assign(connected, { messages })
  }

  it.each([4, 5] as const)(
    'carries each QoS from TCP to WebSocket, at protocol level %i',
    async (protocolVersion) => {
      const rig = await BrokerRig.start({ websocket: { port: 0 } })
      const publisher = await client(rig.url, { protocolVersion })
      const subscriber = await client(rig.broker.addresses[1] as string, { protocolVersion })
      await subscriber.subscribeAsync('plant/+/temp', { qos: 2 })
      const sent = numbered(60).map((text, index) => ({ text, qos: (index % 3) as 0 | 1 | 2 }))
      await Promise.all(sent.map(({ text, qos }) => publisher.publishAsync('plant/7/temp', text, { qos })))
      await expect.poll(() => subscriber.messages.length, { interval: 2 }).toBe(60)
      const received = subscriber.messages.map(({ payload, qos }) => ({ text: String(payload), qos }))
      expect(received.sort((one, other) => Number(one.text) - Number(other.text))).toEqual(sent)
    },
  )

  it('carries a request and its response, with aliases in both directions', async () => {
    const rig = await BrokerRig.start()
    const options = {
      protocolVersion: 5,
      autoAssignTopicAlias: true,
      properties: { topicAliasMaximum: 4 },
    } as const
    const [asker, answerer] = [await client(rig.url, options), await client(rig.url, options)]
    answerer.on('message', (topic, payload, { properties }) => {
      const { responseTopic = '', correlationData } = properties ?? {}
      answerer.publish(responseTopic, `${topic} ${payload}`, { properties: { correlationData } })
    })
    await answerer.subscribeAsync('ask')
    await asker.subscribeAsync('answers')
    for (const text of ['a', 'b']) {
      asker.publish('ask', text, {
        properties: { responseTopic: 'answers', correlationData: Buffer.from(text) },
      })
    }
    await expect
      .poll(() => asker.messages.map((one) => `${one.payload} ${one.properties?.correlationData}`), {
        interval: 2,
      })
      .toEqual(['ask a a', 'ask b b'])
  })
})

describe('bad packets', () => {
  const subscriptions = [
    { filter: 'x/#', qos: 1, noLocal: false, retainAsPublished: false, retainHandling: 0 },
  ] as const
  const SAMPLES: Packet[] = [
    publishOf('x/y', 'hello', {
      qos: 2,
      retain: true,
      properties: { topicAlias: 1, userProperties: [['a', 'b']] },
    }),
    { type: 'subscribe', id: 1, subscriptions, properties: { subscriptionIdentifiers: [3] } },
    { type: 'unsubscribe', id: 1, filters: ['x/#'] },
    {
      type: 'connect',
      version: 5,
      clientId: 'x',
      cleanStart: false,
      keepAliveSeconds: 5,
      will: willOf('w', 1),
    },
    { type: 'disconnect', reason: 4, properties: { sessionExpiryInterval: 1 } },
    { type: 'auth', reason: 0x19 },
    ...(['puback', 'pubrec', 'pubrel', 'pubcomp'] as const).map((type) => ackOf(type, 1)),
  ]

  it('harm no other connection, whichever bytes are changed', async () => {
    const rig = await BrokerRig.start()
    const bystander = await rig.subscriber('safe')
    const dice = new Dice(1)
    let refusals = 0
    for (const text of numbered(150)) {
      const version = dice.pick([4, 5] as const)
      const raw = await rig.raw(version)
      if (dice.chance(80)) await raw.connect({ clientId: 'x', cleanStart: dice.chance(50) })
      // A changed CONNECT may be answered in another version than this client reads.
      else raw.socket.removeAllListeners('data').resume()
      const bytes = Buffer.concat(dice.list(1, 4, () => encode(dice.pick(SAMPLES), version)))
      for (const _ of dice.list(1, 3, () => 0)) bytes[dice.below(bytes.length)] = dice.below(256)
      raw.socket.end(bytes)
      await raw.closed
      refusals += raw.packets.filter((packet) => packet.type === 'disconnect').length
      await bystander.publish('safe', text)
    }
    expect(await bystander.texts()).toEqual(numbered(150))
    expect(refusals).toBeGreaterThan(20)
    expect(rig.logs.filter(({ details }) => 'err' in details)).toEqual([])
    expect(rig.broker.counts().connections).toBe(1)
  })

  it.each([
    [Reason.packetTooLarge, Buffer.from([0x30, 0xff, 0xff, 0xff, 0x7f])],
    [Reason.malformedPacket, Buffer.from([0x36, 0])],
    [Reason.protocolError, { type: 'auth', reason: 0x19 } as const],
  ])('end their connection with the reason %i, and release its will', async (reason, bad) => {
    const rig = await BrokerRig.start()
    const watcher = await rig.subscriber('wills')
    const peer = await rig.connect({ will: willOf('gone') })
    peer.send(bad, publishOf('wills', 'too late'))
    expect(await peer.lastPackets()).toMatchObject([{ type: 'disconnect', reason }])
    expect(String((await watcher.take('publish')).payload)).toBe('gone')
    expect(await watcher.texts()).toEqual([])
  })
})

it('counts its clients, and names their subscriptions', async () => {
  const rig = await BrokerRig.start()
  const away = await rig.subscriber('t/#', lasting('away'))
  for (const filter of ['t/#', '$share/g/x', '$share/g/x']) await away.subscribe(filter)
  await away.unsubscribe('$share/g/x')
  expect(rig.broker.counts().subscriptions).toBe(1)
  await rig.crashAndOpen()
  await (await rig.subscriber('t')).disconnect()
  await (await rig.subscriber('t', { clientId: 'here', version: 4 })).publish('t', 'x')
  expect(rig.broker.counts()).toEqual({
    connections: 1,
    sessions: 2,
    subscriptions: 2,
    received: 1,
    sent: 1,
    refused: 0,
  })
  expect(['away', 'here', 'nobody'].map((id) => rig.broker.subscriptionsOf(id))).toEqual([
    ['t/#'],
    ['t'],
    undefined,
  ])
})
