// Clients that keep their half of a session, as the standard asks, while the broker is killed.

import { RawClient } from '../../src/mqtt/testing/raw-client.ts'
import type { Packet } from '../../src/mqtt/wire/packets.ts'

const WINDOW = 10

abstract class Device {
  readonly name: string
  #hasSession = false

  constructor(name: string) {
    this.name = name
  }

  /** Resolves once it is connected, with a promise for the end of that connection. */
  async connect(broker: string): Promise<{ ended: Promise<void> }> {
    const client = await RawClient.open(broker, 4)
    const { sessionPresent } = await client.connect({ clientId: this.name, cleanStart: false })
    if (sessionPresent !== this.#hasSession) throw new Error(`${this.name} has lost its session`)
    this.#hasSession = true
    await this.begin(client, sessionPresent)
    return { ended: this.#follow(client) }
  }

  protected abstract begin(client: RawClient, isResumed: boolean): Promise<void> | void
  protected abstract answer(packet: Packet, client: RawClient): void

  async #follow(client: RawClient): Promise<void> {
    for (;;) {
      const packet = await client.next().catch(() => undefined)
      if (!packet) return
      this.answer(packet, client)
    }
  }
}

/** Publishes 1, 2, 3… to its own topic. It never sends again what was acknowledged. */
export class Sensor extends Device {
  readonly qos: 1 | 2
  sent = 0
  /** How many publishes it had to send again. */
  resent = 0
  isStopping = false
  readonly #flights = new Map<number, { readonly count: number; isReceived: boolean }>()

  constructor(name: string, qos: 1 | 2) {
    super(name)
    this.qos = qos
  }

  get isSettled(): boolean {
    return this.#flights.size === 0
  }

  protected begin(client: RawClient): void {
    for (const [id, { count, isReceived }] of this.#flights) {
      if (!isReceived) this.resent++
      client.send(isReceived ? { type: 'pubrel', id, reason: 0 } : this.#publish(id, count, true))
    }
    this.#fill(client)
  }

  protected answer(packet: Packet, client: RawClient): void {
    if (packet.type === 'pubrec') {
      Object.assign(this.#flights.get(packet.id) ?? {}, { isReceived: true })
      client.send({ type: 'pubrel', id: packet.id, reason: 0 })
    } else if (packet.type === 'puback' || packet.type === 'pubcomp') {
      this.#flights.delete(packet.id)
      this.#fill(client)
    }
  }

  /** It uses few packet ids, so that one that the broker wrongly remembers costs a message. */
  #fill(client: RawClient): void {
    for (let id = 1; id <= WINDOW && !this.isStopping; id++) {
      if (this.#flights.has(id)) continue
      this.#flights.set(id, { count: ++this.sent, isReceived: false })
      client.send(this.#publish(id, this.sent, false))
    }
  }

  #publish(id: number, count: number, dup: boolean): Packet {
    const [topic, payload] = [`plant/${this.name}`, Buffer.from(String(count))]
    return { type: 'publish', topic, payload, qos: this.qos, retain: false, dup, id }
  }
}

/** Subscribes at QoS 2, and notes each message once. */
export class Monitor extends Device {
  readonly #filter: string
  readonly #received = new Set<number>()
  /** The payloads, by topic. */
  readonly seen = new Map<string, number[]>()

  constructor(name: string, filter: string) {
    super(name)
    this.#filter = filter
  }

  protected async begin(client: RawClient, isResumed: boolean): Promise<void> {
    if (isResumed) return
    const terms = { qos: 2, noLocal: false, retainAsPublished: false, retainHandling: 0 } as const
    client.send({ type: 'subscribe', id: 1, subscriptions: [{ filter: this.#filter, ...terms }] })
    await client.expect('suback')
  }

  protected answer(packet: Packet, client: RawClient): void {
    if (packet.type === 'pubrel') {
      this.#received.delete(packet.id)
      client.send({ type: 'pubcomp', id: packet.id, reason: 0 })
    } else if (packet.type === 'publish') {
      const { topic, payload, id } = packet
      if (!this.seen.has(topic)) this.seen.set(topic, [])
      if (!this.#received.has(id)) this.seen.get(topic)?.push(Number(payload))
      this.#received.add(id)
      client.send({ type: 'pubrec', id, reason: 0 })
    }
  }
}
