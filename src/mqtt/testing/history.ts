import { expect } from 'vitest'
import { Dice } from '../../model/testing/dice.ts'
import { matches } from '../topic.ts'
import type { Packet, Publish } from '../wire/packets.ts'
import { type BrokerRig, lasting } from './broker-rig.ts'
import { ackOf, answerTo, type Peer, publishOf } from './peer.ts'

const TOPICS = ['a', 'a/b', 'b/b']
const FILTERS = ['a', 'a/#', '+/b', 'a/+']
const JOBS = 'jobs'

type Qos = 1 | 2

/** A subscriber that keeps its side of the session as the standard says, and answers only when told to. */
class Device {
  readonly subscriptions = new Map<string, Qos>()
  /** What the oracle expects, and what came, as `<payload> <QoS> <retain flag>`. */
  readonly expected: string[] = []
  readonly received: string[] = []
  readonly jobs: string[] = []
  peer: Peer | undefined
  readonly #rig: BrokerRig
  readonly #id: string
  /** By packet id, the payloads whose exchange is not known to be complete. */
  readonly #open = new Map<number, string>()
  #unanswered: Packet[] = []
  #window = 0

  constructor(rig: BrokerRig, id: string) {
    this.#rig = rig
    this.#id = id
  }

  async connect(dice: Dice): Promise<Peer> {
    const version = dice.pick([4, 5, 5] as const)
    const receiveMaximum = dice.pick([1, 2, 50])
    this.#window = version === 5 ? receiveMaximum : Infinity
    this.#unanswered = []
    this.peer = await this.#rig.connect({ ...lasting(this.#id, { receiveMaximum }), version })
    return this.peer
  }

  /** Gives false if nothing was left to answer. */
  async answer(countMax: number): Promise<boolean> {
    const peer = this.peer as Peer
    for (const packet of await peer.arrived()) {
      if (packet.type === 'publish') this.#receive(packet)
      this.#unanswered.push(packet)
    }
    expect(this.#unanswered.filter(({ type }) => type === 'publish').length).toBeLessThanOrEqual(this.#window)
    const answers = this.#unanswered.splice(0, countMax).flatMap(answerTo)
    peer.send(...answers)
    await peer.sync()
    for (const { type, id } of answers) if (type !== 'pubrec') this.#open.delete(id)
    return answers.length > 0
  }

  async catchUp(dice: Dice): Promise<Peer> {
    const peer = this.peer ?? (await this.connect(dice))
    while (await this.answer(Infinity));
    return peer
  }

  #receive({ topic, payload, qos, retain, dup, id }: Publish): void {
    const earlier = this.#open.get(id)
    this.#open.set(id, String(payload))
    if (earlier !== undefined)
      expect({ dup, payload: String(payload) }).toEqual({ dup: true, payload: earlier })
    else if (topic === JOBS) this.jobs.push(String(payload))
    else this.received.push(`${payload} ${qos} ${retain}`)
  }
}

/** Plays random publishes, subscriptions, reconnects and crashes, beside a broker that is a few lists. */
class History {
  readonly #rig: BrokerRig
  readonly #dice: Dice
  readonly #devices: Device[]
  readonly #published: Publish[] = []
  #publisher!: Peer

  constructor(rig: BrokerRig, seed: number) {
    this.#rig = rig
    this.#dice = new Dice(seed)
    this.#devices = ['one', 'two', 'three'].map((id) => new Device(rig, id))
  }

  async play(steps: number): Promise<void> {
    const dice = this.#dice
    this.#publisher = await this.#rig.connect(lasting('publisher'))
    for (const device of this.#devices) {
      await (await device.connect(dice)).subscribe(`$share/workers/${JOBS}`)
      await this.#subscribe(device)
    }
    for (let step = 0; step < steps; step++) await this.#step(dice.pick(this.#devices))
    for (const device of this.#devices) await device.catchUp(dice)
    for (const device of this.#devices) await device.catchUp(dice)
    for (const { received, expected } of this.#devices) expect(received).toEqual(expected)
    for (const topic of [...TOPICS, JOBS])
      expect(await this.#rig.stored(topic)).toEqual(this.#payloadsOf(topic))
    expect(this.#devices.flatMap(({ jobs }) => jobs).sort()).toEqual(this.#payloadsOf(JOBS).sort())
  }

  async #step(device: Device): Promise<unknown> {
    const dice = this.#dice
    const roll = dice.below(100)
    if (roll < 35) return this.#publish(this.#burst(() => dice.pick([1, 2])))
    if (roll < 60) return device.peer && device.answer(dice.below(4))
    if (roll < 72) return device.connect(dice)
    if (roll < 80) {
      await device.peer?.vanish()
      device.peer = undefined
      return undefined
    }
    if (roll < 87) return this.#subscribe(device)
    if (roll < 92) {
      const filter = dice.pick(FILTERS)
      device.subscriptions.delete(filter)
      return (device.peer ?? (await device.connect(dice))).unsubscribe(filter)
    }
    return this.#crash()
  }

  async #subscribe(device: Device): Promise<void> {
    const [filter, qos] = [this.#dice.pick(FILTERS), this.#dice.pick([1, 2] as const)]
    await (await device.catchUp(this.#dice)).subscribe(filter, { qos })
    device.subscriptions.set(filter, qos)
    for (const topic of TOPICS.filter((topic) => matches(filter, topic))) {
      const retained = this.#published.findLast((packet) => packet.topic === topic && packet.retain)
      if (retained) device.expected.push(`${retained.payload} ${Math.min(qos, retained.qos)} true`)
    }
    await device.catchUp(this.#dice)
  }

  /** Makes some publishes, and notes who is to get each. */
  #burst(qosOf: () => Qos): Publish[] {
    return this.#dice.list(1, 5, () => {
      const id = this.#published.length + 1
      const fields = { id, qos: qosOf(), retain: this.#dice.chance(20) }
      const packet = publishOf(this.#dice.pick([...TOPICS, JOBS]), String(id), fields)
      this.#published.push(packet)
      for (const { subscriptions, expected } of this.#devices) {
        const granted = [...subscriptions]
          .filter(([filter]) => matches(filter, packet.topic))
          .map(([, qos]) => qos)
        if (granted.length > 0) expected.push(`${id} ${Math.min(packet.qos, Math.max(...granted))} false`)
      }
      return packet
    })
  }

  async #publish(packets: readonly Publish[]): Promise<void> {
    this.#publisher.send(...packets)
    for (const { qos, id } of packets) {
      expect(await this.#publisher.take(qos === 1 ? 'puback' : 'pubrec')).toMatchObject({ id, reason: 0 })
    }
    this.#publisher.send(...packets.filter(({ qos }) => qos === 2).map(({ id }) => ackOf('pubrel', id)))
    await this.#publisher.arrived()
  }

  /** The publisher cannot know whether its last messages reached the disk, and sends them again. */
  async #crash(): Promise<void> {
    const packets = this.#burst(() => 2)
    const stalled = this.#rig.store.stall()
    this.#publisher.send(...packets)
    await stalled
    await this.#rig.crashAndOpen(this.#dice.pick(['before', 'after'] as const))
    for (const device of this.#devices) device.peer = undefined
    this.#publisher = await this.#rig.connect(lasting('publisher'))
    await this.#publish(packets.map((packet) => ({ ...packet, dup: true })))
  }

  #payloadsOf(topic: string): string[] {
    return this.#published.filter((packet) => packet.topic === topic).map(({ payload }) => String(payload))
  }
}

export function playHistory(rig: BrokerRig, seed: number, steps: number): Promise<void> {
  return new History(rig, seed).play(steps)
}
