import { once } from 'node:events'
import { type AddressInfo, createServer, isIPv6, type Server, type Socket } from 'node:net'
import { createServer as createTlsServer, type TlsOptions } from 'node:tls'
import { type Clock, systemClock } from '../../model/clock.ts'
import type { Logger } from '../../model/logger.ts'
import { MillraceError, messageOf, type Problem } from '../../model/problem.ts'
import { checkMqtt, type MqttSettings } from '../settings.ts'
import { Bulk } from './bulk.ts'
import { loadTls, warnIfOutOfDate } from './certificates.ts'
import { type Endpoint, endpointsOf } from './endpoints.ts'
import { Gate } from './gate.ts'
import type { Accept } from './link.ts'
import { type LinkContext, linkSocket } from './packet-link.ts'

/** Connections that may wait to be accepted, as all devices come back at once after an outage. The system may cap it. */
const BACKLOG = 16_384
/** When the system begins to probe a silent connection. It finds dead clients that asked for no keep-alive. */
const PROBE_AFTER_MS = 300_000

export interface ListenOptions {
  readonly settings: MqttSettings
  /** Where the paths of certificates begin. */
  readonly folder: string
  readonly accept: Accept
  readonly logger: Logger
  readonly clock?: Clock | undefined
}

export interface Listeners {
  /** Of those that are on, in the order mqtt, mqtts, ws, wss. */
  readonly urls: readonly string[]
  /** Frees the ports, ends the links that remain, and resolves once their handlers have been told. */
  close(): Promise<void>
}

type Take = (socket: Socket) => void

/** Binds every port of the settings, or none. */
export async function listen({
  settings,
  folder,
  accept,
  logger,
  clock = systemClock,
}: ListenOptions): Promise<Listeners> {
  requireSound(settings)
  const tls = settings.tls && (await loadTls(settings.tls, folder))
  if (tls) warnIfOutOfDate(tls.cert, clock.nowMs(), logger)
  const gate = new Gate(settings, clock, logger)
  const shared = { packetBytesMax: settings.packetSizeMax, accept, logger, bulk: new Bulk(), roll: gate }
  const servers: Server[] = []
  const urls: string[] = []
  const close = async (): Promise<void> => {
    for (const server of servers) server.close()
    await gate.close()
  }
  try {
    for (const endpoint of endpointsOf(settings)) {
      const { transport } = endpoint
      const take = await handshakes(settings, tls, gate, { ...shared, transport })
      const options = {
        noDelay: true,
        keepAlive: true,
        keepAliveInitialDelay: PROBE_AFTER_MS,
        allowHalfOpen: transport === 'mqtt',
      }
      const server = createServer(options, (socket) => gate.letsIn(socket, transport) && take(socket))
      servers.push(server)
      urls.push(await bind(server, settings.host, endpoint))
      server.on('error', (error) => gate.warn({ err: error }, 'an MQTT connection could not be accepted'))
    }
  } catch (error) {
    await close()
    throw error
  }
  return { urls, close }
}

/** Whoever calls, the broker is never exposed by accident. */
function requireSound(settings: MqttSettings): void {
  const problems: Problem[] = []
  checkMqtt(settings, ({ path, warning, ...problem }) => {
    if (!warning) problems.push({ ...problem, place: ['mqtt', ...path].join('.') })
  })
  if (problems.length > 0) throw new MillraceError('project', ...problems)
}

async function handshakes(
  settings: MqttSettings,
  tls: TlsOptions | undefined,
  gate: Gate,
  context: LinkContext,
): Promise<Take> {
  const { transport } = context
  const take: Take =
    transport === 'ws' || transport === 'wss'
      ? (await import('./websocket.ts')).webSocketHandshake(settings.websocket?.origins ?? [], gate, context)
      : (socket) => linkSocket(socket, context)
  if (transport === 'mqtt' || transport === 'ws') return take
  const server = createTlsServer({ ...tls, handshakeTimeout: settings.connectTimeout }, take)
  server.on('tlsClientError', (error: NodeJS.ErrnoException, socket) => {
    const cause = String(socket.authorizationError ?? error.code)
    // Health checks connect and leave.
    if (cause !== 'ECONNRESET') gate.warn({ cause }, 'the TLS handshake of an MQTT client failed')
    socket.destroy()
  })
  return (socket) => server.emit('connection', socket)
}

async function bind(server: Server, host: string, endpoint: Endpoint): Promise<string> {
  try {
    server.listen({ host: host === 'localhost' ? '127.0.0.1' : host, port: endpoint.port, backlog: BACKLOG })
    await once(server, 'listening')
  } catch (error) {
    throw new MillraceError('failed', listenProblem(error as NodeJS.ErrnoException, endpoint))
  }
  const { address, port } = server.address() as AddressInfo
  return `${endpoint.transport}://${isIPv6(address) ? `[${address}]` : address}:${port}`
}

function listenProblem(error: NodeJS.ErrnoException, { port, path }: Endpoint): Problem {
  const setting = `mqtt.${path.join('.')}`
  if (error.code === 'EADDRINUSE') {
    const fix = 'Stop the program that uses it, or choose another port. 0 picks a free one.'
    return { place: setting, code: 'port-in-use', cause: `port ${port} is already in use.`, fix }
  }
  const fix = `Give an address of this machine as mqtt.host, and a port above 1023 as ${setting}.`
  return { code: 'cannot-listen', cause: `the MQTT broker cannot listen: ${messageOf(error)}.`, fix }
}
