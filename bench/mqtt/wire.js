// Just enough MQTT 3.1.1, on bare sockets. The clients share their cores with the broker that they measure.

import { connect } from 'node:net'

export const [CONNACK, PUBLISH, PUBACK, SUBACK, PINGRESP] = [2, 3, 4, 9, 13]
export const PINGREQ = Buffer.from([0xc0, 0])

const KEEP_ALIVE_SECONDS = 600
const CLEAN_SESSION = 2
const HEADER_BYTES = 2
/** Shared by all sockets, as each read is dealt with before the next. */
const READ_BUFFER = Buffer.allocUnsafe(65_536)

/** @typedef {(type: number, bytes: Buffer, start: number, end: number) => void} OnPacket Its body lasts for the call. */

/** A connection on which every packet is shorter than 128 bytes. A fault of the broker ends the process. */
export class Client {
  /** @type {OnPacket} */
  onPacket = (type) => {
    throw new Error(`The broker sent a packet of type ${type} unasked.`)
  }
  /** Called after the packets of each read. */
  onRead = () => {}
  #socket
  /** @type {Buffer | undefined} */
  #unfinished

  /** @param {number} port */
  constructor(port) {
    const onread = { buffer: READ_BUFFER, callback: (length) => this.#read(length) }
    this.#socket = connect({ host: '127.0.0.1', port, noDelay: true, onread }).on('end', () => {
      throw new Error('The broker closed a connection.')
    })
  }

  /**
   * @param {number} port
   * @param {string} clientId
   */
  static async connect(port, clientId) {
    const client = new Client(port)
    const head = [text('MQTT'), Buffer.from([4, CLEAN_SESSION]), twoBytes(KEEP_ALIVE_SECONDS)]
    const [, code] = await client.ask(packet(0x10, ...head, text(clientId)), CONNACK)
    if (code !== 0) throw new Error(`The broker refused ${clientId} with code ${code}.`)
    return client
  }

  /** @param {string} filter Taken at QoS 1. */
  async subscribe(filter) {
    const [, , qos] = await this.ask(packet(0x82, twoBytes(1), text(filter), Buffer.from([1])), SUBACK)
    if (qos !== 1) throw new Error(`The broker answered a subscription to ${filter} with ${qos}.`)
  }

  /**
   * @param {Buffer} request
   * @param {number} answerType
   * @returns {Promise<Buffer>} The body of the answer.
   */
  ask(request, answerType) {
    const usual = this.onPacket
    return new Promise((resolve) => {
      this.onPacket = (type, bytes, start, end) => {
        if (type !== answerType) return usual(type, bytes, start, end)
        this.onPacket = usual
        resolve(Buffer.from(bytes.subarray(start, end)))
      }
      this.send(request)
    })
  }

  /** @param {Buffer} bytes */
  send(bytes) {
    this.#socket.write(bytes)
  }

  close() {
    this.#socket.destroy()
  }

  /** @param {number} length */
  #read(length) {
    const earlier = this.#unfinished
    const bytes = earlier ? Buffer.concat([earlier, READ_BUFFER.subarray(0, length)]) : READ_BUFFER
    const end = earlier ? bytes.length : length
    let at = 0
    while (at + HEADER_BYTES <= end && at + HEADER_BYTES + bytes[at + 1] <= end) {
      const next = at + HEADER_BYTES + bytes[at + 1]
      this.onPacket(bytes[at] >> 4, bytes, at + HEADER_BYTES, next)
      at = next
    }
    this.#unfinished = at < end ? Buffer.from(bytes.subarray(at, end)) : undefined
    this.onRead()
  }
}

/**
 * At QoS 1. The packet id, which is left at 0, comes just before the payload.
 * @param {string} topic
 * @param {string} payload
 */
export function publishPacket(topic, payload) {
  return packet(0x32, text(topic), twoBytes(0), Buffer.from(payload))
}

/** @param {number} packetId */
export function pubackPacket(packetId) {
  return packet(0x40, twoBytes(packetId))
}

/**
 * @param {number} firstByte
 * @param {Buffer[]} parts
 */
function packet(firstByte, ...parts) {
  const body = Buffer.concat(parts)
  if (body.length > 127) throw new Error('A packet is too long for a length of one byte.')
  return Buffer.concat([Buffer.from([firstByte, body.length]), body])
}

/** @param {string} value */
function text(value) {
  return Buffer.concat([twoBytes(Buffer.byteLength(value)), Buffer.from(value)])
}

/** @param {number} value */
function twoBytes(value) {
  return Buffer.from([value >> 8, value & 0xff])
}
