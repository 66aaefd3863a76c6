import { IncomingMessage } from 'node:http'
import type { Duplex } from 'node:stream'
import type { SocketProtocol, SocketRoute } from '../compat/route.ts'
import type { Clock } from '../model/clock.ts'
import type { Logger } from '../model/logger.ts'
import { messageOf } from '../model/problem.ts'
import { Conversation } from './conversation.ts'
import type { Guard } from './guard.ts'

/** The WebSockets of a router. */
export class Sockets {
  readonly #routes: readonly (readonly [RegExp, SocketProtocol])[]
  readonly #guard: Guard
  readonly #clock: Clock
  readonly #logger: Logger
  /** Each has its conversation once the handshake is done. */
  readonly #open = new Map<Duplex, Conversation | undefined>()
  #isStopping = false

  constructor(routes: readonly SocketRoute[], guard: Guard, clock: Clock, logger: Logger) {
    this.#routes = routes.map(({ path, protocol }) => [patternOf(path), protocol])
    this.#guard = guard
    this.#clock = clock
    this.#logger = logger
  }

  letsIn(request: IncomingMessage): boolean {
    return this.#protocolFor(request) !== undefined
  }

  /** For a request that is let in. */
  async accept(request: IncomingMessage, socket: Duplex, head: Buffer): Promise<void> {
    this.#open.set(socket, undefined)
    socket.once('close', () => this.#open.delete(socket))
    try {
      const protocol = this.#protocolFor(request) as SocketProtocol
      const { WebSocketServer } = await import('ws')
      const options = { noServer: true, autoPong: false, maxPayload: protocol.messageBytesMax }
      new WebSocketServer(options).handleUpgrade(request, socket, head, (webSocket) => {
        const conversation = new Conversation(webSocket, protocol, this.#clock, this.#logger)
        this.#open.set(socket, conversation)
        if (this.#isStopping) conversation.stop()
      })
    } catch (error) {
      this.#logger.error({ err: error }, `a WebSocket cannot be opened: ${messageOf(error)}`)
      socket.destroy()
    }
  }

  /** Closes each socket once what it has received is answered. */
  stop(): void {
    this.#isStopping = true
    for (const conversation of this.#open.values()) conversation?.stop()
  }

  async closed(): Promise<void> {
    await Promise.all([...this.#open.keys()].map((socket) => new Promise((end) => socket.once('close', end))))
  }

  destroy(): void {
    for (const socket of this.#open.keys()) socket.destroy()
  }

  #protocolFor(request: IncomingMessage): SocketProtocol | undefined {
    if (!asksForWebSocket(request) || this.#guard.refusal(request.headers)) return undefined
    return this.#routes.find(([pattern]) => pattern.test(request.url ?? ''))?.[1]
  }
}

export function asksForWebSocket({ method, headers }: IncomingMessage): boolean {
  return method === 'GET' && headers.upgrade?.toLowerCase() === 'websocket'
}

/**
 * The class for a server's requests. Node hands every request with an Upgrade header to the `upgrade`
 * listener, also a POST that offers HTTP/2, as Java's client sends. With this class it hands over only
 * those that `upgrades` picks, and all else is served or refused as usual.
 */
export function requestClass(upgrades: (request: IncomingMessage) => boolean): typeof IncomingMessage {
  return class extends IncomingMessage {
    /** Node asks several times, and must hear the same though the router changes. */
    #upgrade: boolean | undefined

    get upgrade(): boolean {
      this.#upgrade ??= this.method === 'CONNECT' || upgrades(this)
      return this.#upgrade
    }

    set upgrade(_asked: boolean) {}
  }
}

function patternOf(path: string): RegExp {
  return new RegExp(`^${path.replace(/\{\w+\}/g, '[^/?]+')}(\\?|$)`)
}
