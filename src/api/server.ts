import { once } from 'node:events'
import { createServer, type Server as HttpServer, type IncomingMessage, ServerResponse } from 'node:http'
import { type AddressInfo, isIPv6, type Socket } from 'node:net'
import { MillraceError, messageOf, type Problem } from '../model/problem.ts'
import type { ServerSettings } from '../project/settings.ts'
import { HEADER_BYTES_MAX, type Router } from './router.ts'
import { asksForWebSocket, requestClass } from './sockets.ts'

const REQUEST_MS_MAX = 600_000
/** Longer than load balancers keep an idle connection, so that it is they who close it. */
const KEEP_ALIVE_MS = 72_000
/** How long requests in progress may hold up a stop, or a change of routers. */
const GRACE_MS = 5000
const IDLE_SWEEP_MS = 20
/** Connections that may wait to be accepted. A burst overflows Node's 511, and its clients are reset. */
const BACKLOG = 4096

/** Listens, and hands each request to one router. The port and its connections outlast a change of routers. */
export class Server {
  readonly #http: HttpServer
  #router: Router
  /** Earlier routers that still have requests in progress. */
  readonly #retiring = new Set<Router>()
  /** Between `hold` and `release`, what hands on each request that has come. Each waits in its socket. */
  #held: Set<() => void> | undefined

  constructor(router: Router) {
    this.#router = router
    // Only the next router can tell whether a WebSocket that is held will be let in.
    const upgrades = (request: IncomingMessage): boolean =>
      this.#held ? asksForWebSocket(request) : this.#router.sockets.letsIn(request)
    this.#http = createServer({
      maxHeaderSize: HEADER_BYTES_MAX,
      requestTimeout: REQUEST_MS_MAX,
      keepAliveTimeout: KEEP_ALIVE_MS,
      IncomingMessage: requestClass(upgrades),
    })
    this.#http.on('request', (request, response) => {
      if (!this.#held || this.#router.isProbe(request)) this.#router.route(request, response)
      else this.#whenReleased(request, () => this.#router.route(request, response))
    })
    this.#http.on('upgrade', (request, socket, head) => {
      // Node has taken its own listener away, and an error without one would end the process.
      socket.on('error', () => socket.destroy())
      this.#whenReleased(request, () => this.#upgrade(request, socket as Socket, head))
    })
    this.#http.on('clientError', (error, socket) => this.#router.refuseClient(error, socket))
  }

  /** Gives the URL at which it listens. */
  async listen({ host, port }: ServerSettings): Promise<string> {
    try {
      this.#http.listen({ host: host === 'localhost' ? '127.0.0.1' : host, port, backlog: BACKLOG })
      await once(this.#http, 'listening')
    } catch (error) {
      throw new MillraceError('failed', listenProblem(error as NodeJS.ErrnoException, port))
    }
    const bound = this.#http.address() as AddressInfo
    return `http://${isIPv6(bound.address) ? `[${bound.address}]` : bound.address}:${bound.port}`
  }

  /** Makes all new requests but health checks wait, ends followers, and gives the others a while to finish. */
  async hold(): Promise<void> {
    this.#held ??= new Set()
    await withinGrace(this.#router.drain())
  }

  /** Hands the requests that wait, and all later ones, to `router`. Resolves once the one before has finished its own. */
  async release(router: Router): Promise<void> {
    const before = this.#router
    this.#router = router
    this.#retiring.add(before)
    this.#handOn()
    await before.close()
    this.#retiring.delete(before)
  }

  /** Ends event streams at once, and gives other requests and WebSockets a while to finish. */
  async close(): Promise<void> {
    const routers = [this.#router, ...this.#retiring]
    const sweep = setInterval(() => this.#http.closeIdleConnections(), IDLE_SWEEP_MS)
    const unbound = new Promise((resolve) => this.#http.close(resolve))
    // Requests that wait for a router which never came are told 503.
    const closed = this.#router.close().then(() => this.#handOn())
    await withinGrace(unbound)
    clearInterval(sweep)
    this.#http.closeAllConnections()
    for (const router of routers) router.abort()
    await withinGrace(closed)
  }

  #handOn(): void {
    const held = this.#held ?? []
    this.#held = undefined
    for (const handOn of held) handOn()
  }

  #whenReleased(request: IncomingMessage, handOn: () => void): void {
    const held = this.#held
    if (held) {
      held.add(handOn)
      request.once('close', () => held.delete(handOn))
    } else handOn()
  }

  #upgrade(request: IncomingMessage, socket: Socket, head: Buffer): void {
    if (socket.destroyed) return
    if (this.#router.sockets.letsIn(request)) {
      this.#router.sockets.accept(request, socket, head)
      return
    }
    const response = new ServerResponse(request)
    response.shouldKeepAlive = false
    response.assignSocket(socket)
    response.once('finish', () => socket.destroySoon())
    this.#router.route(request, response)
  }
}

async function withinGrace(work: Promise<unknown>): Promise<void> {
  let timer: NodeJS.Timeout | undefined
  await Promise.race([work, new Promise((resolve) => (timer = setTimeout(resolve, GRACE_MS)))])
  clearTimeout(timer)
}

function listenProblem(error: NodeJS.ErrnoException, port: number): Problem {
  if (error.code === 'EADDRINUSE') {
    const fix = 'Stop the program that uses it, or choose another with --port. --port 0 picks a free one.'
    return { code: 'port-in-use', cause: `port ${port} is already in use.`, fix }
  }
  const fix = 'Give an address of this machine with --host, and a port above 1023 with --port.'
  return { code: 'cannot-listen', cause: `the server cannot listen: ${messageOf(error)}.`, fix }
}
