import { FIRST_SERIAL, machineOf, PUBLISHERS, payloadOf, topicOf } from './readings.js'
import { Client, PUBACK, publishPacket } from './wire.js'

const DIGIT_ZERO = 0x30

/** Publishes one machine's readings at QoS 1, and throws at an acknowledgement that is out of turn. */
export class Publisher {
  sent = 0
  acknowledged = 0
  /** How many it keeps in flight by itself. */
  #window = 0
  #client
  #template
  #packetIdAt
  #lastDigitAt

  /**
   * @param {Client} client
   * @param {number} publisher
   */
  constructor(client, publisher) {
    const payload = payloadOf(publisher, 0)
    this.#client = client
    this.#template = publishPacket(topicOf(publisher), payload)
    this.#packetIdAt = this.#template.length - payload.length - 2
    this.#lastDigitAt = this.#template.indexOf(`${FIRST_SERIAL}`) + `${FIRST_SERIAL}`.length - 1
    client.onRead = () => this.#fillWindow()
    client.onPacket = (type, bytes, start) => {
      if (type === PUBACK && bytes.readUInt16BE(start) === packetIdOf(this.acknowledged++)) return
      throw new Error(`${machineOf(publisher)} got a packet of type ${type} that is not its next PUBACK.`)
    }
  }

  /** @param {number} port */
  static connectAll(port) {
    const connect = async (_, at) => new Publisher(await Client.connect(port, machineOf(at)), at)
    return Promise.all(Array.from({ length: PUBLISHERS }, connect))
  }

  get isSettled() {
    return this.acknowledged === this.sent
  }

  /** @param {number} window */
  keepInFlight(window) {
    this.#window = window
    this.#fillWindow()
  }

  /**
   * In one write.
   * @param {number} count
   */
  publish(count) {
    const { length } = this.#template
    const bytes = Buffer.allocUnsafe(count * length)
    for (let start = 0; start < bytes.length; start += length) {
      bytes.set(this.#template, start)
      bytes.writeUInt16BE(packetIdOf(this.sent), start + this.#packetIdAt)
      for (let rest = this.sent++, at = start + this.#lastDigitAt; rest > 0; rest = Math.floor(rest / 10))
        bytes[at--] = DIGIT_ZERO + (rest % 10)
    }
    this.#client.send(bytes)
  }

  close() {
    this.#client.close()
  }

  #fillWindow() {
    const room = this.#window - (this.sent - this.acknowledged)
    if (room > 0) this.publish(room)
  }
}

/** @param {number} number */
function packetIdOf(number) {
  return (number % 65_535) + 1
}
