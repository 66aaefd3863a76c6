import { once } from 'node:events'
import { type AddressInfo, connect, createServer, type Socket } from 'node:net'
import { onTestFinished } from 'vitest'

/** Stands on loopback between a client and the tests' server, to watch and to break their connections. */
export async function openRelay(serverUrl: string) {
  const url = new URL(serverUrl)
  const server = { host: url.hostname, port: Number(url.port) }
  const sockets = new Set<Socket>()
  let lastWords: string | undefined
  let requests = 0

  const cut = () => {
    for (const socket of sockets) socket.destroy()
  }
  const listener = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ ...server, noDelay: true })
    let answered = true
    let doomed = false
    client.on('data', (bytes) => {
      if (answered) requests++
      answered = false
      doomed ||= lastWords !== undefined && bytes.includes(lastWords)
      upstream.write(bytes)
    })
    upstream.on('data', (bytes) => {
      answered = true
      if (!doomed) return void client.write(bytes)
      lastWords = undefined
      cut()
    })
    for (const socket of [client, upstream]) {
      sockets.add(socket)
      socket.on('error', () => {})
      socket.on('close', () => {
        client.end()
        upstream.end()
      })
    }
  })
  await once(listener.listen(0, '127.0.0.1'), 'listening')
  const stop = () => {
    listener.close()
    cut()
  }
  onTestFinished(stop)
  url.host = `127.0.0.1:${(listener.address() as AddressInfo).port}`
  return {
    url: url.href,
    cut,
    stop,
    roundTrips: () => requests,
    /** The server gets the next request that holds this text, but its answer is lost. */
    cutAfter(text: string) {
      lastWords = text
    },
  }
}
