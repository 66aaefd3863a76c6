import type { Socket } from 'node:net'
import type { Clock } from '../../model/clock.ts'
import type { Logger } from '../../model/logger.ts'
import type { MqttSettings } from '../settings.ts'
import { sparingly, type Warn } from '../sparingly.ts'
import type { Link, Transport } from './link.ts'

type Peer = Pick<Socket | Link, 'remoteAddress' | 'remotePort'>

/** Counts the connections of all listeners, and gives each one deadline for its handshakes and its CONNECT. */
export class Gate {
  readonly warn: Warn
  readonly #settings: MqttSettings
  readonly #clock: Clock
  readonly #links = new Set<Link>()
  /** Those that have sent no CONNECT yet. By peer, as TLS does not tell which socket it has wrapped. */
  readonly #newcomers = new Map<string, { readonly socket: Socket; cancelDeadline(): void }>()
  #sockets = 0
  readonly #whenEmpty: (() => void)[] = []

  constructor(settings: MqttSettings, clock: Clock, logger: Logger) {
    this.#settings = settings
    this.#clock = clock
    this.warn = sparingly(logger, clock)
  }

  /** Closes the socket if it gives false. */
  letsIn(socket: Socket, transport: Transport): boolean {
    const { connectionsMax, connectTimeout } = this.#settings
    const isFull = this.#sockets >= connectionsMax
    if (isFull)
      this.warn({ connectionsMax }, 'MQTT connections are refused, as mqtt.connectionsMax is reached')
    if (isFull || socket.remoteAddress === undefined) {
      socket.destroy()
      return false
    }
    this.#sockets++
    const peer = keyOf(socket, transport)
    // A peer that comes again from the same port has given up its earlier attempt.
    this.#settle(peer)?.destroy()
    this.#newcomers.set(peer, {
      socket,
      cancelDeadline: this.#clock.after(connectTimeout, () => socket.destroy()),
    })
    socket.on('close', () => {
      this.#sockets--
      if (this.#newcomers.get(peer)?.socket === socket) this.#settle(peer)
      this.#tellIfEmpty()
    })
    return true
  }

  opened(link: Link): void {
    this.#links.add(link)
  }

  connected(link: Link): void {
    this.#settle(keyOf(link, link.transport))
  }

  closed(link: Link): void {
    this.#links.delete(link)
    this.#tellIfEmpty()
  }

  /** Cuts off the newcomers, ends the links, and resolves once all have closed. */
  close(): Promise<void> {
    for (const { socket } of this.#newcomers.values()) socket.destroy()
    for (const link of this.#links) link.end()
    return new Promise((resolve) => {
      this.#whenEmpty.push(resolve)
      this.#tellIfEmpty()
    })
  }

  #tellIfEmpty(): void {
    if (this.#sockets === 0 && this.#links.size === 0) for (const tell of this.#whenEmpty.splice(0)) tell()
  }

  #settle(peer: string): Socket | undefined {
    const newcomer = this.#newcomers.get(peer)
    this.#newcomers.delete(peer)
    newcomer?.cancelDeadline()
    return newcomer?.socket
  }
}

function keyOf({ remoteAddress, remotePort }: Peer, transport: Transport): string {
  return `${transport} ${remoteAddress} ${remotePort}`
}
