import { describe, expect, it } from 'vitest'
import type { Publish } from '../wire/packets.ts'
import { BrokerRig, lasting, numbered, willOf } from './broker-rig.ts'
import type { Disk } from './disk.ts'
import { playHistory } from './history.ts'
import { ackOf, publishOf, textsOf } from './peer.ts'

type Start = () => Promise<BrokerRig>

const PROPERTIES = {
  payloadFormatIndicator: 1,
  messageExpiryInterval: 60,
  contentType: 'text/plain',
  responseTopic: 'replies/7',
  correlationData: Buffer.from([0, 255]),
  userProperties: [
    ['b', '1'],
    ['a', '2'],
    ['b', '1'],
  ],
} as const

/** What the broker promises on any store: all that has to do with what is kept. */
export function brokerContract(name: string, makeDisk: () => Disk | Promise<Disk>): void {
  const start: Start = async () => BrokerRig.start({}, await makeDisk())
  describe(`the broker on ${name}`, () => {
    describe('records', () => records(start))
    describe('sessions', () => sessions(start))
    describe('retained messages', () => retainedMessages(start))
    describe('wills', () => wills(start))
    it.each([1, 2])('agrees with the oracle over history %i', async (seed) =>
      playHistory(await start(), seed, 40),
    )
  })
}

function records(start: Start): void {
  it('keeps any bytes as they came, at each QoS', async () => {
    const rig = await start()
    await (await rig.subscriber('t', lasting('away'))).disconnect()
    const payloads = [
      Buffer.from([0xff, 0, 0xc3]),
      Buffer.from('{ "a" : 1.0 }'),
      Buffer.alloc(0),
      Buffer.from('{'),
    ]
    const publisher = await rig.connect()
    for (const [index, payload] of payloads.entries())
      await publisher.publish('t', payload, { qos: index % 2 ? 1 : 2 })
    await publisher.publish('t', 'lost on the absent', { qos: 0 })
    await rig.crashAndOpen()
    expect(await rig.disk.payloads('t')).toEqual([...payloads, Buffer.from('lost on the absent')])
    const messages = await (await rig.connect(lasting('away'))).messages()
    expect(messages.map(({ payload }) => payload)).toEqual(payloads)
  })

  it.each(['before', 'after'] as const)(
    'makes one record of a QoS 2 publish resent after a crash %s its commit',
    async (moment) => {
      const rig = await start()
      const first = await rig.connect(lasting('device'))
      await first.publish('t', 'earlier')
      const stalled = rig.store.stall()
      first.send(publishOf('t', 'once', { qos: 2 }))
      await stalled
      await rig.crashAndOpen(moment)
      expect(await rig.stored('t')).toHaveLength(moment === 'before' ? 1 : 2)
      expect(await (await rig.connect(lasting('device'))).publish('t', 'once', { qos: 2, dup: true })).toBe(0)
      await rig.crashAndOpen()
      await (await rig.connect(lasting('device'))).publish('t', 'same id', { qos: 2 })
      expect(await rig.stored('t')).toEqual(['earlier', 'once', 'same id'])
    },
  )

  it('routes inserted records once, also those from while it was stopped', async () => {
    const rig = await start()
    const subscriber = await rig.subscriber('t', lasting('s'))
    await subscriber.publish('t', '{"n":1}')
    expect(await subscriber.texts()).toEqual(['{"n":1}'])
    await rig.disk.insert('t', Buffer.from('{"n":2}'))
    const live = await subscriber.take('publish')
    expect(textsOf([live])).toEqual(['{"n":2}'])
    subscriber.send(ackOf('puback', live.id))
    await subscriber.disconnect()
    await rig.broker.close()
    await rig.disk.insert('t', Buffer.from('{"n":3}'))
    await rig.open()
    expect(await (await rig.connect(lasting('s'))).texts()).toEqual(['{"n":3}'])
  })

  it('stores an expired message but does not deliver it, and counts down the others', async () => {
    const rig = await start()
    await (await rig.subscriber('t', lasting('s'))).disconnect()
    const publisher = await rig.connect()
    await publisher.publish('t', 'stale', { properties: { messageExpiryInterval: 10 } })
    await publisher.publish('t', 'fresh', { properties: PROPERTIES })
    rig.clock.advance(10_000)
    await rig.crashAndOpen()
    const messages = await (await rig.connect(lasting('s'))).messages()
    expect(messages.map(({ properties }) => properties)).toEqual([
      { ...PROPERTIES, messageExpiryInterval: 50 },
    ])
    expect(await rig.stored('t')).toEqual(['stale', 'fresh'])
  })

  it('passes over what retention has removed, and frees the id of a QoS 2 flight', async () => {
    const rig = await start()
    const subscriber = await rig.subscriber('t', lasting('s', { receiveMaximum: 2 }))
    const publisher = await rig.connect()
    for (const qos of [1, 2, 1] as const) await publisher.publish('t', 'old', { qos })
    await subscriber.disconnect()
    await rig.disk.purge()
    await publisher.publish('t', 'new')
    const arrived = await (await rig.connect(lasting('s'))).arrived()
    expect(arrived).toMatchObject([{ type: 'pubrel', id: 2 }, { payload: Buffer.from('new') }])
  })
}

function sessions(start: Start): void {
  it('sends what was not acknowledged again after a crash, in order, with DUP and the same ids', async () => {
    const rig = await start()
    const subscriber = await rig.connect(lasting('s'))
    await subscriber.subscribe('t', { properties: { subscriptionIdentifiers: [9] } })
    const publisher = await rig.connect()
    for (const [index, qos] of ([2, 1, 2, 1] as const).entries())
      await publisher.publish('t', `m${index}`, { qos })
    const [released, done, ...open] = (await subscriber.arrived()) as [Publish, Publish, ...Publish[]]
    subscriber.send(ackOf('pubrec', released.id), ackOf('puback', done.id))
    await subscriber.sync()
    await rig.crashAndOpen()
    const resumed = await rig.connect(lasting('s'))
    expect(resumed.connack.sessionPresent).toBe(true)
    expect(textsOf(open)).toEqual(['m2', 'm3'])
    expect(await resumed.arrived()).toEqual([
      ackOf('pubrel', released.id),
      ...open.map((one) => ({ ...one, dup: true })),
    ])
  })

  it('serves a long backlog in order, across a crash in the middle', async () => {
    const rig = await start()
    await (await rig.subscriber('t', lasting('s'))).disconnect()
    await (await rig.connect()).publishAll('t', numbered(700))
    const first = await rig.connect(lasting('s', { receiveMaximum: 150 }))
    const taken = (await first.arrived()) as Publish[]
    expect(taken).toHaveLength(150)
    first.send(...taken.map(({ id }) => ackOf('puback', id)))
    await first.sync()
    await rig.crashAndOpen()
    expect([...textsOf(taken), ...(await (await rig.connect(lasting('s'))).texts())]).toEqual(numbered(700))
  })

  it('keeps the options of subscriptions, and forgets those that were removed', async () => {
    const rig = await start()
    const before = await rig.subscriber('gone', lasting('s'))
    const properties = { subscriptionIdentifiers: [7] }
    await before.subscribe('t', { qos: 1, noLocal: true, retainAsPublished: true, properties })
    await before.unsubscribe('gone')
    await rig.crashAndOpen()
    const [after, publisher] = [await rig.connect(lasting('s')), await rig.connect()]
    await after.publish('t', 'own')
    await publisher.publish('gone', 'x')
    await publisher.publish('t', 'other', { qos: 2, retain: true })
    expect(await after.messages()).toMatchObject([
      { payload: Buffer.from('other'), qos: 1, retain: true, properties },
    ])
  })

  it('counts the expiry from the disconnect, and from the start for a client that was connected', async () => {
    const rig = await start()
    const brief = (id: string) => lasting(id, { sessionExpiryInterval: 10 })
    await (await rig.connect(brief('left'))).disconnect()
    await rig.connect(brief('stayed'))
    await rig.connect({ clientId: 'clean' })
    await rig.crash()
    rig.clock.advance(10_000)
    await rig.open()
    expect(rig.withSession('left', 'stayed', 'clean')).toEqual(['stayed'])
    await rig.crash()
    rig.clock.advance(10_000)
    await rig.open()
    expect((await rig.connect(brief('stayed'))).connack.sessionPresent).toBe(false)
  })

  it('forgets a session at a clean start', async () => {
    const rig = await start()
    await (await rig.subscriber('t', lasting('s'))).disconnect()
    await (await rig.connect()).publish('t', 'old')
    expect((await rig.connect({ ...lasting('s'), cleanStart: true })).connack.sessionPresent).toBe(false)
    await rig.crashAndOpen()
    await (await rig.connect()).publish('t', 'new')
    expect(await (await rig.connect(lasting('s'))).texts()).toEqual([])
  })

  it("keeps a group's messages for whichever member returns", async () => {
    const rig = await start()
    for (const id of ['a', 'b']) await (await rig.subscriber('$share/g/t', lasting(id))).disconnect()
    await (await rig.connect()).publishAll('t', numbered(5))
    await rig.crashAndOpen()
    expect(await (await rig.connect(lasting('b'))).texts()).toEqual(numbered(5))
    expect(await (await rig.connect(lasting('a'))).texts()).toEqual([])
  })
}

function retainedMessages(start: Start): void {
  it('keeps the last of each topic through retention and a crash, until it is cleared or expires', async () => {
    const rig = await start()
    const publisher = await rig.connect()
    const retain = true
    for (const topic of ['r', 'r/a', 'r/b', 'rr']) await publisher.publish(topic, topic, { retain, qos: 0 })
    await publisher.publish('r/a', 'newer', { retain, properties: PROPERTIES })
    await publisher.publish('r/a', 'not retained')
    await publisher.publish('r/b', '', { retain })
    await rig.disk.purge()
    await rig.crashAndOpen()
    expect(await (await rig.subscriber('r/#')).messages()).toMatchObject([
      { topic: 'r', qos: 0, retain },
      { topic: 'r/a', payload: Buffer.from('newer'), qos: 1, retain, properties: PROPERTIES },
    ])
    rig.clock.advance(60_000)
    expect(await (await rig.subscriber('#')).texts()).toEqual(['r', 'rr'])
  })

  it('goes on after a crash where it was in them', async () => {
    const rig = await start()
    const publisher = await rig.connect()
    // UTF-16 would put the last two the other way round.
    const topics = ['r/a', 'r/b', 'r/\uff5e', 'r/\u{1f600}']
    for (const topic of topics) await publisher.publish(topic, topic, { retain: true })
    const subscriber = await rig.subscriber('r/+', lasting('s', { receiveMaximum: 1 }))
    for (const _ of [1, 2]) subscriber.send(ackOf('puback', (await subscriber.take('publish')).id))
    await subscriber.sync()
    await rig.crashAndOpen()
    expect(await (await rig.connect(lasting('s'))).texts()).toEqual(topics.slice(2))
  })
}

function wills(start: Start): void {
  it('publishes those of connected clients after a crash, once', async () => {
    const rig = await start()
    await (await rig.connect({ will: willOf('revoked') })).disconnect()
    await rig.connect({ will: { ...willOf('gone'), qos: 2, retain: true, properties: PROPERTIES } })
    await rig.crashAndOpen()
    await expect.poll(() => rig.stored('wills'), { interval: 2 }).toEqual(['gone'])
    expect(await (await rig.subscriber('wills')).messages()).toMatchObject([
      { qos: 2, properties: PROPERTIES },
    ])
    await rig.crashAndOpen()
    await (await rig.connect()).publish('wills', 'last')
    expect(await rig.stored('wills')).toEqual(['gone', 'last'])
  })

  it('keeps to their delays across a crash', async () => {
    const rig = await start()
    await (await rig.connect()).publish('wills', 'first')
    await (await rig.connect({ ...lasting('left'), will: willOf('left', 10) })).disconnect(4)
    for (const id of ['stayed', 'returns']) await rig.connect({ ...lasting(id), will: willOf(id, 10) })
    rig.clock.advance(4000)
    await rig.crashAndOpen()
    const watcher = await rig.subscriber('wills', lasting('returns'))
    const heardAfter = async (ms: number) => {
      rig.clock.advance(ms)
      return watcher.texts()
    }
    expect([
      await heardAfter(5999),
      await heardAfter(1),
      await heardAfter(3999),
      await heardAfter(1),
    ]).toEqual([[], ['left'], [], ['stayed']])
  })
}
