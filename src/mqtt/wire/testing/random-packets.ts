import type { Dice } from '../../../model/testing/dice.ts'
import type { Qos } from '../../message.ts'
import type { Connect, Packet, Properties, Version } from '../packets.ts'

const WORDS = ['a', 'plant', 'ü', '温度', '😀', '\ufeff', '\ufffd', ' ', '$SYS']
/** On both sides of the sizes at which a length takes one more byte. */
const SIZES = [0, 1, 5, 20, 120, 127, 128, 300]
const LARGE_SIZES = [4096, 16_383, 16_384, 65_535]

/** Makes valid packets of one version. */
export class RandomPackets {
  readonly #dice: Dice
  readonly #version: Version

  constructor(dice: Dice, version: Version) {
    this.#dice = dice
    this.#version = version
  }

  connect(): Connect {
    const dice = this.#dice
    const username = this.#maybe(this.#text())
    const will = {
      topic: this.#topic(),
      payload: this.#bytes(SIZES),
      qos: this.#qos(),
      retain: dice.chance(50),
      properties: this.#some({ ...this.#ofMessage(), willDelayInterval: this.#fourBytes() }),
    }
    return {
      type: 'connect',
      version: this.#version,
      clientId: this.#text(),
      cleanStart: dice.chance(50),
      keepAliveSeconds: dice.below(65_536),
      will: this.#maybe(will),
      username,
      password: username ? this.#maybe(this.#bytes(SIZES)) : undefined,
      properties: this.#some({
        ...this.#ofHandshake(),
        requestProblemInformation: dice.below(2),
        requestResponseInformation: dice.below(2),
      }),
    }
  }

  /** Any that may follow the CONNECT. */
  fromClient(): Packet {
    const dice = this.#dice
    const id = this.#id()
    return dice.oneOf<Packet>(
      () => this.#publish({}),
      () => this.#publish({}),
      () => ({ type: dice.pick(['puback', 'pubrec']), id, ...this.#outcome(0x10, 0x87, 0x99) }),
      () => ({ type: dice.pick(['pubrel', 'pubcomp']), id, ...this.#outcome(0x92) }),
      () => this.#subscribe(),
      () => ({
        type: 'unsubscribe',
        id,
        filters: dice.list(1, 3, () => this.#topic()),
        properties: this.#some({}),
      }),
      () => ({ type: 'pingreq' }),
      () => ({ type: 'disconnect', ...this.#outcome(0x04, 0x81) }),
      () => (this.#version === 5 ? { type: 'auth', ...this.#outcome(0x18, 0x19) } : { type: 'pingreq' }),
    )
  }

  fromServer(): Packet {
    const dice = this.#dice
    const id = this.#id()
    const reply = this.#some({ reasonString: this.#text() })
    const reasons = (...all: number[]): number[] => dice.list(1, 4, () => dice.pick(all))
    return dice.oneOf<Packet>(
      () => this.#connack(),
      () => this.#publish({ subscriptionIdentifiers: dice.list(1, 3, () => this.#subscriptionId()) }),
      () => ({ type: 'suback', id, reasons: reasons(0, 1, 2, 0x80), properties: reply }),
      () => ({
        type: 'unsuback',
        id,
        reasons: this.#version === 5 ? reasons(0, 0x11) : [],
        properties: reply,
      }),
      () => ({ type: 'pingresp' }),
    )
  }

  #connack(): Packet {
    const dice = this.#dice
    return {
      type: 'connack',
      sessionPresent: this.#version > 3 && dice.chance(50),
      reason: dice.pick([0, 0x84, 0x85, 0x86, 0x87, 0x88]),
      properties: this.#some({
        ...this.#ofHandshake(),
        assignedClientIdentifier: this.#text(),
        serverKeepAlive: this.#id(),
        responseInformation: this.#text(),
        serverReference: this.#text(),
        maximumQos: dice.below(2),
        retainAvailable: dice.below(2),
        wildcardSubscriptionAvailable: dice.below(2),
        subscriptionIdentifiersAvailable: dice.below(2),
        sharedSubscriptionAvailable: dice.below(2),
      }),
    }
  }

  #publish(more: Properties): Packet {
    const dice = this.#dice
    const qos = this.#qos()
    return {
      type: 'publish',
      topic: this.#topic(),
      payload: this.#bytes(dice.chance(5) ? LARGE_SIZES : SIZES),
      qos,
      retain: dice.chance(50),
      dup: qos > 0 && dice.chance(50),
      id: qos === 0 ? 0 : this.#id(),
      properties: this.#some({ ...this.#ofMessage(), topicAlias: this.#id(), ...more }),
    }
  }

  #subscribe(): Packet {
    const dice = this.#dice
    const hasOptions = this.#version === 5
    return {
      type: 'subscribe',
      id: this.#id(),
      subscriptions: dice.list(1, 3, () => ({
        filter: this.#topic() + dice.pick(['', '/+', '/#']),
        qos: this.#qos(),
        noLocal: hasOptions && dice.chance(50),
        retainAsPublished: hasOptions && dice.chance(50),
        retainHandling: hasOptions ? dice.pick([0, 1, 2] as const) : 0,
      })),
      properties: this.#some({ subscriptionIdentifiers: [this.#subscriptionId()] }),
    }
  }

  #outcome(...reasons: number[]): { reason: number; properties: Properties | undefined } {
    const reason = this.#version === 5 ? this.#dice.pick([0, ...reasons]) : 0
    return { reason, properties: this.#some({ reasonString: this.#text() }) }
  }

  #ofMessage(): Properties {
    return {
      payloadFormatIndicator: this.#dice.below(2),
      messageExpiryInterval: this.#fourBytes(),
      contentType: this.#text(),
      responseTopic: this.#topic(),
      correlationData: this.#bytes(SIZES),
    }
  }

  #ofHandshake(): Properties {
    return {
      sessionExpiryInterval: this.#fourBytes(),
      receiveMaximum: this.#id(),
      maximumPacketSize: this.#fourBytes() || 1,
      topicAliasMaximum: this.#id(),
      authenticationMethod: this.#text(),
    }
  }

  /** The names of user properties are those whose order the oracle keeps. */
  #some(all: Properties): Properties | undefined {
    const dice = this.#dice
    if (this.#version < 5 || dice.chance(30)) return undefined
    const names = dice.list(1, 4, () => dice.pick(['a', 'b', 'ü'])).sort()
    const userProperties = names.map((name) => [name, this.#text()])
    const chosen = Object.entries({ ...all, userProperties }).filter(() => dice.chance(50))
    return chosen.length === 0 ? undefined : Object.fromEntries(dice.shuffled(chosen))
  }

  #maybe<Value>(value: Value): Value | undefined {
    return this.#dice.chance(50) ? value : undefined
  }

  #text(): string {
    return this.#dice.pick(WORDS).repeat(this.#dice.pick([1, 1, 2, 50]))
  }

  #topic(): string {
    return this.#dice.list(1, 4, () => this.#dice.pick(WORDS)).join('/')
  }

  #bytes(sizes: readonly number[]): Buffer {
    return Buffer.alloc(
      this.#dice.pick(sizes),
      Buffer.from(this.#dice.list(7, 7, () => this.#dice.below(256))),
    )
  }

  #qos(): Qos {
    return this.#dice.pick([0, 1, 2] as const)
  }

  #id(): number {
    return this.#dice.pick([1, 255, 256, 65_535])
  }

  #subscriptionId(): number {
    return this.#dice.pick([1, 127, 128, 16_383, 16_384, 2_097_151, 2_097_152, 268_435_455])
  }

  #fourBytes(): number {
    return this.#dice.pick([0, 60, 2 ** 31, 2 ** 32 - 1])
  }
}
