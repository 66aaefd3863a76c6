import { protocolError } from './cursor.ts'
import { type Dialect, decode } from './decode.ts'
import { Framer } from './framer.ts'
import type { Packet, Version } from './packets.ts'

/** What a stranger can make the broker hold. It leaves room for the largest will beside a long token. */
export const CONNECT_BYTES_MAX = 80 * 1024

const CONNECT_BYTE = 0x10

/** Reads what one client sends: a CONNECT, and then other packets that clients may send. */
export class PacketReader implements Dialect {
  version: Version = 4
  readonly #framer = new Framer()
  readonly #packetBytesMax: number
  #hasConnect = false

  constructor(packetBytesMax: number) {
    this.#packetBytesMax = packetBytesMax
  }

  get hasConnect(): boolean {
    return this.#hasConnect
  }

  get unreadBytes(): number {
    return this.#framer.unreadBytes
  }

  push(chunk: Buffer): void {
    this.#framer.push(chunk)
  }

  /** Gives undefined until more bytes come. After it has thrown a `Refusal`, it must not be asked again. */
  next(): Packet | undefined {
    const { firstByte } = this.#framer
    if (firstByte === undefined) return undefined
    if ((firstByte === CONNECT_BYTE) === this.#hasConnect) {
      throw protocolError(
        this.#hasConnect ? 'CONNECT is sent a second time.' : 'The first packet is not CONNECT.',
      )
    }
    const bytesMax = this.#hasConnect
      ? this.#packetBytesMax
      : Math.min(this.#packetBytesMax, CONNECT_BYTES_MAX)
    const cursor = this.#framer.next(bytesMax)
    if (!cursor) return undefined
    const packet = decode(cursor, this)
    checkSender(packet)
    this.#hasConnect = true
    return packet
  }

  clear(): void {
    this.#framer.clear()
  }
}

function checkSender(packet: Packet): void {
  const { type } = packet
  if (type === 'connack' || type === 'suback' || type === 'unsuback' || type === 'pingresp') {
    throw protocolError(`Only a server sends ${type.toUpperCase()}.`)
  }
  if (type === 'publish' && packet.properties?.subscriptionIdentifiers) {
    throw protocolError('Only a server sends a subscription identifier in PUBLISH.')
  }
}
