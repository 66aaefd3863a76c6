import { describe, expect, it } from 'vitest'
import type { Admitted } from '../store.ts'
import { BrokerRig, lasting, numbered } from '../testing/broker-rig.ts'
import { ackOf, publishOf, textsOf } from '../testing/peer.ts'
import { type Publish, Reason } from '../wire/packets.ts'

describe('subscriptions', () => {
  it('that overlap give one message, at the highest QoS and with every identifier', async () => {
    const peer = await (await BrokerRig.start()).connect()
    await peer.subscribe('a/#', { qos: 0, properties: { subscriptionIdentifiers: [1] } })
    await peer.subscribe('a/+', { qos: 2, properties: { subscriptionIdentifiers: [2] } })
    await peer.subscribe('a/+', { qos: 1, properties: { subscriptionIdentifiers: [3] } })
    await peer.subscribe('+/b', { qos: 0 })
    await peer.publish('a/b', 'x', { qos: 2, retain: true })
    expect(await peer.messages()).toMatchObject([
      { qos: 1, retain: false, properties: { subscriptionIdentifiers: [1, 3] } },
    ])
  })

  it('that begin with a wildcard get no $ topic, live or retained', async () => {
    const rig = await BrokerRig.start()
    const early = await rig.subscriber('#')
    await early.publish('$app/x', 'hidden', { retain: true })
    const peers = [early, await rig.subscriber('+/x'), await rig.subscriber('$app/#')]
    expect(await Promise.all(peers.map((peer) => peer.texts()))).toEqual([[], [], ['hidden']])
  })

  it('are refused one by one', async () => {
    const peer = await (await BrokerRig.start({ subscriptionsMax: 1 })).connect()
    const reasons = []
    for (const filter of ['a/#/b', '$share/g', '/'.repeat(128), 'a', 'b', 'a']) {
      reasons.push(...(await peer.subscribe(filter, { qos: 1 })).reasons)
    }
    for (const filter of ['a', 'a']) reasons.push(...(await peer.unsubscribe(filter)).reasons)
    expect(reasons).toEqual([0x8f, 0x8f, 0x8f, 1, 0x97, 1, 0, 0x11])
    const asked = {
      filter: 'a',
      qos: 0,
      noLocal: false,
      retainAsPublished: false,
      retainHandling: 0,
    } as const
    peer.send({ type: 'subscribe', id: 1, subscriptions: [asked, asked] })
    expect((await peer.take('suback')).reasons).toEqual([0, 0x97])
  })

  it.each([`0${'/a'.repeat(127)}`, 'a'.repeat(20_000)])(
    'share one bound on memory, which outlasts a restart, until they end: %#',
    async (large) => {
      const rig = await BrokerRig.start({ sessionMemoryMax: '30KiB' })
      await (await rig.subscriber(large, lasting('hog'))).disconnect()
      await rig.crashAndOpen()
      const peer = await rig.connect()
      expect((await peer.subscribe('t')).reasons).toEqual([Reason.quotaExceeded])
      const hog = await rig.connect(lasting('hog'))
      expect((await hog.subscribe(large)).reasons).toEqual([2])
      await hog.unsubscribe(large)
      expect((await peer.subscribe(large)).reasons).toEqual([2])
      await peer.disconnect()
      expect((await hog.subscribe('t')).reasons).toEqual([2])
    },
  )

  it.each([
    { version: 4, filter: 'a/#/b', last: [] },
    { version: 5, filter: '$share/g/t', last: [{ reason: Reason.protocolError }] },
  ] as const)('that break the protocol end the connection: $filter', async ({ version, filter, last }) => {
    const peer = await (await BrokerRig.start()).connect({ version })
    const subscriptions = [
      { filter, qos: 0, noLocal: true, retainAsPublished: false, retainHandling: 0 },
    ] as const
    peer.send({ type: 'subscribe', id: 1, subscriptions })
    expect(await peer.lastPackets()).toMatchObject(last)
  })
})

describe('retained messages', () => {
  it('are sent as the retain handling says, and never to a group', async () => {
    const peer = await (await BrokerRig.start()).connect()
    await peer.publish('t', 'x', { retain: true })
    const counts = []
    for (const [filter, retainHandling] of [
      ['t', 1],
      ['t', 1],
      ['t', 0],
      ['+', 2],
      ['$share/g/t', 0],
    ] as const) {
      await peer.subscribe(filter, { retainHandling })
      counts.push((await peer.messages()).length)
    }
    expect(counts).toEqual([1, 0, 1, 0, 0])
  })

  it('wait once for each subscription, however often a client that takes nothing subscribes', async () => {
    const rig = await BrokerRig.start()
    const peer = await rig.subscriber('t', { properties: { receiveMaximum: 1 } })
    await peer.publish('r', 'kept', { retain: true })
    await peer.publishAll('t', ['sent', 'waiting'])
    const asked = {
      filter: 'r',
      qos: 1,
      noLocal: false,
      retainAsPublished: false,
      retainHandling: 0,
    } as const
    peer.send({ type: 'subscribe', id: 1, subscriptions: [asked, asked, asked] })
    await peer.take('suback')
    for (const other of numbered(20)) {
      await peer.subscribe('r')
      await peer.subscribe(other)
      await peer.unsubscribe(other)
    }
    const { queue } = rig.store.commits.flat().find((change) => change.type === 'putEntry') ?? { queue: 0 }
    expect(rig.store.entries(queue, 0, 100)).toMatchObject([{ qos: 1 }, { filter: 'r' }])
    expect(await peer.texts()).toEqual(['sent', 'waiting', 'kept'])
  })

  it('come before newer messages, page after page, and none comes twice', async () => {
    const rig = await BrokerRig.start()
    const publisher = await rig.connect()
    const topics = numbered(300).sort()
    publisher.send(...topics.map((topic) => publishOf(topic, topic, { retain: true })))
    await publisher.sync()
    const subscriber = await rig.subscriber('+', { properties: { receiveMaximum: 50 } })
    await publisher.publish('99', 'newer', { retain: true })
    expect(await subscriber.texts()).toEqual([...topics.slice(0, -1), 'newer'])
  })

  it('are cleared by an empty payload, whatever the store makes of it', async () => {
    const rig = await BrokerRig.start()
    const peer = await rig.connect()
    await peer.publish('t', 'x', { retain: true })
    rig.store.onAdmit = (admit) => {
      const { record, message } = admit() as Admitted
      return { record, message: { ...message, payload: Buffer.from('transformed') } }
    }
    await peer.publish('t', '', { retain: true })
    expect(await (await rig.subscriber('t')).texts()).toEqual([])
  })
})

it('sends a message whose expiry is 0 only to those who can take it at once', async () => {
  const rig = await BrokerRig.start()
  await (await rig.subscriber('t', lasting('away'))).disconnect()
  const here = await rig.subscriber('t')
  await here.publish('t', 'now', { retain: true, properties: { messageExpiryInterval: 0 } })
  const peers = [here, await rig.connect(lasting('away')), await rig.subscriber('t')]
  expect(await Promise.all(peers.map((peer) => peer.texts()))).toEqual([['now'], [], []])
})

describe('flow control', () => {
  it('keeps to the receive maximum, until each exchange is complete', async () => {
    const rig = await BrokerRig.start()
    const peer = await rig.subscriber('t', { properties: { receiveMaximum: 2 } })
    for (const text of numbered(5)) await peer.publish('t', text, { qos: 2 })
    const sentAfter = async (...args: Parameters<typeof ackOf>) => {
      peer.send(ackOf(...args))
      return textsOf(await peer.arrived())
    }
    expect(await sentAfter('puback', 1)).toEqual(['0', '1'])
    expect(await sentAfter('pubcomp', 1)).toEqual([])
    expect(await sentAfter('pubrec', 1)).toEqual(['pubrel'])
    expect(await sentAfter('pubcomp', 1)).toEqual(['2'])
    expect(await sentAfter('pubrec', 2, Reason.quotaExceeded)).toEqual(['3'])
  })

  it('keeps to a smaller one when it sends again', async () => {
    const rig = await BrokerRig.start()
    await (await rig.subscriber('t', lasting('s'))).publishAll('t', numbered(3))
    const peer = await rig.connect(lasting('s', { receiveMaximum: 1 }))
    await peer.publish('t', 'newer', { qos: 0 })
    expect(textsOf(await peer.arrived())).toEqual(['0'])
    peer.send(ackOf('puback', 1))
    expect(await peer.texts()).toEqual(['1', '2', 'newer'])
  })

  it('passes over what is too large, and spends no alias on it', async () => {
    const rig = await BrokerRig.start()
    const properties = { maximumPacketSize: 40, receiveMaximum: 1, topicAliasMaximum: 1 }
    const peer = await rig.subscriber('#', { clientId: 'c', properties })
    await peer.publish('big', 'x'.repeat(40))
    for (const topic of ['a', 'b', 'a', 'b']) await peer.publish(topic, 'x')
    const messages = await peer.messages()
    expect(messages.map((one) => `${one.topic}:${one.properties?.topicAlias ?? ''}`)).toEqual([
      'a:1',
      'b:',
      ':1',
      'b:',
    ])
  })

  it('counts a payload that is sent apart in the size of its packet', async () => {
    const peer = await (await BrokerRig.start()).subscriber('t', {
      properties: { maximumPacketSize: 20_010 },
    })
    for (const size of [20_001, 20_000, 1]) await peer.publish('t', 'x'.repeat(size))
    expect((await peer.texts()).map(({ length }) => length)).toEqual([20_000, 1])
  })

  it('leaves messages in the store while a subscriber does not read, and then sends them all', async () => {
    const rig = await BrokerRig.start()
    const [slow, publisher] = [await rig.subscriber('t'), await rig.connect()]
    slow.raw.socket.pause()
    for (const text of numbered(120)) await publisher.publish('t', text.padEnd(128 * 1024), { qos: 0 })
    // The system's own buffers take some megabytes.
    expect(rig.broker.counts().sent).toBeLessThan(100)
    slow.raw.socket.resume()
    for (const text of numbered(120)) expect(String((await slow.take('publish')).payload).trim()).toBe(text)
  })

  it("keeps to a topic's rate over any second", async () => {
    const rig = await BrokerRig.start()
    rig.store.onAdmit = (admit) => {
      const { record, message } = admit() as Admitted
      return { record, message: { ...message, ratePerSecondMax: 2 } }
    }
    const peer = await rig.subscriber('t')
    await peer.publish('t', 'first')
    rig.clock.advance(600)
    await peer.publishAll('t', numbered(4))
    const sent = []
    for (const ms of [0, 399, 1, 599, 1, 400]) {
      rig.clock.advance(ms)
      sent.push((await peer.texts()).join())
    }
    expect(sent).toEqual(['first,0', '', '1', '', '2', '3'])
  })
})

describe('a shared subscription', () => {
  it('takes its connected members in turn, beside other groups', async () => {
    const rig = await BrokerRig.start()
    await (await rig.subscriber('$share/g/t', lasting('away'))).disconnect()
    const peers = []
    for (const filter of ['$share/g/t', '$share/g/t', '$share/g/+', '$share/h/t'])
      peers.push(await rig.subscriber(filter))
    await (await rig.connect()).publishAll('t', numbered(4))
    const texts = await Promise.all(peers.map(async (peer) => (await peer.texts()).join('')))
    expect(texts).toEqual(['02', '13', '0123', '0123'])
  })

  it('is not held up by a slow member, and hands on its QoS 1 messages when its session ends', async () => {
    const rig = await BrokerRig.start()
    const slow = await rig.subscriber('$share/g/t', { properties: { receiveMaximum: 2 } })
    const publisher = await rig.connect()
    await publisher.publish('t', 'exactly once', { qos: 2 })
    await publisher.publishAll('t', numbered(3))
    const quick = await rig.subscriber('$share/g/t')
    expect(await quick.texts()).toEqual(['1', '2'])
    await slow.disconnect()
    expect(await quick.texts()).toEqual(['0'])
  })

  it('gives a message only to a member that may have it', async () => {
    const rig = await BrokerRig.start({ anonymous: { deny: { subscribe: ['not/{client}'] } } })
    await (await rig.subscriber('$share/g/#', lasting('a'))).disconnect()
    const peer = await rig.subscriber('$share/g/#', lasting('b'))
    for (const topic of ['not/b', 'any']) await peer.publish(topic, topic)
    expect(await peer.texts()).toEqual(['any'])
    expect(await (await rig.connect(lasting('a'))).texts()).toEqual(['not/b'])
  })

  it("takes turns with a member's own backlog", async () => {
    const rig = await BrokerRig.start()
    const peer = await rig.subscriber('own', { properties: { receiveMaximum: 1 } })
    await peer.subscribe('$share/g/shared')
    for (const topic of ['own', 'shared']) await peer.publishAll(topic, numbered(10))
    const topics = (await peer.messages()).map(({ topic }: Publish) => topic)
    expect(topics.slice(1, 11).filter((topic) => topic === 'shared')).toHaveLength(5)
  })

  it('keeps what waits for its rate out of the way of other topics', async () => {
    const rig = await BrokerRig.start()
    rig.store.onAdmit = (admit, topic) => {
      const { record, message } = admit() as Admitted
      return { record, message: topic === 'paced' ? { ...message, ratePerSecondMax: 1 } : message }
    }
    const peer = await rig.subscriber('$share/own/paced')
    await peer.subscribe('free')
    await peer.publishAll('paced', numbered(3))
    await peer.publish('free', 'free')
    expect(await peer.texts()).toEqual(['0', 'free'])
    rig.clock.advance(1000)
    expect(await peer.texts()).toEqual(['1'])
  })

  it('drops its queue with its last member', async () => {
    const rig = await BrokerRig.start()
    const peer = await rig.subscriber('$share/g/t', { properties: { receiveMaximum: 1 } })
    await peer.publishAll('t', numbered(3))
    await peer.unsubscribe('$share/g/t')
    await peer.publish('t', 'unheard')
    expect(await (await rig.subscriber('$share/g/t')).texts()).toEqual([])
  })
})
