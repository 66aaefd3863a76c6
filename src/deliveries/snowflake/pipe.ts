import { promisify } from 'node:util'
import { gzip } from 'node:zlib'
import type { HttpRequest } from '../../connections/http/client.ts'
import { excerpt } from '../../connections/http/excerpt.ts'
import type { Answer } from '../../connections/snowflake/answer.ts'
import type { SnowflakeSession } from '../../connections/snowflake/session.ts'
import type { SnowflakeSettings } from '../../connections/snowflake/settings.ts'
import { isObject, type Json, type JsonObject, valueAt } from '../../model/json.ts'
import { Outage, Refused, type Target } from '../destination.ts'
import { throwAsOutage } from '../http/outage.ts'
import { MissingTable } from './remedies.ts'

export interface ChannelStatus {
  /** The offset token of the last append that is durable. */
  readonly committed: string | undefined
  readonly rejectedCount: number
  readonly lastError: string
}

/** Snowflake's "4 MB" in its smaller reading. It counts after compression. */
const APPEND_BYTES_MAX = 4_000_000

/** The reference shows the first, and clients of the live service see the second. */
const HEALTHY = ['ACTIVE', 'SUCCESS']

const MISSING = /^ERR_(DATABASE|SCHEMA|TABLE|PIPE)_DOES_NOT_EXIST/
const LOST_CHANNEL = /^STALE_CONTINUATION_TOKEN|^ERR_CHANNEL_/
const JSON_BODY = { 'content-type': 'application/json' }

const compress = promisify(gzip)

/** The calls of Snowpipe Streaming on a table's default pipe. It remembers nothing of channels. */
export class Pipe {
  readonly #session: SnowflakeSession
  readonly #settings: SnowflakeSettings
  readonly #target: Target
  readonly #path: string

  constructor(session: SnowflakeSession, settings: SnowflakeSettings, target: Target) {
    this.#session = session
    this.#settings = settings
    this.#target = target
    const [database, schema, table] = [settings.database, settings.schema, target.table].map((name) =>
      encodeURIComponent(name.toUpperCase()),
    )
    this.#path = `databases/${database}/schemas/${schema}/pipes/${table}-STREAMING`
  }

  /** Fences whoever opened the channel before, and drops what they had not got committed. */
  async open(channel: string): Promise<ChannelStatus & { readonly continuation: string }> {
    const request = { method: 'PUT', headers: JSON_BODY, body: '{}' } as const
    const fields = this.#fieldsOf(await this.#send(`${this.#path}/channels/${channel}`, request))
    return { ...this.#statusOf(fields.channel_status), continuation: continuationOf(fields) }
  }

  /** Gives the next continuation token. The rows are not durable yet. */
  async append(
    channel: string,
    continuationToken: string,
    offsetToken: string,
    lines: string,
  ): Promise<string> {
    const body = await compress(lines, { level: 1 })
    if (body.length > APPEND_BYTES_MAX) throw tooLarge()
    const query = Object.entries({
      continuationToken,
      startOffsetToken: offsetToken,
      endOffsetToken: offsetToken,
    })
      .map(([name, value]) => `${name}=${encodeURIComponent(value)}`)
      .join('&')
    const answer = await this.#send(`data/${this.#path}/channels/${channel}/rows?${query}`, {
      method: 'POST',
      headers: { 'content-type': 'application/x-ndjson', 'content-encoding': 'gzip' },
      body,
    })
    if (answer.status === 413) throw tooLarge()
    return continuationOf(this.#fieldsOf(answer))
  }

  /** Undefined if there is no such channel. It disturbs no writer. */
  async status(channel: string): Promise<ChannelStatus | undefined> {
    const body = JSON.stringify({ channel_names: [channel] })
    const answer = await this.#send(`${this.#path}:bulk-channel-status`, {
      method: 'POST',
      headers: JSON_BODY,
      body,
    })
    const status = valueAt(this.#fieldsOf(answer), ['channel_statuses', channel])
    return status === undefined ? undefined : this.#statusOf(status)
  }

  async drop(channel: string): Promise<void> {
    const request = { method: 'DELETE', headers: JSON_BODY, body: '{}' } as const
    const answer = await this.#send(`${this.#path}/channels/${channel}`, request)
    const gone = answer.status === 404 || answer.code.includes('DOES_NOT_EXIST')
    if (!answer.ok && !gone) throw this.#outageOf(answer)
  }

  pause(delayMs: number): Promise<void> {
    return this.#session.pause(delayMs).catch(throwAsOutage)
  }

  #send(path: string, request: HttpRequest): Promise<Answer> {
    return this.#session.send(`/v2/streaming/${path}`, request).catch(throwAsOutage)
  }

  #fieldsOf(answer: Answer): JsonObject {
    if (!answer.ok) throw this.#outageOf(answer)
    return answer.fields
  }

  #outageOf({ status, code, summary }: Answer): Outage {
    if (MISSING.test(code)) return new MissingTable(this.#settings, this.#target, excerpt(code, []))
    if (LOST_CHANNEL.test(code)) return lostChannel(summary)
    return new Outage('Connectivity', `Snowflake answered ${summary}.`, fixFor(status))
  }

  /** A channel's failure comes in a 200. */
  #statusOf(status: Json | undefined): ChannelStatus {
    if (!isObject(status)) throw incomplete('the status of the channel')
    const code = excerpt(String(status.channel_status_code ?? 'ACTIVE'), [])
    if (MISSING.test(code)) throw new MissingTable(this.#settings, this.#target, code)
    if (!HEALTHY.includes(code)) throw lostChannel(code)
    const token = status.last_committed_offset_token
    return {
      committed: typeof token === 'string' && token !== '' ? token : undefined,
      // The reference spells it in both ways.
      rejectedCount: Number(status.rows_error_count ?? status.rows_errors ?? 0),
      lastError: excerpt(String(status.last_error_message ?? ''), []),
    }
  }
}

export function lostChannel(detail: string): Outage {
  return new Outage(
    'Connectivity',
    `Snowflake has ended the channel, which will be opened again: ${detail}.`,
    'If this repeats, make sure that no copy of this project writes to the same table.',
  )
}

function continuationOf({ next_continuation_token: token }: JsonObject): string {
  if (typeof token !== 'string' || token === '') throw incomplete('a continuation token')
  return token
}

function incomplete(what: string): Outage {
  return new Outage(
    'Connectivity',
    `Snowflake answered without ${what}.`,
    'If this lasts, check whether a proxy answers in its place.',
  )
}

function tooLarge(): Refused {
  return new Refused(
    'Data validation',
    'The row is over the 4 MB, once compressed, that Snowflake takes in a request. ' +
      'Send less of the record with "columns", then replay it.',
  )
}

function fixFor(status: number): string {
  return status === 401 || status === 403
    ? "Check the role's grants, and that the account's network policy admits this machine."
    : 'The rows are sent again until it takes them. If this lasts, look at status.snowflake.com.'
}
