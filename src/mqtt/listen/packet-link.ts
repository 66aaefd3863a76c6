import type { Socket } from 'node:net'
import type { Logger } from '../../model/logger.ts'
import { isLarge } from '../message.ts'
import { encode } from '../wire/encode.ts'
import { type Packet, Refusal, type Version } from '../wire/packets.ts'
import { PacketReader } from '../wire/reader.ts'
import type { Bulk } from './bulk.ts'
import type { Accept, Link, LinkHandler, Transport } from './link.ts'

/** Unsent bytes from which a link is congested. */
const CONGESTED_BYTES = 64 * 1024
/** A client that asks for this much more in replies while it reads nothing is not read either. */
const OVERRUN_BYTES_MAX = 1024 * 1024
/** A paused link reads this far ahead, so that a short pause costs no system call. */
const READ_AHEAD_BYTES = 16 * 1024
/** How long a client has to read the last words and close. Closing first could reset them away. */
const LINGER_MS = 1000

/** What moves a link's bytes. A socket is one. */
export interface Carrier {
  readonly writableLength: number
  readonly writable: boolean
  write(bytes: Buffer, written?: () => void): void
  pause(): void
  resume(): void
  end(): void
  destroy(): void
}

/** What the links of one listener share. */
export interface LinkContext {
  readonly transport: Transport
  readonly packetBytesMax: number
  readonly accept: Accept
  readonly logger: Logger
  readonly bulk: Bulk
  readonly roll: {
    opened(link: Link): void
    /** Its CONNECT has come. */
    connected(link: Link): void
    closed(link: Link): void
  }
}

export class PacketLink implements Link {
  readonly remoteAddress: string
  readonly remotePort: number
  readonly #carrier: Carrier
  readonly #context: LinkContext
  readonly #reader: PacketReader
  readonly #handler: LinkHandler
  #state: 'open' | 'ending' | 'closed' = 'open'
  #client: 'sending' | 'done' | 'gone' = 'sending'
  #isPaused = false
  #isCarrierPaused = false
  #corked: Buffer[] | undefined
  #corkedBytes = 0
  /** What was written since it became congested, or undefined if it is not. */
  #overrunBytes: number | undefined
  #linger: NodeJS.Timeout | undefined

  constructor(carrier: Carrier, socket: Socket, context: LinkContext) {
    this.remoteAddress = socket.remoteAddress ?? ''
    this.remotePort = socket.remotePort ?? 0
    this.#carrier = carrier
    this.#context = context
    this.#reader = new PacketReader(context.packetBytesMax)
    context.roll.opened(this)
    this.#handler = context.accept(this)
  }

  get transport(): Transport {
    return this.#context.transport
  }

  get version(): Version {
    return this.#reader.version
  }

  get hasConnect(): boolean {
    return this.#reader.hasConnect
  }

  get isCongested(): boolean {
    return this.#overrunBytes !== undefined
  }

  send(packet: Packet): void {
    this.write(encode(packet, this.version))
  }

  write(bytes: Buffer): void {
    if (this.#state !== 'open') return
    if (this.#corked) this.#corked.push(bytes)
    else {
      this.#corked = [bytes]
      process.nextTick(() => this.#flushInTurn())
    }
    this.#corkedBytes += bytes.length
    if (this.#overrunBytes !== undefined) this.#overrunBytes += bytes.length
    else if (this.#unsentBytes >= CONGESTED_BYTES) this.#overrunBytes = 0
  }

  pause(): void {
    this.#isPaused = true
  }

  resume(): void {
    if (!this.#isPaused) return
    this.#isPaused = false
    process.nextTick(() => this.#handOver())
  }

  end(): void {
    if (this.#state !== 'open') return
    this.#flush()
    this.#stopReading()
    if (this.#client === 'gone') return
    this.#carrier.end()
    this.#linger = setTimeout(() => this.#carrier.destroy(), LINGER_MS)
  }

  destroy(): void {
    if (this.#state === 'open') this.#stopReading()
    this.#carrier.destroy()
  }

  /** For the carrier. */
  received(chunk: Buffer): void {
    if (this.#state !== 'open') return
    this.#reader.push(chunk)
    this.#handOver()
  }

  /** For the carrier: the client sends no more. If it is `gone`, nothing reaches it either. */
  clientIs(state: 'done' | 'gone'): void {
    if (this.#client !== 'gone') this.#client = state
    this.#handOver()
  }

  /** Tells the handler why the client's bytes cannot be read, and ends. */
  refuse(refusal: Refusal): void {
    if (this.#state === 'open') this.#guarded(() => this.#handler.refused(refusal))
    this.end()
  }

  get #unsentBytes(): number {
    return this.#corkedBytes + this.#carrier.writableLength
  }

  get #isHeldUp(): boolean {
    return this.#isPaused || ((this.#overrunBytes ?? 0) > OVERRUN_BYTES_MAX && this.#client !== 'gone')
  }

  #handOver(): void {
    this.#guarded(() => this.#handOverPackets())
    if (this.#client !== 'sending' && !this.#isHeldUp) this.end()
    if (this.#client === 'gone' && this.#state === 'ending') this.#close()
    else this.#pauseCarrier(this.#isHeldUp && this.#reader.unreadBytes >= READ_AHEAD_BYTES)
  }

  #handOverPackets(): void {
    while (this.#state === 'open' && !this.#isHeldUp) {
      const packet = this.#reader.next()
      if (!packet) return
      if (packet.type === 'connect') this.#context.roll.connected(this)
      this.#handler.packet(packet)
    }
  }

  /** A fault that one client brings out costs only that client its connection. */
  #guarded(work: () => void): void {
    try {
      work()
    } catch (error) {
      if (error instanceof Refusal) this.refuse(error)
      else {
        this.#context.logger.error({ err: error, address: this.remoteAddress }, 'an MQTT connection failed')
        this.destroy()
      }
    }
  }

  #pauseCarrier(isPaused: boolean): void {
    if (isPaused === this.#isCarrierPaused) return
    this.#isCarrierPaused = isPaused
    if (isPaused) this.#carrier.pause()
    else this.#carrier.resume()
  }

  #flushInTurn(): void {
    if (this.#corked?.some(isLarge)) this.#context.bulk.add(() => this.#flush())
    else this.#flush()
  }

  /** Small packets are joined, and large bytes go as they are. Says how many bytes there were. */
  #flush(): number {
    const corked = this.#corked
    const count = this.#corkedBytes
    this.#corked = undefined
    this.#corkedBytes = 0
    if (!corked || !this.#carrier.writable) return 0
    let start = 0
    for (let end = 1; end < corked.length; end++) {
      if (!isLarge(corked[end - 1] as Buffer) && !isLarge(corked[end] as Buffer)) continue
      this.#carrier.write(joined(corked.slice(start, end)))
      start = end
    }
    const bytes = joined(start === 0 ? corked : corked.slice(start))
    // Waiting for the next turn keeps a quick reader of a long backlog from having the event loop to itself.
    this.#carrier.write(bytes, this.isCongested ? () => setImmediate(() => this.#checkDrained()) : undefined)
    return count
  }

  #checkDrained(): void {
    if (this.#state !== 'open' || !this.isCongested || this.#unsentBytes >= CONGESTED_BYTES) return
    this.#overrunBytes = undefined
    this.#guarded(() => this.#handler.drained())
    this.#handOver()
  }

  #stopReading(): void {
    this.#state = 'ending'
    this.#reader.clear()
    this.#pauseCarrier(false)
    if (this.#client === 'gone') process.nextTick(() => this.#close())
  }

  #close(): void {
    if (this.#state === 'closed') return
    this.#state = 'closed'
    clearTimeout(this.#linger)
    this.#context.roll.closed(this)
    this.#guarded(() => this.#handler.closed())
  }
}

function joined(pieces: readonly Buffer[]): Buffer {
  return pieces.length === 1 ? (pieces[0] as Buffer) : Buffer.concat(pieces)
}

function ignore(): void {}

export function linkSocket(socket: Socket, context: LinkContext): void {
  const link = new PacketLink(socket, socket, context)
  socket.on('data', (chunk: Buffer) => link.received(chunk))
  socket.on('end', () => link.clientIs('done'))
  socket.on('close', () => link.clientIs('gone'))
  // `close` follows.
  socket.on('error', ignore)
}
