import { createServer, type IncomingMessage } from 'node:http'
import { isIP, type Socket } from 'node:net'
import { type WebSocket, WebSocketServer } from 'ws'
import { malformed } from '../wire/cursor.ts'
import { Reason, Refusal } from '../wire/packets.ts'
import { CONNECT_BYTES_MAX } from '../wire/reader.ts'
import type { Gate } from './gate.ts'
import { type Carrier, type LinkContext, PacketLink } from './packet-link.ts'

/** The second is that of MQTT 3.1. */
const SUBPROTOCOLS = ['mqtt', 'mqttv3.1']
/** Room in a frame for other packets beside a large one. */
const FRAME_SLACK_BYTES = 64 * 1024
const NORMAL_CLOSURE = 1000

const NOT_A_PAGE = 'This port speaks MQTT over WebSocket.\n'
const NO_SUBPROTOCOL = 'Ask for the WebSocket subprotocol "mqtt".\n'
const FORBIDDEN_ORIGIN = 'Pages of this origin may not connect. Add it to mqtt.websocket.origins.\n'

/** Gives what takes a socket through the WebSocket handshake, and then links it. */
export function webSocketHandshake(
  origins: readonly string[],
  gate: Gate,
  context: LinkContext,
): (socket: Socket) => void {
  const webSockets = new WebSocketServer({
    noServer: true,
    clientTracking: false,
    autoPong: false,
    maxPayload: context.packetBytesMax + FRAME_SLACK_BYTES,
    handleProtocols: (offered) => SUBPROTOCOLS.find((name) => offered.has(name)) ?? false,
    verifyClient({ req: request }, decide) {
      const headers = { 'Content-Type': 'text/plain' }
      if (!isWelcome(request, origins, context.transport === 'wss')) {
        gate.warn(
          { origin: request.headers.origin },
          'a WebSocket is refused, as mqtt.websocket.origins lacks its origin',
        )
        decide(false, 403, FORBIDDEN_ORIGIN, headers)
      } else decide(offersMqtt(request), 400, NO_SUBPROTOCOL, headers)
    },
  })
  const http = createServer((_request, response) => {
    response
      .writeHead(426, { upgrade: 'websocket', connection: 'close', 'content-type': 'text/plain' })
      .end(NOT_A_PAGE)
  })
  http.on('upgrade', (request, socket, head) => {
    webSockets.handleUpgrade(request, socket, head, (webSocket) =>
      linkWebSocket(webSocket, socket as Socket, context),
    )
  })
  return (socket) => http.emit('connection', socket)
}

function offersMqtt({ headers }: IncomingMessage): boolean {
  return (headers['sec-websocket-protocol'] ?? '')
    .split(',')
    .some((name) => SUBPROTOCOLS.includes(name.trim()))
}

/**
 * Some libraries give the broker itself as their origin. So does a page that has pointed its own name at the broker
 * (DNS rebinding), but such a page has no address as its name, and no name that the broker's certificate bears.
 */
function isWelcome(
  { headers: { origin, host } }: IncomingMessage,
  origins: readonly string[],
  isSecure: boolean,
): boolean {
  if (origin === undefined || origins.includes(origin) || origins.includes('*')) return true
  if ((origin !== `http://${host}` && origin !== `https://${host}`) || !URL.canParse(origin)) return false
  const name = new URL(origin).hostname.replace(/[[\]]/g, '')
  return isSecure || name === 'localhost' || isIP(name) !== 0
}

function linkWebSocket(webSocket: WebSocket, socket: Socket, context: LinkContext): void {
  const link = new PacketLink(new WebSocketCarrier(webSocket), socket, context)
  webSocket.on('message', (bytes: Buffer, isBinary) => {
    if (isBinary) link.received(bytes)
    else link.refuse(malformed('MQTT must be sent in binary frames.'))
  })
  // Pongs would pile up for a client that pings and never reads.
  webSocket.on('ping', (bytes) => socket.writableNeedDrain || webSocket.pong(bytes))
  webSocket.on('error', (error) => link.refuse(refusalOf(error)))
  webSocket.on('close', () => link.clientIs('gone'))
  // `ws` gathers a whole frame before the link sees any of it, so the limit of a CONNECT is kept here.
  let earlyBytes = 0
  const limitEarlyBytes = (chunk: Buffer): void => {
    earlyBytes += chunk.length
    if (link.hasConnect) socket.off('data', limitEarlyBytes)
    else if (earlyBytes > CONNECT_BYTES_MAX + FRAME_SLACK_BYTES) link.destroy()
  }
  socket.on('data', limitEarlyBytes)
}

/** By now `ws` has sent its own close, so the handler can only take note. */
function refusalOf({ code }: NodeJS.ErrnoException): Refusal {
  return code === 'WS_ERR_UNSUPPORTED_MESSAGE_LENGTH'
    ? new Refusal(Reason.packetTooLarge, 'A WebSocket message is larger than a packet may be.')
    : malformed('A WebSocket frame is not valid.')
}

class WebSocketCarrier implements Carrier {
  readonly #webSocket: WebSocket

  constructor(webSocket: WebSocket) {
    this.#webSocket = webSocket
  }

  get writableLength(): number {
    return this.#webSocket.bufferedAmount
  }

  get writable(): boolean {
    return this.#webSocket.readyState === this.#webSocket.OPEN
  }

  write(bytes: Buffer, written?: () => void): void {
    this.#webSocket.send(bytes, written)
  }

  pause(): void {
    this.#webSocket.pause()
  }

  resume(): void {
    this.#webSocket.resume()
  }

  end(): void {
    this.#webSocket.close(NORMAL_CLOSURE)
  }

  destroy(): void {
    this.#webSocket.terminate()
  }
}
