import { IncomingMessage } from 'node:http'
import type { Duplex } from 'node:stream'
import type { SocketProtocol, SocketRoute } from '../compat/route.ts'
import type { Clock } from '../model/clock.ts'
import type { Logger } from '../model/logger.ts'
import { messageOf } from '../model/problem.ts'
import { Conversation } from './conversation.ts'
import type { Guard } from './guard.ts'

/** The WebSockets of a server. */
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

  /**
   * The class for the server's requests. Node hands every request with an Upgrade header to the `upgrade`
   * listener, also a POST that offers HTTP/2, as Java's client sends. With this class it hands over only
   * the WebSockets that are let in, and all else is served or refused as usual.
   */
  requestClass(): typeof IncomingMessage {
    const isLetIn = (request: IncomingMessage): boolean => this.#protocolFor(request) !== undefined
    return class extends IncomingMessage {
      get upgrade(): boolean {
        return this.method === 'CONNECT' || isLetIn(this)
      }

      set upgrade(_asked: boolean) {}
    }
  }

  /** The server's `upgrade` listener. */
  async accept(request: IncomingMessage, socket: Duplex, head: Buffer): Promise<void> {
    this.#open.set(socket, undefined)
    socket.once('close', () => this.#open.delete(socket))
    // Node has taken its own listener away, and an error without one would end the process.
    socket.on('error', () => socket.destroy())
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

  destroy(): void {
    for (const socket of this.#open.keys()) socket.destroy()
  }

  #protocolFor(request: IncomingMessage): SocketProtocol | undefined {
    if (request.method !== 'GET' || request.headers.upgrade?.toLowerCase() !== 'websocket') return undefined
    if (this.#guard.refusal(request.headers)) return undefined
    return this.#routes.find(([pattern]) => pattern.test(request.url ?? ''))?.[1]
  }
}

function patternOf(path: string): RegExp {
  return new RegExp(`^${path.replace(/\{\w+\}/g, '[^/?]+')}(\\?|$)`)
}
