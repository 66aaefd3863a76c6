import { describe, expect, it } from 'vitest'
import { hashPassword } from '../access/passwords.ts'
import { BrokerRig, lasting, numbered, willOf } from '../testing/broker-rig.ts'
import { ackOf, publishOf, textsOf } from '../testing/peer.ts'
import { type Connect, Reason } from '../wire/packets.ts'

describe('CONNECT', () => {
  it("is told the broker's limits, and an id if it has none", async () => {
    const settings = { keepAliveMax: '60s', sessionExpiryMax: '10s', receiveMax: 5, topicAliasesMax: 2 }
    const rig = await BrokerRig.start(settings)
    const { properties } = (await rig.connect(lasting(''))).connack
    expect(properties).toEqual({
      receiveMaximum: 5,
      maximumPacketSize: 2 ** 20,
      topicAliasMaximum: 2,
      serverKeepAlive: 60,
      sessionExpiryInterval: 10,
      assignedClientIdentifier:
        rig.withSession(properties?.assignedClientIdentifier ?? '')[0] ?? 'an id with a session',
    })
    await rig.connect({ version: 4 })
    expect(rig.broker.counts().connections).toBe(2)
  })

  it.each<[Partial<Connect>, number]>([
    [{ version: 4, cleanStart: false }, Reason.clientIdentifierNotValid],
    [{ version: 3 }, Reason.clientIdentifierNotValid],
    [{ properties: { authenticationMethod: 'SCRAM-SHA-1' } }, Reason.badAuthenticationMethod],
    [{ will: willOf('denied') }, Reason.notAuthorized],
    [lasting('one too many'), Reason.quotaExceeded],
    [{ clientId: 'é'.repeat(513) }, Reason.clientIdentifierNotValid],
  ])('%# is refused', async (fields, reason) => {
    const rig = await BrokerRig.start({ sessionsMax: 1, anonymous: { deny: { publish: ['wills'] } } })
    await (await rig.connect(lasting('s'))).disconnect()
    const peer = await rig.connect(fields)
    expect([peer.connack.reason, await peer.lastPackets()]).toEqual([reason, []])
    expect((await rig.connect(lasting('s'))).connack.sessionPresent).toBe(true)
  })

  it('with a delayed will is refused while those that wait fill the memory for sessions', async () => {
    const rig = await BrokerRig.start({ sessionMemoryMax: '1KiB' })
    await (await rig.connect({ ...lasting('a'), will: willOf('x'.repeat(1024), 60) })).vanish()
    const reasonFor = async (clientId: string, delaySeconds: number) =>
      (await rig.connect({ ...lasting(clientId), will: willOf('x', delaySeconds) })).connack.reason
    expect([await reasonFor('b', 60), await reasonFor('c', 0)]).toEqual([Reason.quotaExceeded, 0])
    rig.clock.advance(60_000)
    expect(await reasonFor('b', 60)).toBe(0)
  })

  it('is answered before the packets that were sent with it', async () => {
    const rig = await BrokerRig.start()
    const raw = await rig.raw()
    const connect = {
      type: 'connect',
      version: 5,
      clientId: '',
      cleanStart: true,
      keepAliveSeconds: 0,
    } as const
    raw.send(connect, { type: 'pingreq' }, publishOf('t', 'x'), { type: 'disconnect', reason: 0 })
    await raw.closed
    expect(textsOf(raw.packets)).toEqual(['connack', 'pingresp', 'puback'])
  })
})

describe('a takeover', () => {
  it('closes the first connection, and the session lives on', async () => {
    const rig = await BrokerRig.start()
    const first = await rig.subscriber('t', lasting('s'))
    await first.publish('t', 'open')
    const second = await rig.connect(lasting('s'))
    expect(await first.lastPackets()).toMatchObject([{ dup: false }, { reason: Reason.sessionTakenOver }])
    await second.publish('t', 'next')
    expect(second.connack.sessionPresent).toBe(true)
    expect(await second.messages()).toMatchObject([
      { dup: true },
      { dup: false, payload: Buffer.from('next') },
    ])
  })

  it('sends again a message whose commit was still pending', async () => {
    const rig = await BrokerRig.start()
    const first = await rig.subscriber('t', lasting('s'))
    const stalled = rig.store.stall()
    first.send(publishOf('t', 'open'))
    await stalled
    const second = rig.connect({ ...lasting('s'), keepAliveSeconds: 5 })
    // The timer of its keep-alive shows that it has taken over.
    await expect.poll(() => rig.clock.delaysMs, { interval: 2 }).toEqual([500])
    rig.store.proceed()
    expect(await (await second).texts()).toEqual(['open'])
  })

  it('does not inherit a session that ends with its connection', async () => {
    const rig = await BrokerRig.start()
    await rig.subscriber('t', { clientId: 's', version: 4 })
    expect((await rig.connect(lasting('s'))).connack.sessionPresent).toBe(false)
  })
})

describe('the session expiry', () => {
  it('is set anew by DISCONNECT, and a 3.1.1 session has none', async () => {
    const rig = await BrokerRig.start()
    await (await rig.connect(lasting('shorter'))).disconnect(0, { sessionExpiryInterval: 5 })
    await (await rig.connect(lasting('at once'))).disconnect(0, { sessionExpiryInterval: 0 })
    await (await rig.connect({ ...lasting('old'), version: 4 })).disconnect()
    await (await rig.connect(lasting('returned'))).disconnect()
    await rig.connect(lasting('returned'))
    const leftAfter = (ms: number) => {
      rig.clock.advance(ms)
      return rig.withSession('at once', 'old', 'returned', 'shorter')
    }
    expect(leftAfter(4999)).toEqual(['old', 'returned', 'shorter'])
    expect(leftAfter(1)).toEqual(['old', 'returned'])
    expect(leftAfter(2 ** 43)).toEqual(['old', 'returned'])
  })

  it('cannot be set by DISCONNECT alone', async () => {
    const peer = await (await BrokerRig.start()).connect()
    await peer.disconnect(0, { sessionExpiryInterval: 5 })
    expect(await peer.lastPackets()).toMatchObject([{ reason: Reason.protocolError }])
  })
})

it('closes a connection that is silent for 1.5 times its keep-alive, with one timer for all', async () => {
  const rig = await BrokerRig.start()
  const [silent, talking] = [
    await rig.connect({ keepAliveSeconds: 2 }),
    await rig.connect({ keepAliveSeconds: 2 }),
  ]
  await rig.connect({ keepAliveSeconds: 0 })
  expect(rig.clock.delaysMs).toEqual([500])
  for (const _ of numbered(6)) rig.clock.advance(500)
  await talking.sync()
  expect(rig.broker.counts().connections).toBe(3)
  rig.clock.advance(500)
  expect(rig.broker.counts().connections).toBe(2)
  expect(await silent.lastPackets()).toMatchObject([{ reason: Reason.keepAliveTimeout }])
})

describe('a will', () => {
  it('is published unless DISCONNECT revokes it', async () => {
    const rig = await BrokerRig.start()
    const watcher = await rig.subscriber('wills')
    await (await rig.connect({ will: willOf('revoked') })).disconnect()
    await (await rig.connect({ will: willOf('asked for') })).disconnect(Reason.disconnectWithWill)
    await (await rig.connect({ will: willOf('vanished'), version: 4 })).vanish()
    await expect.poll(() => rig.stored('wills'), { interval: 2 }).toHaveLength(2)
    expect(await watcher.texts()).toEqual(['asked for', 'vanished'])
  })

  it('waits for its delay, or for the end of its session if that comes first', async () => {
    const rig = await BrokerRig.start()
    const watcher = await rig.subscriber('wills')
    await (
      await rig.connect({ ...lasting('a', { sessionExpiryInterval: 2 }), will: willOf('a', 9) })
    ).disconnect(4)
    await (await rig.connect({ ...lasting('b'), will: willOf('b', 3) })).disconnect(4)
    const seconds = []
    for (const _ of numbered(10)) {
      rig.clock.advance(1000)
      seconds.push((await watcher.texts()).join())
    }
    expect(seconds.join('|')).toBe('|a|b|||||||')
  })

  it.each([
    { delay: 0, cleanStart: false, published: ['w'] },
    { delay: 5, cleanStart: true, published: ['w'] },
    { delay: 5, cleanStart: false, published: [] },
  ])('at a takeover: %j', async ({ delay, cleanStart, published }) => {
    const rig = await BrokerRig.start()
    await rig.connect({ ...lasting('s'), will: willOf('w', delay) })
    const second = await rig.connect({ ...lasting('s'), cleanStart })
    expect(await rig.stored('wills')).toEqual(published)
    rig.clock.advance(5000)
    await second.sync()
    expect(await rig.stored('wills')).toEqual(published)
  })

  it('that waits for a script at a crash is due at the next start', async () => {
    const rig = await BrokerRig.start()
    await rig.connect({ ...lasting('s'), will: willOf('offline', 60) })
    rig.store.onAdmit = () => new Promise(() => {})
    await rig.connect({ ...lasting('s'), cleanStart: true })
    await rig.crashAndOpen()
    expect(await rig.stored('wills')).toEqual(['offline'])
  })

  it('that waits for a script is not overtaken by its client', async () => {
    const rig = await BrokerRig.start()
    await rig.connect({ clientId: 's', will: willOf('offline') })
    const finishers: (() => void)[] = []
    rig.store.onAdmit = (admit) => new Promise((resolve) => finishers.push(() => resolve(admit())))
    const second = await rig.connect({ clientId: 's' })
    rig.store.onAdmit = undefined
    second.send(publishOf('wills', 'online'))
    await (await rig.connect()).sync()
    for (const finish of finishers) finish()
    await second.take('puback')
    expect(await rig.stored('wills')).toEqual(['offline', 'online'])
  })
})

describe('a publish', () => {
  it('at QoS 2 is taken once, and each repeat of its packets is answered with success', async () => {
    const rig = await BrokerRig.start()
    const peer = await rig.connect()
    const packet = publishOf('t', 'x', { qos: 2 })
    peer.send(packet, { ...packet, dup: true }, ackOf('pubrel', 1), ackOf('pubrel', 1))
    expect(await peer.arrived()).toEqual([
      ackOf('pubrec', 1),
      ackOf('pubrec', 1),
      ackOf('pubcomp', 1),
      ackOf('pubcomp', 1),
    ])
    expect(await rig.stored('t')).toEqual(['x'])
  })

  it('beyond the receive maximum ends the connection at QoS 2, and is taken at QoS 1', async () => {
    const peer = await (await BrokerRig.start({ receiveMax: 2 })).connect()
    await peer.publishAll('t', numbered(5))
    for (const text of numbered(3)) await peer.publish('t', text, { qos: 2 })
    peer.send(...[1, 2, 3].map((id) => publishOf('t', 'x', { qos: 2, id })))
    expect(await peer.lastPackets()).toMatchObject([
      { id: 1 },
      { id: 2 },
      { reason: Reason.receiveMaximumExceeded },
    ])
  })

  it('may name its topic by an alias, which may be set anew', async () => {
    const rig = await BrokerRig.start()
    const peer = await rig.connect()
    for (const [index, topic] of ['a', '', 'b', ''].entries()) {
      await peer.publish(topic, String(index), { properties: { topicAlias: 64 } })
    }
    expect([await rig.stored('a'), await rig.stored('b')].join(' ')).toBe('0,1 2,3')
  })

  it.each([
    ['t', 65, Reason.topicAliasInvalid],
    ['', 1, Reason.protocolError],
  ])('to "%s" with the alias %i ends the connection', async (topic, topicAlias, reason) => {
    const peer = await (await BrokerRig.start()).connect()
    peer.send(publishOf(topic, 'x', { properties: { topicAlias } }))
    expect(await peer.lastPackets()).toMatchObject([{ type: 'disconnect', reason }])
  })

  it('keeps its place while the store takes time over it', async () => {
    const rig = await BrokerRig.start()
    const peer = await rig.subscriber('#')
    rig.store.onAdmit = (admit, topic) =>
      topic === 'slow' ? new Promise((resolve) => setImmediate(() => resolve(admit()))) : admit()
    peer.send(...['slow', 'quick', 'slow', 'quick'].map((topic) => publishOf(topic, topic, { qos: 0 })))
    expect(await peer.texts()).toEqual(['slow', 'quick', 'slow', 'quick'])
  })

  it('that waits for the store at a takeover is stored once', async () => {
    const rig = await BrokerRig.start()
    const finishers: (() => void)[] = []
    rig.store.onAdmit = (admit) => new Promise((resolve) => finishers.push(() => resolve(admit())))
    ;(await rig.connect(lasting('s'))).send(publishOf('t', 'x', { qos: 2 }))
    await expect.poll(() => finishers.length, { interval: 2 }).toBe(1)
    rig.store.onAdmit = undefined
    const second = await rig.connect(lasting('s'))
    await second.publish('t', 'x', { qos: 2, dup: true })
    for (const finish of finishers) finish()
    await second.sync()
    expect(await rig.stored('t')).toEqual(['x'])
  })

  it('that the store refuses is answered with why, as far as the client wants and has room for', async () => {
    const rig = await BrokerRig.start()
    const reasonString = 'There is no room for this one, nor for any other.'
    rig.store.onAdmit = () => ({ refused: 0x97, reason: reasonString })
    const answers = []
    for (const properties of [{}, { requestProblemInformation: 0 }, { maximumPacketSize: 30 }]) {
      const peer = await rig.connect({ clientId: 'c', properties })
      peer.send(publishOf('t', 'x', { qos: 2 }))
      const { reason, properties: told } = await peer.take('pubrec')
      answers.push([reason, told?.reasonString])
    }
    expect(answers).toEqual([reasonString, undefined, undefined].map((text) => [0x97, text]))
  })

  it('that the store fails on costs only its connection', async () => {
    const rig = await BrokerRig.start()
    const [peer, other] = [await rig.connect(), await rig.connect()]
    rig.store.onAdmit = (admit, topic) => (topic === 'bad' ? Promise.reject(new Error('Broken.')) : admit())
    peer.send(publishOf('bad', 'x'))
    expect(await peer.lastPackets()).toMatchObject([{ type: 'disconnect', reason: Reason.unspecifiedError }])
    expect(await other.publish('t', 'x')).toBe(0)
  })
})

describe('rights', () => {
  const anonymous = { deny: { publish: ['locked'], subscribe: ['secret'] } }

  it('turn a publish down, and never with an acknowledgement that says yes', async () => {
    const rig = await BrokerRig.start({ anonymous })
    expect(await (await rig.connect()).publish('locked', 'x')).toBe(Reason.notAuthorized)
    const old = await rig.connect({ version: 4 })
    old.send(
      publishOf('locked', 'x', { qos: 0 }),
      publishOf('t', 'x', { id: 1 }),
      publishOf('locked', 'x', { id: 2 }),
    )
    expect(await old.lastPackets()).toEqual([ackOf('puback', 1)])
    expect([await rig.stored('locked'), rig.broker.counts().refused]).toEqual([[], 3])
  })

  it('keep a denied topic from subscriptions, wildcards, groups and retained messages', async () => {
    const rig = await BrokerRig.start({ anonymous })
    const peer = await rig.connect()
    await peer.publish('secret', 'retained', { retain: true })
    const reasons = []
    for (const filter of ['secret', '$share/g/secret', '#', '$share/g/#']) {
      reasons.push(...(await peer.subscribe(filter)).reasons)
    }
    await peer.publish('secret', 'live')
    expect([reasons, await peer.texts()]).toEqual([[0x80, 0x80, 2, 2], []])
  })

  it('hold for what was kept before they changed', async () => {
    const rig = await BrokerRig.start()
    const will = { ...willOf('w'), topic: 'locked' }
    const peer = await rig.subscriber('#', { ...lasting('s', { receiveMaximum: 1 }), will })
    for (const topic of ['secret', 'secret', 'open']) await peer.publish(topic, topic)
    await rig.crash()
    await rig.open({ anonymous })
    expect(await (await rig.connect(lasting('s'))).texts()).toEqual(['open'])
  })

  it("keep a user's session from everybody else", async () => {
    const password = await hashPassword('secret')
    const rig = await BrokerRig.start({ users: { press: { password } }, anonymous: {} })
    const login = { ...lasting('s'), username: 'press', password: Buffer.from('secret') }
    await rig.subscriber('t', lasting('s'))
    const owner = await rig.connect(login)
    expect(owner.connack).toMatchObject({ reason: 0, sessionPresent: false })
    expect((await rig.connect(lasting('s'))).connack.reason).toBe(Reason.notAuthorized)
    const guess = await rig.connect({ ...login, password: Buffer.from('guess') })
    expect(guess.connack.reason).toBe(Reason.badUserNameOrPassword)
    expect(await owner.publish('t', 'still here')).toBe(0)
  })
})

it.each([
  [256, 500, 'puback'],
  [257, 1, 'disconnect'],
  [3, 50_000, 'disconnect'],
])('answers %i user properties of %i bytes with %s', async (count, size, type) => {
  const peer = await (await BrokerRig.start()).connect()
  const userProperties = numbered(count).map((name) => [name, 'x'.repeat(size)] as const)
  peer.send(publishOf('t', 'x', { properties: { userProperties } }))
  expect(await peer.raw.next()).toMatchObject({ type, reason: type === 'puback' ? 0 : Reason.quotaExceeded })
})
