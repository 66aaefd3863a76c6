import type { JsonObject } from '../../../model/json.ts'
import { Rejection } from './rejection.ts'

/** Why a row cannot go into its table, if it cannot. */
export type RowCheck = (row: JsonObject) => string | undefined

interface Channel {
  /** Rises each time the channel is opened. */
  clientSequencer: number
  /** Rises with each append. */
  rowSequencer: number
  uncommitted: { rows: JsonObject[]; offsetToken: string | null }[]
  committed: string | null
  insertedCount: number
  errorCount: number
  lastError: string | null
}

/** A table of the double's, with its default pipe. The names of channels are kept in upper case. */
export class Table {
  readonly rows: JsonObject[] = []
  readonly channels = new Map<string, Channel>()
  /** The first channel makes the pipe. */
  hasPipe = false
  #openings = 0

  open(name: string) {
    const channel: Channel = {
      committed: null,
      insertedCount: 0,
      errorCount: 0,
      lastError: null,
      ...this.channels.get(name),
      clientSequencer: ++this.#openings,
      rowSequencer: 0,
      uncommitted: [],
    }
    this.hasPipe = true
    this.channels.set(name, channel)
    return {
      next_continuation_token: continuationOf(channel),
      channel_status: { ...statusOf(name, channel), rows_error_count: channel.errorCount },
    }
  }

  append(name: string, continuation: string | null, offsetToken: string | null, rows: JsonObject[]) {
    const channel = this.#channel(name)
    if (continuation !== continuationOf(channel))
      throw new Rejection(400, 'STALE_CONTINUATION_TOKEN_SEQUENCER', 'The token is stale. Reopen the channel')
    channel.rowSequencer++
    channel.uncommitted.push({ rows, offsetToken })
    return { next_continuation_token: continuationOf(channel) }
  }

  /** Here letter case counts, and unknown names are left out. */
  statuses(names: readonly string[]) {
    if (!this.hasPipe) throw new Rejection(404, 'ERR_PIPE_DOES_NOT_EXIST_OR_NOT_AUTHORIZED', 'No such pipe')
    const entries = [...this.channels]
      .filter(([name]) => names.includes(name))
      .map(([name, channel]) => [name, { ...statusOf(name, channel), rows_errors: channel.errorCount }])
    return { channel_statuses: Object.fromEntries(entries) }
  }

  drop(name: string): void {
    this.#channel(name)
    this.channels.delete(name)
  }

  /** Commits the oldest append of a channel, if it has one. Bad rows are counted and skipped. */
  commitNext(name: string, check: RowCheck): void {
    const channel = this.channels.get(name)
    const append = channel?.uncommitted.shift()
    if (!channel || !append) return
    for (const row of append.rows) {
      const error = check(row)
      if (error === undefined) {
        this.rows.push(row)
        channel.insertedCount++
      } else {
        channel.errorCount++
        channel.lastError = error
      }
    }
    channel.committed = append.offsetToken ?? channel.committed
  }

  #channel(name: string): Channel {
    const channel = this.channels.get(name)
    if (!channel)
      throw new Rejection(404, 'ERR_CHANNEL_DOES_NOT_EXIST_OR_IS_NOT_AUTHORIZED', 'No such channel')
    return channel
  }
}

/** With characters that a client must escape in a URL. */
function continuationOf({ clientSequencer, rowSequencer }: Channel): string {
  return `${clientSequencer}+${rowSequencer}&`
}

function statusOf(name: string, channel: Channel) {
  return {
    channel_name: name,
    channel_status_code: 'ACTIVE',
    last_committed_offset_token: channel.committed,
    rows_inserted: channel.insertedCount,
    rows_parsed: channel.insertedCount + channel.errorCount,
    last_error_message: channel.lastError,
  }
}
