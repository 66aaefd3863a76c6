import type { WebSocket } from 'ws'
import type { SocketProtocol } from '../compat/route.ts'
import type { Clock } from '../model/clock.ts'
import type { Logger } from '../model/logger.ts'
import { messageOf } from '../model/problem.ts'

/** With this much waiting for an answer, the socket is not read. */
const INBOX_MESSAGES_MAX = 2048
const INBOX_BYTES_MAX = 2 * 2 ** 20

/** The codes are those of RFC 6455, section 7.4.1. */
const ENDINGS = {
  idle: [1000, 'The socket was idle for too long. Connect again.'],
  stopping: [1001, 'The server is stopping. Resend what has no reply.'],
  failed: [1011, 'The server failed. Connect again, and resend what has no OK.'],
} as const

type Ending = keyof typeof ENDINGS

/**
 * Answers the messages of one socket in order, taking all that wait at once. The next are taken only
 * when the replies have left, so a client that does not read them is not read either.
 */
export class Conversation {
  readonly #socket: WebSocket
  readonly #protocol: SocketProtocol
  readonly #clock: Clock
  readonly #logger: Logger
  readonly #inbox: Buffer[] = []
  #inboxBytes = 0
  #isBusy = false
  /** The latest ping, while a pong is on its way out. */
  #ping: Buffer | undefined
  #ending: Ending | undefined
  #cancelIdleTimer: (() => void) | undefined

  constructor(socket: WebSocket, protocol: SocketProtocol, clock: Clock, logger: Logger) {
    this.#socket = socket
    this.#protocol = protocol
    this.#clock = clock
    this.#logger = logger
    socket.on('message', (message) => this.#receive(message as Buffer))
    socket.on('ping', (data) => this.#pong(data))
    socket.on('error', (error) => logger.warn({}, `a WebSocket was closed: ${error.message}`))
    socket.on('close', () => this.#cancelIdleTimer?.())
    this.#awaitClient()
  }

  /** Answers what has been received, and then closes the socket. */
  stop(): void {
    this.#ending ??= 'stopping'
    if (!this.#isBusy) this.#close(this.#ending)
  }

  #receive(message: Buffer): void {
    if (this.#ending) return
    this.#inbox.push(message)
    this.#inboxBytes += message.length
    if (this.#inbox.length >= INBOX_MESSAGES_MAX || this.#inboxBytes >= INBOX_BYTES_MAX) this.#socket.pause()
    if (this.#isBusy) return
    this.#isBusy = true
    // The other messages of the same read come first, and share the commit.
    queueMicrotask(() => this.#work())
  }

  async #work(): Promise<void> {
    try {
      while (this.#inbox.length > 0) await this.#answerInbox()
    } catch (error) {
      this.#logger.error({ err: error }, `a WebSocket failed: ${messageOf(error)}`)
      this.#ending = 'failed'
    }
    this.#isBusy = false
    if (this.#ending) this.#close(this.#ending)
  }

  async #answerInbox(): Promise<void> {
    const messages = this.#inbox.splice(0)
    this.#inboxBytes = 0
    this.#socket.resume()
    this.#cancelIdleTimer?.()
    const { replies, failure } = await this.#protocol.answer(messages)
    this.#awaitClient()
    for (const reply of replies.slice(0, -1)) this.#socket.send(reply)
    await new Promise((resolve) => this.#socket.send(replies.at(-1) as string, resolve))
    if (failure) throw failure
  }

  /** One at a time, or pongs would pile up for a client that does not read. */
  #pong(ping: Buffer): void {
    const isPonging = this.#ping !== undefined
    this.#ping = ping
    if (isPonging) return
    this.#socket.pong(ping, false, () => {
      const latest = this.#ping
      this.#ping = undefined
      if (latest && latest !== ping) this.#pong(latest)
    })
  }

  #awaitClient(): void {
    if (this.#socket.readyState !== this.#socket.OPEN) return
    this.#cancelIdleTimer = this.#clock.after(this.#protocol.idleMs, () => this.#close('idle'))
  }

  #close(ending: Ending): void {
    const [code, reason] = ENDINGS[ending]
    this.#ending = ending
    // The client's own closing frame may lie behind messages that are now dropped.
    this.#socket.resume()
    this.#socket.close(code, reason)
  }
}
