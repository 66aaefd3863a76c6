// Unica documents the two paths and the body of the data. The rest is taken in each spelling that is likely.

import { isUtf8 } from 'node:buffer'
import { looseField } from '../../journeys/imports/names.ts'
import { streamRecords } from '../../journeys/imports/streaming.ts'
import type { Journeys } from '../../journeys/journeys.ts'
import { jsonIn } from '../../journeys/payloads.ts'
import { isObject, type JsonObject } from '../../model/json.ts'
import { MillraceError } from '../../model/problem.ts'
import type { OpenReply, OpenRequest } from '../route.ts'
import { Clients, TOKEN_LIFE_MS } from './clients.ts'

const TOKEN_HEADERS = ['authorization', 'token', 'x-auth-token', 'm_tokenid']

/** A call is read whole and committed whole, and a small record takes a hundred times its length in memory. */
const RECORDS_MAX = 100_000
const CONTAINERS_MAX = 1_000_000
const [QUOTE, BACKSLASH, BRACE, BRACKET] = Buffer.from('"\\{[')
const NO_CLIENTS = refusal(
  403,
  'no-clients',
  'No client may use these routes. In millrace.yaml, add one to journeyEngine.clients, with a secret.',
)

export class Api {
  readonly #journeys: Journeys
  readonly #clients: Clients

  constructor(journeys: Journeys) {
    this.#journeys = journeys
    this.#clients = new Clients(journeys.setup.engine.clients)
  }

  async logIn(request: OpenRequest): Promise<OpenReply> {
    if (this.#clients.isEmpty) return NO_CLIENTS
    const [id, secret] = credentialsIn(request)
    if (id === undefined || secret === undefined)
      return refusal(400, 'bad-body', 'Send {"clientId": "…", "clientSecret": "…"} as the body.')
    const token = this.#clients.logIn(id, secret, this.#journeys.runtime.clock.nowMs())
    if (token === undefined) return refusal(401, 'unauthorized', 'The clientId or the clientSecret is wrong.')
    const expiresIn = TOKEN_LIFE_MS / 1000
    const oauth = { access_token: token, token_type: 'Bearer', expires_in: expiresIn }
    return { headers: { 'cache-control': 'no-store' }, body: JSON.stringify({ token, expiresIn, ...oauth }) }
  }

  /** A rejected record is kept, and has no status of its own: a client that tried again would send the others twice. */
  async takeData({ headers, body }: OpenRequest): Promise<OpenReply> {
    if (this.#clients.isEmpty) return NO_CLIENTS
    const nowMs = this.#journeys.runtime.clock.nowMs()
    const tokens = TOKEN_HEADERS.map((name) => String(headers[name] ?? '').replace(/^Bearer +/i, ''))
    const client = tokens.map((token) => this.#clients.holderOf(token, nowMs)).find(Boolean)
    if (!client) {
      const fix = 'Get one from /journey/api/thirdpartylogin, and send it as "Authorization: Bearer …".'
      return refusal(401, 'unauthorized', `The token is missing, wrong or expired. ${fix}`)
    }
    const { source, records } = dataIn(body)
    if (client.sources && !client.sources.includes(source)) {
      const fix = `Add it to journeyEngine.clients.${client.id}.sources.`
      return refusal(403, 'forbidden-source', `This client may not send to ${JSON.stringify(source)}. ${fix}`)
    }
    const forecast = await streamRecords(this.#journeys, source, records, { clientId: client.id })
    const { accepted, skipped, rejected, rejectedCount } = forecast
    return { body: JSON.stringify({ status: 'SUCCESS', accepted, skipped, rejectedCount, rejected }) }
  }
}

/** Never from the query, which proxies log. */
function credentialsIn({ headers, body }: OpenRequest): (string | undefined)[] {
  const [, basic] = /^Basic +(\S+)$/i.exec(headers.authorization ?? '') ?? []
  const text = new TextDecoder().decode(body)
  const json = jsonIn(text)
  const fields = isObject(json) ? json : Object.fromEntries(new URLSearchParams(text))
  const pairs = [fields, headers as JsonObject].map((each) =>
    ['clientId', 'clientSecret'].map((name) => looseField(each, name)),
  )
  if (basic) pairs.push(/^([^:]*):(.*)$/s.exec(Buffer.from(basic, 'base64').toString())?.slice(1) ?? [])
  const isText = (value: unknown): boolean => typeof value === 'string' || typeof value === 'number'
  return pairs.find((pair) => pair.length === 2 && pair.every(isText))?.map(String) ?? []
}

function dataIn(body: Buffer): { source: string; records: JsonObject[] } {
  const refuse = (cause: string): MillraceError =>
    new MillraceError('usage', {
      code: 'bad-body',
      cause,
      fix: 'Send {"entrySourceCode": "…", "data": [{…}]}.',
    })
  if (containersIn(body) > CONTAINERS_MAX) throw tooMany(`${CONTAINERS_MAX} objects and lists`)
  const value = isUtf8(body) ? jsonIn(new TextDecoder().decode(body)) : undefined
  if (!isObject(value)) throw refuse('the body is not a JSON object in UTF-8.')
  const source = looseField(value, 'entrySourceCode') ?? looseField(value, 'entrySourceId')
  const records = [looseField(value, 'data')].flat()
  if (typeof source !== 'string' || source === '') throw refuse('entrySourceCode is missing, or is not text.')
  if (!records.every(isObject)) throw refuse('data is missing, or holds something other than objects.')
  if (records.length > RECORDS_MAX) throw tooMany(`${RECORDS_MAX} records`)
  return { source, records }
}

/** Without parsing it. */
function containersIn(json: Buffer): number {
  let count = 0
  for (let at = 0, isQuoted = false; at < json.length; at++) {
    const byte = json[at]
    if (byte === BACKSLASH) at++
    else if (byte === QUOTE) isQuoted = !isQuoted
    else if (!isQuoted && (byte === BRACE || byte === BRACKET)) count++
  }
  return count
}

function tooMany(limit: string): MillraceError {
  const fix = 'Send the records in several calls, or import them as a file.'
  return new MillraceError('too-large', { code: 'too-large', cause: `the body has more than ${limit}.`, fix })
}

function refusal(status: number, error: string, message: string): OpenReply {
  const headers = { ...(status === 401 && { 'www-authenticate': 'Bearer' }) }
  return { status, headers, body: JSON.stringify({ error, message, status: 'FAILURE' }) }
}
