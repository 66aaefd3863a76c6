import { once } from 'node:events'
import { get } from 'node:http'
import { createInterface } from 'node:readline'

const DATA = 'data: '

/**
 * Follows a stream from its start, as server-sent events.
 * @param {URL} url Of the server.
 * @param {string} stream
 * @param {(message: { key: object, payload: object | null }) => void} onMessage
 * @returns {Promise<{ received: number, error?: Error, close: () => void }>}
 */
export async function follow(url, stream, onMessage) {
  const request = get(new URL(`/v1/streams/${stream}`, url), { headers: { accept: 'text/event-stream' } })
  const [response] = await once(request, 'response')
  if (response.statusCode !== 200) throw new Error(`Following ${stream} answered ${response.statusCode}.`)
  const follower = { received: 0, close: () => request.destroy() }
  const onError = (error) => {
    follower.error ??= error
  }
  request.on('error', onError)
  createInterface(response)
    .on('error', onError)
    .on('line', (line) => {
      if (!line.startsWith(DATA)) return
      follower.received++
      onMessage(JSON.parse(line.slice(DATA.length)))
    })
  return follower
}
