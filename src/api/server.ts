import { setMaxListeners } from 'node:events'
import { type AddressInfo, isIPv6 } from 'node:net'
import { type FastifyInstance, type FastifyReply, fastify } from 'fastify'
import { farmDataRoutes } from '../compat/farm-data/routes.ts'
import { inforFormRoutes, inforSocketRoutes } from '../compat/infor/routes.ts'
import type { FormRoute, PlainRoute, SocketRoute } from '../compat/route.ts'
import { systemClock } from '../model/clock.ts'
import type { Logger } from '../model/logger.ts'
import { formatProblem, MillraceError, messageOf, type Problem } from '../model/problem.ts'
import { OPERATIONS, type ProjectOperation } from '../project/features.ts'
import type { Project } from '../project/project.ts'
import type { ServerSettings } from '../project/settings.ts'
import { Bodies } from './bodies.ts'
import { HttpError, toHttpError } from './errors.ts'
import { formHandler } from './form-routes.ts'
import { Guard } from './guard.ts'
import { openApiDocument, plainQuery, type Routes } from './openapi.ts'
import { handlerOf, JSON_TYPE, type Serving } from './operation-routes.ts'
import { readQuery } from './parameters.ts'
import { Sockets } from './sockets.ts'

const OPENAPI_PATH = '/v1/openapi.json'
/** Keys travel in URLs, so these may be long. */
const HEADER_BYTES_MAX = 2 ** 17
const REQUEST_MS_MAX = 600_000
/** How long requests in progress may take once the server is told to stop. */
const GRACE_MS = 5000
const IDLE_SWEEP_MS = 20
/** Connections that may wait to be accepted. A burst overflows Node's 511, and its clients are reset. */
const BACKLOG = 4096

/** Serves a project's operations over HTTP. */
export class Server {
  readonly #app: FastifyInstance
  readonly #settings: ServerSettings
  readonly #logger: Logger
  readonly #sockets: Sockets
  readonly #closing = new AbortController()
  readonly #overdue = new AbortController()

  constructor(project: Project, settings: ServerSettings, logger: Logger) {
    this.#settings = settings
    this.#logger = logger
    setMaxListeners(0, this.#closing.signal, this.#overdue.signal)
    const routes: Routes = {
      plain: [...ownRoutes(() => openApi), ...farmDataRoutes(project)],
      forms: inforFormRoutes(project),
      sockets: inforSocketRoutes(project),
    }
    const openApi: string = JSON.stringify(openApiDocument(OPERATIONS, routes, settings.token !== undefined))
    const guard = new Guard(settings)
    this.#sockets = new Sockets(routes.sockets, guard, systemClock, logger)
    this.#app = fastify({
      http: { maxHeaderSize: HEADER_BYTES_MAX, IncomingMessage: this.#sockets.requestClass() },
      requestTimeout: REQUEST_MS_MAX,
      routerOptions: { maxParamLength: HEADER_BYTES_MAX },
      frameworkErrors: (error, _, reply) => this.#refuse(reply, error),
    })
    this.#app.server.on('upgrade', (request, socket, head) => this.#sockets.accept(request, socket, head))
    this.#guard(guard, routes.plain)
    this.#addOperations(project, routes.forms)
    for (const route of routes.plain) this.#addPlainRoute(route)
    for (const route of routes.sockets) this.#addUpgradeHint(route)
  }

  /** Gives the URL at which it listens. */
  async listen(): Promise<string> {
    const { host, port } = this.#settings
    try {
      await this.#app.listen({ host: host === 'localhost' ? '127.0.0.1' : host, port, backlog: BACKLOG })
    } catch (error) {
      throw new MillraceError('failed', listenProblem(error as NodeJS.ErrnoException, port))
    }
    const bound = this.#app.server.address() as AddressInfo
    return `http://${isIPv6(bound.address) ? `[${bound.address}]` : bound.address}:${bound.port}`
  }

  /** Ends event streams at once, and gives other requests and WebSockets a while to finish. */
  async close(): Promise<void> {
    const { server } = this.#app
    this.#closing.abort()
    this.#sockets.stop()
    const sweep = setInterval(() => server.closeIdleConnections(), IDLE_SWEEP_MS)
    const deadline = setTimeout(() => {
      server.closeAllConnections()
      this.#sockets.destroy()
    }, GRACE_MS)
    await this.#app.close()
    clearInterval(sweep)
    clearTimeout(deadline)
    this.#overdue.abort()
  }

  #guard(guard: Guard, plainRoutes: readonly PlainRoute[]): void {
    const open = new Set<unknown>(plainRoutes.filter((route) => route.open).map(({ path }) => path))
    this.#app.addHook('onRequest', ({ headers, routeOptions }, _, done) => {
      const refusal = guard.refusal(headers)
      done(refusal && !open.has(routeOptions.url) ? refusal : undefined)
    })
    this.#app.setErrorHandler((error, _, reply) => this.#refuse(reply, error))
    this.#app.setNotFoundHandler(({ method }) => {
      throw new HttpError(404, 'unknown-route', `There is no such route for ${method}. See ${OPENAPI_PATH}.`)
    })
  }

  #addOperations(project: Project, formRoutes: readonly FormRoute[]): void {
    const warn = (problem: Problem): void => this.#logger.warn({}, formatProblem(problem))
    const serving: Serving = {
      project,
      bodies: new Bodies(project.blueprint.settings.limits.requestSize),
      call: { signal: this.#overdue.signal, catchesUp: false, warn },
      closing: this.#closing.signal,
    }
    // `Bodies` reads them, whatever their type.
    this.#app.removeAllContentTypeParsers()
    this.#app.addContentTypeParser('*', (_request, _body, done) => done(null))
    for (const operation of Object.values<ProjectOperation>(OPERATIONS)) {
      const { method, path } = operation.route
      this.#app.route({ method, url: routerPath(path), handler: handlerOf(operation, serving) })
    }
    for (const route of formRoutes) {
      this.#app.post(routerPath(route.path), {
        handler: formHandler(route, serving),
        errorHandler: (error, _, reply) => this.#refuse(reply, error, route.protocol.refusalFields),
      })
    }
  }

  #addPlainRoute(route: PlainRoute): void {
    const parameters = plainQuery(route)
    this.#app.get(routerPath(route.path), ({ query, params }, reply) => {
      reply.type(route.contentType ?? JSON_TYPE)
      const given = route.query ? readQuery(query, parameters) : {}
      return route.reply(Object.assign(given, params) as Record<string, string>)
    })
  }

  /** A request for a WebSocket that is let in never gets here. */
  #addUpgradeHint({ path }: SocketRoute): void {
    this.#app.get(routerPath(path), (_, reply) => {
      reply.header('upgrade', 'websocket')
      throw new HttpError(426, 'upgrade-required', 'This route is a WebSocket. Open it with a ws:// URL.')
    })
  }

  #refuse(reply: FastifyReply, error: unknown, moreFields?: (message: string) => object): void {
    const { status, code, message } = toHttpError(error, this.#logger)
    if (status === 401) reply.header('www-authenticate', 'Bearer')
    reply
      .code(status)
      .type(JSON_TYPE)
      .send(JSON.stringify({ error: code, message, ...moreFields?.(message) }))
  }
}

function ownRoutes(openApi: () => string): PlainRoute[] {
  return [
    {
      path: '/',
      summary: 'Point to the description of the API',
      reply: async () => JSON.stringify({ name: 'Millrace', openapi: OPENAPI_PATH }),
    },
    { path: OPENAPI_PATH, summary: 'Describe the API', reply: async () => openApi() },
  ]
}

function routerPath(path: string): string {
  return path.replace(/\{(\w+)\}/g, ':$1')
}

function listenProblem(error: NodeJS.ErrnoException, port: number): Problem {
  if (error.code === 'EADDRINUSE') {
    const fix = 'Stop the program that uses it, or choose another with --port. --port 0 picks a free one.'
    return { code: 'port-in-use', cause: `port ${port} is already in use.`, fix }
  }
  const fix = 'Give an address of this machine with --host, and a port above 1023 with --port.'
  return { code: 'cannot-listen', cause: `the server cannot listen: ${messageOf(error)}.`, fix }
}
