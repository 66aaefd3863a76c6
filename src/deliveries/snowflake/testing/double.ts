// Snowpipe Streaming's REST API, as its reference describes it: an account host and an ingest host, on loopback.

import type { IncomingMessage } from 'node:http'
import { gunzipSync } from 'node:zlib'
import { type Clock, systemClock } from '../../../model/clock.ts'
import { type JsonObject, parseJson } from '../../../model/json.ts'
import { type Served, serve } from '../../http/testing/serve.ts'
import { Logins, type User } from './logins.ts'
import { Rejection } from './rejection.ts'
import { type RowCheck, Table } from './table.ts'

export type Call = 'hostname' | 'token' | 'open' | 'append' | 'status' | 'drop'

/** An answer in place of the real one. The call has no effect. */
export interface CannedAnswer {
  readonly status: number
  readonly body?: string | object
  readonly headers?: Record<string, string>
}

/** `hang up` carries the call out, and then drops the connection in place of answering. */
export type Fault = CannedAnswer | 'hang up'

type Route = (request: IncomingMessage, body: Buffer) => [call: Call, carryOut: () => string | object]

const APPEND_BYTES_MAX = 4_000_000
const PIPE_PATH =
  /^\/v2\/streaming(\/data)?\/databases\/([^/]+)\/schemas\/([^/]+)\/pipes\/([^/:]+)-STREAMING(.*)$/

export class SnowflakeDouble {
  readonly database = 'ANALYTICS'
  readonly schema = 'PUBLIC'
  readonly logins: Logins
  /** Every call so far, also those that failed. */
  readonly calls: Call[] = []
  /** In upper case. Every other table exists, and takes any column. */
  readonly missingTables = new Set<string>()
  /** How long after its 200 an append is committed. With `Infinity` it never is. */
  commitDelayMs = 15
  /** The host and the token come as JSON in the reference, and as plain text in the tutorial. */
  loginForm: 'json' | 'text' = 'json'
  /** Rows that fail it are dropped at the commit, and counted. */
  checkRow: RowCheck = () => undefined
  readonly #tables = new Map<string, Table>()
  readonly #faults: [Call, Fault][] = []
  #account!: Served
  #ingest!: Served

  private constructor(user: User, clock: Clock) {
    this.logins = new Logins(user, clock)
  }

  /** @param clock Decides when tokens expire. Commits follow real time. */
  static async start(user: User, clock: Clock = systemClock): Promise<SnowflakeDouble> {
    const double = new SnowflakeDouble(user, clock)
    double.#account = await double.#serve((request, body) => double.#routeAccount(request, body))
    double.#ingest = await double.#serve((request, body) => double.#routeIngest(request, body))
    return double
  }

  get url(): string {
    return this.#account.url
  }

  table(name: string): Table {
    const table = this.#tables.get(name.toUpperCase()) ?? new Table()
    this.#tables.set(name.toUpperCase(), table)
    return table
  }

  /** Spoils the next calls of one kind. */
  fail(call: Call, fault: Fault, times = 1): void {
    for (let count = 0; count < times; count++) this.#faults.push([call, fault])
  }

  throttle(call: Call, times = 1, retryAfter?: string): void {
    const headers = retryAfter === undefined ? {} : { 'retry-after': retryAfter }
    this.fail(
      call,
      { status: 429, headers, body: { code: 'TOO_MANY_REQUESTS', message: 'Slow down' } },
      times,
    )
  }

  async close(): Promise<void> {
    await Promise.all([this.#account.close(), this.#ingest.close()])
  }

  #serve(route: Route): Promise<Served> {
    return serve((request, requestBody, response) => {
      const answer = this.#answer(() => route(request, requestBody))
      if (answer === 'hang up') return void response.destroy()
      const { status, headers, body = '' } = answer
      response.writeHead(status, headers).end(typeof body === 'string' ? body : JSON.stringify(body))
    })
  }

  #answer(route: () => ReturnType<Route>): Fault {
    try {
      const [call, carryOut] = route()
      this.calls.push(call)
      const index = this.#faults.findIndex(([spoilt]) => spoilt === call)
      const fault = index === -1 ? undefined : this.#faults.splice(index, 1)[0]?.[1]
      if (typeof fault === 'object') return fault
      const body = carryOut()
      return fault ?? { status: 200, body }
    } catch (error) {
      if (!(error instanceof Rejection)) throw error
      return { status: error.status, body: { code: error.code, message: error.message } }
    }
  }

  #routeAccount({ method, url, headers }: IncomingMessage, body: Buffer): ReturnType<Route> {
    const give = (call: Call, value: () => string): ReturnType<Route> => [
      call,
      () => {
        this.logins.checkJwt(headers)
        return this.loginForm === 'json' ? { [call]: value() } : `${value()}\n`
      },
    ]
    const { host } = this.#ingest
    if (method === 'GET' && url === '/v2/streaming/hostname') return give('hostname', () => host)
    if (method === 'POST' && url === '/oauth/token' && headers['content-type']?.endsWith('-form-urlencoded'))
      return give('token', () => this.logins.issue(new URLSearchParams(body.toString()), host))
    throw new Rejection(404, 'NOT_FOUND', 'No such route')
  }

  #routeIngest(request: IncomingMessage, body: Buffer): ReturnType<Route> {
    const { pathname, searchParams } = new URL(request.url ?? '', this.#ingest.url)
    const [, data = '', database = '', schema = '', pipe = '', rest = ''] = PIPE_PATH.exec(pathname) ?? []
    const channel = rest.split('/')[2]?.toUpperCase() ?? ''
    const table = (): Table => {
      this.logins.checkScoped(request.headers)
      return this.#find(...[database, schema, pipe].map((name) => decodeURIComponent(name).toUpperCase()))
    }
    switch (`${request.method} ${data}${rest.replace(/^\/channels\/[^/]+/, '/channel')}`) {
      case 'PUT /channel':
        return ['open', () => table().open(channel)]
      case 'POST /data/channel/rows':
        return ['append', () => this.#append(table(), channel, searchParams, rowsOf(request, body))]
      case 'POST :bulk-channel-status':
        return ['status', () => table().statuses(JSON.parse(body.toString()).channel_names)]
      case 'DELETE /channel':
        return ['drop', () => table().drop(channel) ?? '']
      default:
        throw new Rejection(404, 'NOT_FOUND', 'No such route')
    }
  }

  #find(...[database, schema, name = '']: string[]): Table {
    if (database !== this.database || schema !== this.schema)
      throw new Rejection(404, 'ERR_SCHEMA_DOES_NOT_EXIST_OR_NOT_AUTHORIZED', 'No such schema')
    if (this.missingTables.has(name))
      throw new Rejection(404, 'ERR_TABLE_DOES_NOT_EXIST_NOT_AUTHORIZED', 'No such table')
    return this.table(name)
  }

  #append(table: Table, channel: string, query: URLSearchParams, rows: JsonObject[]): object {
    const answer = table.append(channel, query.get('continuationToken'), query.get('endOffsetToken'), rows)
    if (Number.isFinite(this.commitDelayMs))
      setTimeout(() => table.commitNext(channel, this.checkRow), this.commitDelayMs).unref()
    return answer
  }
}

function rowsOf({ headers }: IncomingMessage, body: Buffer): JsonObject[] {
  if (body.length > APPEND_BYTES_MAX) throw new Rejection(413, 'REQUEST_BODY_TOO_LARGE', 'Over 4 MB')
  try {
    const lines = (headers['content-encoding'] === 'gzip' ? gunzipSync(body) : body).toString().split('\n')
    if (headers['content-type'] !== 'application/x-ndjson' || lines.pop() !== '')
      throw new Error('Not NDJSON')
    return lines.map((line) => parseJson(line) as JsonObject)
  } catch (error) {
    throw new Rejection(400, 'INVALID_PAYLOAD', String(error))
  }
}
