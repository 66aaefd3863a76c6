import { randomUUID } from 'node:crypto'
import type { Connection } from '../../connections/settings.ts'
import { readPrivateKey } from '../../connections/snowflake/key-pair.ts'
import { SnowflakeSession } from '../../connections/snowflake/session.ts'
import { type Clock, systemClock } from '../../model/clock.ts'
import { MillraceError } from '../../model/problem.ts'
import type { Destination, Losses, Parcel, Remark, Target } from '../destination.ts'
import { Channel, channelName } from './channel.ts'
import { Pipe } from './pipe.ts'
import { lossReason, MissingTable } from './remedies.ts'

/** Even values that do not compress at all then fit in one append. */
const PARCEL_BYTES_MAX = 3_000_000

export function openDestination(
  connection: Connection<'snowflake'>,
  target: Target,
  clock: Clock = systemClock,
): Destination {
  return new SnowflakeDestination(connection, target, clock)
}

/** Appends through Snowpipe Streaming, which commits an offset token with the rows. It cannot upsert. */
class SnowflakeDestination implements Destination {
  readonly bytesMax = PARCEL_BYTES_MAX
  readonly #connection: Connection<'snowflake'>
  readonly #target: Target
  readonly #session: SnowflakeSession
  readonly #pipe: Pipe
  readonly #channels = new Map<string, Channel>()

  constructor(connection: Connection<'snowflake'>, target: Target, clock: Clock) {
    this.#connection = connection
    this.#target = target
    this.#session = new SnowflakeSession(connection.settings, connection.folder, clock)
    this.#pipe = new Pipe(this.#session, connection.settings, target)
  }

  async inspect(): Promise<Remark[]> {
    try {
      await readPrivateKey(this.#connection.settings, this.#connection.folder)
      await this.#findPipe()
      return []
    } catch (error) {
      if (error instanceof MissingTable)
        return error.problems.map((problem) => ({ ...problem, code: 'missing-table' }))
      if (error instanceof MillraceError && error.kind === 'project') return [...error.problems]
      throw error
    }
  }

  async mark(track: string): Promise<string | undefined> {
    const channel = await Channel.open(this.#pipe, track)
    this.#channels.set(track, channel)
    return channel.mark
  }

  async write({ rows, advance }: Parcel): Promise<void> {
    if (!advance) throw new Error('A parcel for Snowflake must advance a track.')
    await this.#channelOf(advance.track).append(rows, advance)
  }

  async settle(track: string): Promise<Losses> {
    const { rejectedCount, lastError } = await this.#channelOf(track).settle()
    const reason = rejectedCount > 0 ? lossReason(this.#connection.settings, this.#target, lastError) : ''
    return { count: rejectedCount, reason }
  }

  async close(): Promise<void> {
    this.#session.close()
  }

  #channelOf(track: string): Channel {
    const channel = this.#channels.get(track)
    if (!channel) throw new Error(`The mark of ${track} has not been read.`)
    return channel
  }

  /**
   * Snowflake makes a table's default pipe when a channel is first opened on it. So where there is no pipe, only
   * opening one tells whether there is a table. That channel is nobody's, and is dropped at once.
   */
  async #findPipe(): Promise<void> {
    const probe = channelName(`check.${randomUUID()}`)
    try {
      await this.#pipe.status(probe)
    } catch (error) {
      if (!(error instanceof MissingTable)) throw error
      await this.#pipe.open(probe)
      await this.#pipe.drop(probe)
    }
  }
}
