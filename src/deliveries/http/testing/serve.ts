import { once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { buffer } from 'node:stream/consumers'

export interface Served {
  /** With its port. */
  readonly host: string
  readonly url: string
  close(): Promise<void>
}

export type Handler = (request: IncomingMessage, body: Buffer, response: ServerResponse) => void

/** Room for the longest mark, twice, in a URL. */
const HEADER_BYTES_MAX = 64 * 1024

/** Serves on a free loopback port. A request whose sender dies halfway is never handled. */
export async function serve(handle: Handler): Promise<Served> {
  const server = createServer({ maxHeaderSize: HEADER_BYTES_MAX }, (request, response) => {
    buffer(request).then(
      (body) => handle(request, body, response),
      () => response.destroy(),
    )
  })
  // On a busy machine, a client could pick an idle connection just as it ends.
  server.keepAliveTimeout = 0
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`
  const close = () =>
    new Promise<void>((resolve) => {
      server.close(() => resolve())
      server.closeAllConnections()
    })
  return { host, url: `http://${host}`, close }
}
