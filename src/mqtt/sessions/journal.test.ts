import { describe, expect, it } from 'vitest'
import { BrokerRig, lasting, numbered, willOf } from '../testing/broker-rig.ts'
import { MemoryStore } from '../testing/memory-store.ts'
import { ackOf, type Peer, publishOf, textsOf } from '../testing/peer.ts'
import { Reason } from '../wire/packets.ts'

/** PINGRESP waits for no commit, so a round trip shows that the broker has had its turn. */
async function roundTrips(idle: Peer, count: number): Promise<void> {
  for (let trip = 0; trip < count; trip++) {
    idle.send({ type: 'pingreq' })
    await idle.take('pingresp')
  }
}

const soon = { interval: 2 }

describe('a slow disk', () => {
  it('holds back acknowledgements and messages alike, and then commits what has gathered at once', async () => {
    const rig = await BrokerRig.start()
    const [idle, subscriber] = [await rig.connect(), await rig.subscriber('t')]
    const publishers = await Promise.all(numbered(10).map(() => rig.connect()))
    const stalled = rig.store.stall()
    subscriber.send(publishOf('t', 'first', { qos: 0 }))
    await stalled
    for (const publisher of publishers) publisher.send(publishOf('t', 'x'))
    await expect.poll(() => rig.store.admitted, soon).toBe(11)
    await roundTrips(idle, 3)
    expect([subscriber, ...publishers].flatMap(({ raw }) => raw.packets)).toEqual([])
    rig.store.proceed()
    for (const publisher of publishers) await publisher.take('puback')
    expect(rig.store.commits.slice(-2).map((changes) => changes.length)).toEqual([1, 10])
    expect(await subscriber.texts()).toHaveLength(11)
  })

  it('lets no message overtake one whose place in the queue is still being committed', async () => {
    const rig = await BrokerRig.start()
    const peer = await rig.subscriber('t', { properties: { receiveMaximum: 1 } })
    await peer.publish('t', '0')
    const stalled = rig.store.stall()
    peer.send(publishOf('t', '1'))
    await stalled
    peer.send(ackOf('puback', (await peer.take('publish')).id), publishOf('t', '2', { id: 2 }))
    await expect.poll(() => rig.store.admitted, soon).toBe(3)
    rig.store.proceed()
    expect(await peer.texts()).toEqual(['1', '2'])
  })

  it('holds few bytes for each subscriber, and queues the rest', async () => {
    const rig = await BrokerRig.start()
    const [subscriber, publisher] = [await rig.subscriber('t'), await rig.connect()]
    void rig.store.stall()
    publisher.send(...numbered(8).map(() => publishOf('t', Buffer.alloc(128 * 1024))))
    await expect.poll(() => rig.store.admitted, soon).toBe(8)
    expect(rig.broker.counts().sent).toBe(2)
    rig.store.proceed()
    for (const _ of numbered(8)) await subscriber.take('publish')
  })

  it('routes each inserted record once, however often the outbox wakes it', async () => {
    const rig = await BrokerRig.start()
    const subscriber = await rig.subscriber('t')
    const stalled = rig.store.stall()
    await Promise.all(numbered(3).map((text) => rig.disk.insert('t', Buffer.from(text))))
    await stalled
    await rig.disk.insert('t', Buffer.from('3'))
    rig.store.proceed()
    expect(await subscriber.texts()).toEqual(numbered(4))
  })

  it.each([
    { count: 5000, bytes: 1, heldMax: 2048 },
    { count: 60, bytes: 512 * 1024, heldMax: 32 },
  ])(
    'holds back a flood of $bytes-byte messages, and takes no silence for death',
    async ({ count, bytes, heldMax }) => {
      const rig = await BrokerRig.start()
      const [idle, flooder] = [await rig.connect(), await rig.connect({ keepAliveSeconds: 1 })]
      const stalled = rig.store.stall()
      flooder.send(...numbered(count).map(() => publishOf('t', Buffer.alloc(bytes), { qos: 0 })))
      await stalled
      await expect.poll(() => rig.store.admitted, soon).toBeGreaterThanOrEqual(heldMax / 2)
      await roundTrips(idle, 100)
      expect(rig.store.admitted).toBeLessThanOrEqual(heldMax)
      for (const _ of numbered(10)) rig.clock.advance(500)
      rig.store.proceed()
      await flooder.sync()
      expect(await rig.disk.payloads('t')).toHaveLength(count)
    },
  )
})

describe('a failed commit', () => {
  it('acknowledges nothing, closes all, and goes on from the disk once that works', async () => {
    const rig = await BrokerRig.start()
    const subscriber = await rig.subscriber('#', lasting('s'))
    const publisher = await rig.connect({ will: willOf('gone') })
    rig.store.failing = 'before'
    publisher.send(publishOf('t', 'lost'))
    for (const peer of [publisher, subscriber])
      expect(textsOf(await peer.lastPackets())).toEqual(['disconnect'])
    expect(rig.broker.failure()).toBe('The disk is full.')
    rig.clock.advance(1000)
    await expect.poll(() => rig.clock.delaysMs, soon).toEqual([1000])
    expect((await rig.connect()).connack.reason).toBe(Reason.serverUnavailable)
    rig.store.failing = undefined
    rig.clock.advance(1000)
    await expect.poll(() => rig.broker.failure(), soon).toBeUndefined()
    expect(await (await rig.connect(lasting('s'))).texts()).toEqual(['gone'])
    expect(rig.logs.filter(({ details }) => 'err' in details)).toHaveLength(1)
  })

  it('closes a connection that was waiting for it to end', async () => {
    const rig = await BrokerRig.start()
    const peer = await rig.connect({ version: 4 })
    rig.store.failing = 'before'
    peer.send(publishOf('t', 'lost'), { type: 'disconnect', reason: 0 })
    expect(await peer.lastPackets()).toEqual([])
  })

  it('fails the start', async () => {
    const disk = new MemoryStore()
    disk.commit = () => Promise.reject(new Error('It is read-only.'))
    await expect(BrokerRig.start({}, disk)).rejects.toThrow('It is read-only.')
  })
})

describe('closing', () => {
  it('acknowledges what was taken, says why it leaves, and leaves no timer', async () => {
    const rig = await BrokerRig.start()
    await (await rig.connect({ ...lasting('away'), will: willOf('later', 10) })).disconnect(4)
    const peer = await rig.connect({ keepAliveSeconds: 5, will: willOf('gone') })
    const stalled = rig.store.stall()
    peer.send(publishOf('t', 'x'))
    await stalled
    const closed = rig.broker.close()
    rig.store.proceed()
    await closed
    expect(await peer.lastPackets()).toMatchObject([
      { type: 'puback' },
      { reason: Reason.serverShuttingDown },
    ])
    expect(rig.clock.delaysMs).toEqual([])
    await rig.open()
    expect(await rig.stored('wills')).toEqual(['gone'])
  })
})

it('leaves no row behind a session that has ended', async () => {
  const disk = new MemoryStore()
  const rig = await BrokerRig.start({}, disk)
  const publisher = await rig.connect()
  const peer = await rig.subscriber('t', { ...lasting('s', { receiveMaximum: 1 }), will: willOf('w', 9999) })
  await peer.subscribe('$share/g/t')
  await publisher.publishAll('t', numbered(5))
  await peer.disconnect(4)
  expect(disk.rowCount).toBe(11)
  rig.clock.advance(3_600_000)
  await publisher.sync()
  expect(disk.rowCount).toBe(0)
})
