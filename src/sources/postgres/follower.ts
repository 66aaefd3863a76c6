// The streaming half of the replication protocol: https://www.postgresql.org/docs/current/protocol-replication.html

import type { Duplex } from 'node:stream'
import type pg from 'pg'
import type { Clock } from '../../model/clock.ts'
import { BUFFER_BYTES, type Entry, type Follower, type LogPosition, sizeOf } from '../capture/database.ts'
import { Decoder, type DecoderOptions } from './decoder.ts'
import { unavailable } from './failure.ts'
import { EPOCH_MS } from './pgoutput.ts'
import { type Lsn, lsnOf, readLsn } from './position.ts'
import type { Server } from './server.ts'
import { type Session, SILENCE_MS } from './session.ts'

const KEEPALIVE = 0x6b
const REPLY_WANTED_AT = 17
/** Reports go out unasked, as the server's requests are not read while the socket is paused. */
export const BEAT_MS = 5000
/** Confirmations are gathered for this long. A server that is shutting down asks again after each report. */
const REPORT_DELAY_MS = 50

interface Wire extends pg.Connection {
  sendCopyFromChunk(chunk: Buffer): void
}

export interface FollowerOptions extends Omit<DecoderOptions, 'start'> {
  readonly start: LogPosition
  /** The tables that the log has not had all along. */
  readonly stale: DecoderOptions['tables']
  readonly clock: Clock
  readonly wake: () => void
  /** Is called at every beat, and rejects if the log no longer has all that it should. */
  readonly verify: () => Promise<void>
}

export class SlotFollower implements Follower {
  readonly start: LogPosition
  readonly #session: Session
  readonly #options: FollowerOptions
  readonly #decoder: Decoder
  #wire: Wire | undefined
  #entries: Entry[]
  #bytes = 0
  /** Messages that wait while the decoder asks the catalog. */
  #held: Buffer[] | undefined
  #confirmed: Lsn
  #silentBeats = 0
  #isVerifying = false
  #failure: unknown
  #isClosed = false
  #cancelBeat: (() => void) | undefined
  #cancelReport: (() => void) | undefined

  constructor(server: Server, session: Session, options: FollowerOptions) {
    this.start = options.start
    this.#session = session
    this.#options = options
    this.#confirmed = lsnOf(options.start)
    this.#entries = options.stale.map((table) => ({ kind: 'reread', table }))
    this.#decoder = new Decoder(server, { ...options, start: this.#confirmed }, (entry) => this.#add(entry))
  }

  /** Resolves once the server is streaming. If it rejects, it may be called again. */
  begin(command: string): Promise<void> {
    return new Promise((resolve, reject) => {
      const onStart = (client: pg.Client): void => {
        this.#wire = client.connection as Wire
        this.#cancelBeat = this.#options.clock.after(BEAT_MS, () => this.#beat())
        if (this.#entries.length > 0) this.#options.wake()
        resolve()
      }
      const onEnd = (error: unknown): void => (this.#wire ? this.#fail(error) : reject(error))
      this.#session
        .copy(command, (message) => this.#receive(message), onStart)
        .then(
          () => onEnd(unavailable('PostgreSQL has ended replication, as it does when it shuts down.')),
          onEnd,
        )
    })
  }

  take(): Entry[] {
    if (this.#failure) throw this.#failure
    const entries = this.#entries
    this.#entries = []
    this.#bytes = 0
    this.#regulate()
    return entries
  }

  confirm(position: LogPosition): void {
    if (lsnOf(position) <= this.#confirmed) return
    this.#confirmed = lsnOf(position)
    this.#reportSoon()
  }

  async close(): Promise<void> {
    if (this.#isClosed) return
    this.#report(false)
    this.#isClosed = true
    this.#cancelBeat?.()
    this.#session.close()
  }

  #receive(message: Buffer): void {
    this.#silentBeats = 0
    if (this.#isClosed) return
    // The driver reuses its buffer.
    if (this.#held) this.#held.push(Buffer.from(message))
    else if (message[0] === KEEPALIVE) {
      this.#decoder.advance(readLsn(message, 1))
      if (message[REPLY_WANTED_AT] === 1) this.#reportSoon()
    } else {
      const asking = this.#decoder.decode(message)
      if (asking) this.#holdUntil(asking)
    }
  }

  #holdUntil(answered: Promise<void>): void {
    const held: Buffer[] = []
    this.#held = held
    this.#regulate()
    answered
      .then(() => {
        this.#held = undefined
        for (const message of held) this.#receive(message)
        this.#regulate()
      })
      .catch((error) => this.#fail(error))
  }

  #add(entry: Entry): void {
    const count = this.#entries.length
    if (entry.kind === 'end' && this.#entries[count - 1]?.kind === 'end') {
      this.#entries[count - 1] = entry
      return
    }
    this.#entries.push(entry)
    this.#bytes += sizeOf(entry)
    if (this.#bytes > BUFFER_BYTES) this.#regulate()
    // Not at once: the caller may `take` in its `wake`, and the rest of what has arrived belongs with it.
    if (count === 0) queueMicrotask(this.#options.wake)
  }

  get #socket(): Duplex | undefined {
    return this.#wire?.stream
  }

  #regulate(): void {
    if (this.#held || this.#bytes > BUFFER_BYTES) this.#socket?.pause()
    else this.#socket?.resume()
  }

  #beat(): void {
    this.#cancelBeat = this.#options.clock.after(BEAT_MS, () => this.#beat())
    // Beats are counted, not time, so that a process which was frozen does not blame the server.
    if (!this.#socket?.isPaused() && ++this.#silentBeats * BEAT_MS > SILENCE_MS) {
      this.#fail(unavailable(`PostgreSQL has sent nothing for ${SILENCE_MS / 1000} seconds.`))
      return
    }
    this.#report(true)
    if (this.#isVerifying) return
    this.#isVerifying = true
    this.#options.verify().then(
      () => {
        this.#isVerifying = false
      },
      (error) => this.#fail(error),
    )
  }

  #reportSoon(): void {
    if (!this.#isClosed)
      this.#cancelReport ??= this.#options.clock.after(REPORT_DELAY_MS, () => this.#report(false))
  }

  /** A standby status update: what is written, flushed and applied, the time, and whether to answer. */
  #report(wantsReply: boolean): void {
    this.#cancelReport?.()
    this.#cancelReport = undefined
    const update = Buffer.alloc(34, 'r')
    update.write(this.#confirmed.repeat(3), 1, 'hex')
    update.writeBigInt64BE(BigInt(Math.floor(this.#options.clock.nowMs()) - EPOCH_MS) * 1000n, 25)
    update[33] = Number(wantsReply)
    this.#wire?.sendCopyFromChunk(update)
  }

  #fail(error: unknown): void {
    if (this.#isClosed) return
    this.#failure = error
    void this.close()
    this.#options.wake()
  }
}
