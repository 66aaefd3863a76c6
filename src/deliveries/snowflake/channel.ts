import { createHash } from 'node:crypto'
import { type Advance, Outage, overtaken, type Row } from '../destination.ts'
import { rowText } from '../http/row-text.ts'
import { type ChannelStatus, lostChannel, type Pipe } from './pipe.ts'

const FIRST_POLL_MS = 10
const POLL_MS_MAX = 500

/** A writer that was fenced is not told so: its rows just never arrive. */
const COMMIT_WAIT_MS_MAX = 60_000

/** Snowflake ignores letter case when it opens a channel, but not in other calls. The hash keeps tracks apart. */
export function channelName(track: string): string {
  const hash = createHash('sha256').update(track).digest('hex').slice(0, 12)
  return `MILLRACE_${track.replace(/\W/g, '_').slice(0, 200)}_${hash}`.toUpperCase()
}

/** A track, from the moment when this writer took it over. Its mark is the offset token. */
export class Channel {
  readonly #pipe: Pipe
  readonly #name: string
  #continuation: string
  /** The mark that was last seen committed, and then each that has been sent since. */
  #marks: (string | undefined)[]

  private constructor(pipe: Pipe, name: string, continuation: string, committed: string | undefined) {
    this.#pipe = pipe
    this.#name = name
    this.#continuation = continuation
    this.#marks = [committed]
  }

  static async open(pipe: Pipe, track: string): Promise<Channel> {
    const name = channelName(track)
    const { continuation, committed } = await pipe.open(name)
    return new Channel(pipe, name, continuation, committed)
  }

  /** Where the track stands once all that was sent is committed. */
  get mark(): string | undefined {
    return this.#marks.at(-1)
  }

  async append(rows: readonly Row[], { from, to }: Advance): Promise<void> {
    if (from !== this.mark) throw overtaken()
    const lines = rows.map((row) => `${rowText(row)}\n`).join('')
    this.#continuation = await this.#pipe.append(this.#name, this.#continuation, to, lines)
    this.#marks.push(to)
  }

  /** Resolves once all that was sent is committed. */
  async settle(): Promise<ChannelStatus> {
    let waitedMs = 0
    for (
      let pauseMs = FIRST_POLL_MS;
      waitedMs < COMMIT_WAIT_MS_MAX;
      pauseMs = Math.min(pauseMs * 2, POLL_MS_MAX)
    ) {
      const status = await this.#pipe.status(this.#name)
      if (!status) throw lostChannel('it was dropped')
      if (!this.#marks.includes(status.committed)) throw overtaken()
      if (status.committed === this.mark) {
        this.#marks = [status.committed]
        return status
      }
      await this.#pipe.pause(pauseMs)
      waitedMs += pauseMs
    }
    throw new Outage(
      'Connectivity',
      `Snowflake took rows, but has not committed them in ${COMMIT_WAIT_MS_MAX / 1000} s. They will be sent again.`,
      'If this lasts, look at the view SNOWPIPE_STREAMING_CHANNEL_HISTORY.',
    )
  }
}
