import { once } from 'node:events'
import { connect } from 'node:net'
import type { Duplex } from 'node:stream'
import { type ConnectionOptions, connect as connectTls } from 'node:tls'
import { type ClientOptions, createWebSocketStream, WebSocket } from 'ws'
import { decode } from '../wire/decode.ts'
import { encode } from '../wire/encode.ts'
import { Framer } from '../wire/framer.ts'
import type { Connack, Connect, Packet, Version } from '../wire/packets.ts'

type PacketOf<Type, Candidate = Packet> = Candidate extends { type: infer Own }
  ? Type extends Own
    ? Candidate
    : never
  : never

/** A client that sends whatever it is told to, and answers nothing by itself. */
export class RawClient {
  readonly version: Version
  /** Pause it to stop reading. */
  readonly socket: Duplex
  /** What has come and has not been taken by `next`. */
  readonly packets: Packet[] = []
  readonly closed: Promise<void>
  isClosed = false
  #waiting: (() => void)[] = []

  /** The URL begins with mqtt, mqtts, ws or wss. */
  static async open(url: string, version: Version = 5, options: ConnectionOptions & ClientOptions = {}) {
    const { protocol, hostname, port } = new URL(url)
    if (protocol.startsWith('ws')) {
      const webSocket = new WebSocket(url, 'mqtt', options)
      const stream = createWebSocketStream(webSocket)
      const client = new RawClient(
        stream.on('end', () => stream.destroy()),
        version,
      )
      await once(webSocket, 'open')
      return client
    }
    const address = { host: hostname.replace(/[[\]]/g, ''), port: Number(port) }
    const isSecure = protocol === 'mqtts:'
    const socket = isSecure ? connectTls({ ...address, ...options }) : connect(address)
    const client = new RawClient(socket.setNoDelay(), version)
    await once(socket, isSecure ? 'secureConnect' : 'connect')
    return client
  }

  constructor(socket: Duplex, version: Version) {
    this.socket = socket
    this.version = version
    const framer = new Framer()
    socket.on('error', () => socket.destroy())
    socket.on('data', (chunk) => {
      framer.push(chunk)
      for (let cursor = framer.next(Infinity); cursor; cursor = framer.next(Infinity)) {
        this.packets.push(decode(cursor, { version }))
      }
      this.#wake()
    })
    this.closed = new Promise((resolve) => {
      socket.once('close', () => {
        this.isClosed = true
        this.#wake()
        resolve()
      })
    })
  }

  /** Sends all in one write. */
  send(...items: (Packet | Buffer)[]): void {
    this.socket.write(
      Buffer.concat(items.map((item) => (Buffer.isBuffer(item) ? item : encode(item, this.version)))),
    )
  }

  /** Rejects if the connection closes first. */
  async next(): Promise<Packet> {
    while (this.packets.length === 0) {
      if (this.isClosed) throw new Error('The connection closed before a packet came.')
      await new Promise<void>((resolve) => this.#waiting.push(resolve))
    }
    return this.packets.shift() as Packet
  }

  /** Rejects if the next packet is of another type. */
  async expect<Type extends Packet['type']>(type: Type): Promise<PacketOf<Type>> {
    const packet = await this.next()
    if (packet.type !== type) throw new Error(`Expected ${type}, but got ${JSON.stringify(packet)}.`)
    return packet as PacketOf<Type>
  }

  connect(fields: Partial<Connect> = {}): Promise<Connack> {
    this.send({
      type: 'connect',
      version: this.version,
      clientId: '',
      cleanStart: true,
      keepAliveSeconds: 0,
      ...fields,
    })
    return this.expect('connack')
  }

  destroy(): void {
    this.socket.destroy()
  }

  #wake(): void {
    for (const wake of this.#waiting.splice(0)) wake()
  }
}
