import { connect } from 'node:net'

/** @typedef {{ status: number, body: string }} Reply */

const END_OF_HEAD = '\r\n\r\n'
/** Below a server's usual listen backlog, beyond which a burst of new connections is dropped. */
const IN_FLIGHT_MAX = 500

/**
 * Just enough HTTP/1.1 for Millrace's replies, on kept-alive connections. The client shares its cores with
 * the server that it measures, so it does less for each request than `fetch` or `node:http` would.
 */
export class HttpClient {
  /** @type {import('node:net').Socket[]} */
  #idle = []
  #inFlight = 0
  /** @type {(() => void)[]} */
  #waiting = []

  /** @param {URL} url */
  constructor(url) {
    this.url = url
  }

  /**
   * @param {'GET' | 'POST'} method
   * @param {string} path
   * @param {string} body NDJSON
   */
  encode(method, path, body = '') {
    const head = [
      `${method} ${path} HTTP/1.1`,
      `host: ${this.url.host}`,
      `content-length: ${Buffer.byteLength(body)}`,
      ...(body ? ['content-type: application/x-ndjson'] : []),
    ]
    return Buffer.from(head.join('\r\n') + END_OF_HEAD + body)
  }

  /**
   * Opens another connection if none is idle, and queues only at `IN_FLIGHT_MAX`.
   * @param {Buffer} request
   * @returns {Promise<Reply>}
   */
  async send(request) {
    if (this.#inFlight++ >= IN_FLIGHT_MAX) await new Promise((resolve) => this.#waiting.push(resolve))
    try {
      return await this.#exchange(request)
    } finally {
      this.#inFlight--
      this.#waiting.shift()?.()
    }
  }

  /**
   * The body of a reply that must be 200.
   * @param {'GET' | 'POST'} method
   * @param {string} path
   * @param {string} [body]
   */
  async call(method, path, body) {
    const reply = await this.send(this.encode(method, path, body))
    if (reply.status !== 200) throw new Error(`${method} ${path} answered ${reply.status}: ${reply.body}`)
    return reply.body
  }

  close() {
    for (const socket of this.#idle.splice(0)) socket.destroy()
  }

  #exchange(request) {
    const socket = this.#idle.pop() ?? this.#connect()
    return new Promise((resolve, reject) => {
      let received = Buffer.alloc(0)
      const onClose = () => reject(socket.errored ?? new Error('The server closed the connection.'))
      const onData = (chunk) => {
        received = Buffer.concat([received, chunk])
        const reply = parseReply(received)
        if (!reply) return
        this.#idle.push(socket.off('data', onData).off('close', onClose))
        resolve(reply)
      }
      socket.on('data', onData).on('close', onClose).write(request)
    })
  }

  #connect() {
    const socket = connect({ host: this.url.hostname, port: Number(this.url.port), noDelay: true })
    // An error is followed by `close`, which fails the request that was waiting, if any.
    socket.on('error', () => {})
    return socket.on('close', () => {
      this.#idle = this.#idle.filter((other) => other !== socket)
    })
  }
}

/**
 * @param {Buffer} bytes
 * @returns {Reply | undefined} Nothing until the reply is complete.
 */
function parseReply(bytes) {
  const headLength = bytes.indexOf(END_OF_HEAD)
  if (headLength < 0) return
  const head = bytes.toString('latin1', 0, headLength)
  const [, length] = /^content-length: (\d+)/im.exec(head) ?? []
  if (!length) throw new Error(`A reply has no content-length:\n${head}`)
  const body = bytes.subarray(headLength + END_OF_HEAD.length)
  if (body.length >= Number(length)) return { status: Number(head.split(' ', 2)[1]), body: body.toString() }
}
