import { once } from 'node:events'
import { onTestFinished } from 'vitest'
import { type ClientOptions, WebSocket } from 'ws'
import { get } from './http.ts'

export const STREAMING = '/DATAFABRIC/ingestion/v1/streaming'
export const BATCH = '/DATAFABRIC/ingestion/v1/dataobjects'
export const SENDER = 'lid://acme.wms.one'

export const WAREHOUSE = `
streams:
  Stock:
    IdentifierPaths: [$.id]
    DeleteIndicator: { path: $.status, value: D }
    fields: { count: integer }
  Moves: { IdentifierPaths: [$.id] }
views:
  shelf: { from: Stock }
`

/** A message of Streaming Ingestion. */
export function event(payload: string | Buffer, fields: object = {}): string {
  const envelope = { objectName: 'Stock', correlationId: 'c-1', fromLogicalId: SENDER }
  return JSON.stringify({ ...envelope, payload: Buffer.from(payload).toString('base64'), ...fields })
}

export async function connect(url: string, options?: ClientOptions) {
  const socket = new WebSocket(url.replace('http', 'ws'), options)
  const replies: Record<string, unknown>[] = []
  socket.on('message', (reply) => replies.push(JSON.parse(String(reply))))
  const closed = new Promise<number>((resolve) => socket.on('close', resolve))
  await once(socket, 'open')
  onTestFinished(() => socket.terminate())
  /** Sends all messages at once, and gives their replies. */
  const ask = async (messages: readonly (string | Buffer)[]) => {
    const before = replies.length
    for (const message of messages) socket.send(message)
    while (replies.length < before + messages.length) await once(socket, 'message')
    return replies.slice(before)
  }
  return { socket, replies, closed, ask }
}

/** Sends a form of the Batch Ingestion API. A field that is null is left out. */
export async function upload(url: string, file: string | Buffer, fields: object = {}, headers = {}) {
  const body = new FormData()
  const parts = { dl_document_name: 'Stock', dl_from_logical_id: SENDER, file: new Blob([file]), ...fields }
  for (const [name, value] of Object.entries(parts)) if (value !== null) body.append(name, value)
  const response = await fetch(url, { method: 'POST', body, headers })
  return { status: response.status, json: await response.json() }
}

export async function idsIn(url: string, stream: string): Promise<unknown[]> {
  const ids: unknown[] = []
  for (let page = { cursor: '', more: true }; page.more; ) {
    const { json } = await get(`${url}/v1/streams/${stream}?limit=10000&cursor=${page.cursor}`)
    for (const { key } of json.messages) ids.push(key.id)
    page = json
  }
  return ids
}
