import { createHmac, randomBytes } from 'node:crypto'
import type { IncomingHttpHeaders, ServerResponse } from 'node:http'
import type { WebhookSettings } from '../../../connections/webhook/settings.ts'
import { type Json, type JsonObject, parseJson } from '../../../model/json.ts'
import { serve } from '../../http/testing/serve.ts'
import { withoutNulls } from '../../http/testing/without-nulls.ts'
import type { OpenSite, Site } from '../../testing/site.ts'

export interface Received {
  readonly url: string
  readonly headers: IncomingHttpHeaders
  readonly body: string
}

export interface WebhookSite extends Site {
  readonly settings: WebhookSettings
  /** Every request, repeats and failures included. */
  readonly requests: Received[]
  /** Each of these answers one request, whose events are then not kept. */
  readonly answers: ((response: ServerResponse, request: Received) => void)[]
}

interface Message {
  table: string | null
  events: { id: string; action: string; key: JsonObject; variation: Json; record: JsonObject }[]
}

const TOLERANCE_S = 300

/** A receiver, served by this process. It verifies signatures, and its rows are the records of events, each once. */
export const openSite = (async (): Promise<WebhookSite> => {
  const key = randomBytes(32)
  const requests: Received[] = []
  const answers: WebhookSite['answers'] = []
  const tables = new Map<string, Map<string, JsonObject>>()
  const keep = ({ table, events }: Message): void => {
    const records = tables.get(table ?? '') ?? new Map()
    tables.set(table ?? '', records)
    for (const { id, record } of events) if (!records.has(id)) records.set(id, withoutNulls(record))
  }
  const server = await serve(({ url = '', headers }, body, response) => {
    const request = { url, headers, body: body.toString() }
    requests.push(request)
    const answer = answers.shift()
    if (answer) return answer(response, request)
    if (!isSigned(request, key)) return void response.writeHead(401).end('bad signature')
    keep(parseJson(request.body) as unknown as Message)
    response.writeHead(204).end()
  })
  return {
    settings: { type: 'webhook', url: `${server.url}/hooks`, secret: `whsec_${key.toString('base64')}` },
    requests,
    answers,
    rows: async (table) => [...(tables.get(table)?.values() ?? [])],
    remove: server.close,
  }
}) satisfies OpenSite

/** As the Standard Webhooks specification says. It shares no code with the sender. */
export function isSigned({ headers, body }: Received, key: Buffer): boolean {
  const { 'webhook-id': id, 'webhook-timestamp': timestamp, 'webhook-signature': signatures } = headers
  const expected = createHmac('sha256', key).update([id, timestamp, body].join('.')).digest('base64')
  const isFresh = Math.abs(Date.now() / 1000 - Number(timestamp)) < TOLERANCE_S
  return isFresh && String(signatures).split(' ').includes(`v1,${expected}`)
}
