// For many small requests, one after another. Unlike `fetch`, it can speak HTTP/2 by prior knowledge.

import { type IncomingHttpHeaders, type IncomingMessage, Agent as PlainAgent, request } from 'node:http'
import { type ClientHttp2Session, type ClientHttp2Stream, connect } from 'node:http2'
import { Agent as SecureAgent } from 'node:https'

export interface Question {
  readonly method: string
  readonly url: URL
  /** Named in lower case. */
  readonly headers: Readonly<Record<string, string>>
  readonly signal: AbortSignal
}

export interface Answer {
  readonly status: number
  readonly headers: IncomingHttpHeaders
  /** Fails if it is cut short. It must be read, if only in part. */
  readonly body: AsyncIterable<Uint8Array>
}

/** To one origin. It connects when it must, and follows no redirect. */
export interface KeptConnection {
  send(question: Question): Promise<Answer>
  close(): void
}

/** A firewall may forget an idle connection without a word. */
const IDLE_MS_MAX = 30_000

export function http1Connection({ protocol }: URL): KeptConnection {
  const agent = new (protocol === 'https:' ? SecureAgent : PlainAgent)({
    keepAlive: true,
    timeout: IDLE_MS_MAX,
  })
  const send = (question: Question): Promise<Answer> =>
    new Promise((resolve, reject) => {
      const { url, ...options } = question
      let isAnswered = false
      const answer = (body: IncomingMessage): void => {
        isAnswered = true
        resolve({ status: body.statusCode as number, headers: body.headers, body })
      }
      const outgoing = request(url, { ...options, agent }, answer)
      outgoing.on('error', (error: NodeJS.ErrnoException) => {
        // The server ended an idle connection just as it was used.
        if (!isAnswered && outgoing.reusedSocket && error.code === 'ECONNRESET') resolve(send(question))
        else reject(error)
      })
      outgoing.end()
    })
  return { send, close: () => agent.destroy() }
}

export function http2Connection({ origin }: URL): KeptConnection {
  let kept: ClientHttp2Session | undefined
  const open = (): ClientHttp2Session => {
    const session = connect(origin, { settings: { enablePush: false } })
    // Its streams report the error.
    session.on('error', () => {})
    session.setTimeout(IDLE_MS_MAX, () => session.close())
    return session
  }
  const send = ({ method, url, headers, signal }: Question): Promise<Answer> =>
    new Promise((resolve, reject) => {
      if (!kept || kept.closed || kept.destroyed) kept = open()
      const pseudo = { ':method': method, ':path': url.pathname + url.search }
      const stream = kept.request({ ...headers, ...pseudo }, { endStream: true, signal })
      stream.on('response', (head) =>
        resolve({ status: head[':status'] as number, headers: head, body: whole(stream) }),
      )
      stream.on('error', (error) => reject(error.cause ?? error))
      stream.on('close', () => reject(broken()))
    })
  return { send, close: () => kept?.destroy() }
}

/** Node ends a stream that is cancelled, or whose connection is lost, as if it were whole. */
async function* whole(stream: ClientHttp2Stream): AsyncGenerator<Uint8Array> {
  yield* stream
  if (stream.rstCode) throw broken()
}

function broken(): Error {
  return new Error('the connection broke')
}
