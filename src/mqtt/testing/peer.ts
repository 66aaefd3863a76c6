import type {
  Ack,
  Connack,
  Packet,
  Properties,
  Publish,
  SubscriptionAck,
  SubscriptionRequest,
} from '../wire/packets.ts'
import type { RawClient } from './raw-client.ts'

export type SubscribeOptions = Partial<SubscriptionRequest> & { readonly properties?: Properties }

/** At QoS 1, unless told otherwise. */
export function publishOf(topic: string, payload: string | Buffer, fields: Partial<Publish> = {}): Publish {
  const id = fields.qos === 0 ? 0 : 1
  return {
    type: 'publish',
    topic,
    payload: Buffer.from(payload),
    qos: 1,
    retain: false,
    dup: false,
    id,
    ...fields,
  }
}

export function ackOf(type: Ack['type'], id: number, reason = 0): Ack {
  return { type, id, reason }
}

export function textsOf(packets: readonly Packet[]): string[] {
  return packets.map((packet) => (packet.type === 'publish' ? packet.payload.toString() : packet.type))
}

/** A connected client that speaks whole exchanges. What comes in between is kept for `arrived`. */
export class Peer {
  readonly raw: RawClient
  readonly connack: Connack
  #kept: Packet[] = []

  constructor(raw: RawClient, connack: Connack) {
    this.raw = raw
    this.connack = connack
  }

  send(...items: (Packet | Buffer)[]): void {
    this.raw.send(...items)
  }

  /** The next packet of this type. */
  async take<Type extends Packet['type']>(type: Type): Promise<Packet & { type: Type }> {
    const index = this.#kept.findIndex((packet) => packet.type === type)
    let packet = index === -1 ? await this.raw.next() : (this.#kept.splice(index, 1)[0] as Packet)
    for (; packet.type !== type; packet = await this.raw.next()) this.#kept.push(packet)
    return packet as Packet & { type: Type }
  }

  /** At QoS 2, unless told otherwise. */
  subscribe(filter: string, { properties, ...options }: SubscribeOptions = {}): Promise<SubscriptionAck> {
    const asked = {
      filter,
      qos: 2,
      noLocal: false,
      retainAsPublished: false,
      retainHandling: 0,
      ...options,
    } as const
    this.send({ type: 'subscribe', id: 1, subscriptions: [asked], properties })
    return this.take('suback')
  }

  unsubscribe(filter: string): Promise<SubscriptionAck> {
    this.send({ type: 'unsubscribe', id: 1, filters: [filter] })
    return this.take('unsuback')
  }

  /** Resolves once it is durable, with the reason code of its acknowledgement. */
  async publish(topic: string, payload: string | Buffer, fields: Partial<Publish> = {}): Promise<number> {
    const packet = publishOf(topic, payload, fields)
    this.send(packet)
    if (packet.qos === 0) return this.sync().then(() => 0)
    const { reason } = await this.take(packet.qos === 1 ? 'puback' : 'pubrec')
    if (packet.qos === 1 || reason !== 0) return reason
    this.send(ackOf('pubrel', packet.id))
    return (await this.take('pubcomp')).reason
  }

  /** Sends them at QoS 1 in one write. */
  async publishAll(topic: string, payloads: readonly string[]): Promise<void> {
    this.send(...payloads.map((payload, index) => publishOf(topic, payload, { id: index + 1 })))
    for (const _ of payloads) await this.take('puback')
  }

  /** Resolves once all that the broker has done so far is durable, as UNSUBACK waits for that. */
  async sync(): Promise<void> {
    await this.unsubscribe('never/subscribed')
  }

  /** All that the broker has for it now. It answers nothing. What waits for one commit leaves with the next. */
  async arrived(): Promise<Packet[]> {
    for (let quiet = 0; quiet < 2; ) {
      const count = this.#kept.length
      await this.sync()
      quiet = this.#kept.length === count ? quiet + 1 : 0
    }
    return this.#kept.splice(0)
  }

  /** Acknowledges messages until no more come. */
  async messages(): Promise<Publish[]> {
    const messages: Publish[] = []
    for (let packets = await this.arrived(); packets.length > 0; packets = await this.arrived()) {
      messages.push(...packets.filter((packet) => packet.type === 'publish'))
      this.send(...packets.flatMap(answerTo))
    }
    return messages
  }

  async texts(): Promise<string[]> {
    return textsOf(await this.messages())
  }

  /** Resolves once the broker has closed the connection. */
  async disconnect(reason = 0, properties?: Properties): Promise<void> {
    this.send({ type: 'disconnect', reason, properties })
    await this.raw.closed
  }

  /** What came until the broker closed the connection. */
  async lastPackets(): Promise<Packet[]> {
    await this.raw.closed
    return [...this.#kept.splice(0), ...this.raw.packets.splice(0)]
  }

  /** Leaves without a DISCONNECT, and resolves once the broker has noticed. */
  async vanish(): Promise<void> {
    this.raw.socket.end()
    await this.raw.closed
  }
}

export function answerTo(packet: Packet): Ack[] {
  if (packet.type === 'pubrel') return [ackOf('pubcomp', packet.id)]
  if (packet.type !== 'publish' || packet.qos === 0) return []
  return [ackOf(packet.qos === 1 ? 'puback' : 'pubrec', packet.id)]
}
