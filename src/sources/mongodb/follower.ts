// The events of one cluster time are one transaction: a multi-document transaction, a lone write, or the writes of
// one command that the server logged together. Nothing marks the last of them.

import { setTimeout } from 'node:timers/promises'
import {
  BUFFER_BYTES,
  type Entry,
  type Follower,
  type FollowRequest,
  type LogPosition,
  type Subject,
  sizeOf,
} from '../capture/database.ts'
import { type Batch, ChangeStream } from './change-stream.ts'
import { entriesOf } from './entries.ts'
import { type Completed, withDocuments } from './look-ups.ts'
import { type ClusterTime, later, positionAt, timeOf } from './position.ts'
import type { Server } from './server.ts'
import type { Topology } from './topology.ts'

/** The server answers at once when it has an event. Of its mere progress it tells only when a wait is over. */
const WAIT_MS = { forEnd: 1, hurried: 5, idle: 200 }
/** The server may be silent. */
const CLOSE_MS_MAX = 500

export class StreamFollower implements Follower {
  readonly start: LogPosition
  readonly #server: Server
  readonly #topology: Topology
  readonly #subjects: ReadonlyMap<string, Subject>
  readonly #wake: () => void
  readonly #stream: ChangeStream
  #entries: Entry[] = []
  #bytes = 0
  /** Every transaction up to this time has been ended. */
  #reached: ClusterTime
  /** The time of the transaction that has begun and not ended. */
  #open: ClusterTime | undefined
  #hurriedPolls = 0
  #failure: { error: unknown } | undefined
  #onRoom: (() => void) | undefined
  #isClosed = false

  constructor(server: Server, topology: Topology, { tables, wake }: FollowRequest, start: LogPosition) {
    this.start = start
    this.#server = server
    this.#topology = topology
    this.#subjects = new Map(tables.map((table) => [table.name, table]))
    this.#wake = wake
    this.#reached = timeOf(start)
    this.#stream = new ChangeStream(server, [...this.#subjects.keys()])
  }

  /** Nothing later has been given. */
  get time(): ClusterTime {
    return this.#open ?? this.#reached
  }

  async open(): Promise<void> {
    // A stream reports its start as scanned, so it starts at a time that is done with, and not at the next.
    await this.#stream.open(this.#reached)
    this.#server
      .call(() => this.#run())
      .catch((error) => {
        if (this.#isClosed) return
        this.#failure = { error }
        this.#wake()
      })
  }

  /** Somebody is about to wait for a position, so for a second it is kept fresh. */
  hurry(): void {
    this.#hurriedPolls = 1000 / WAIT_MS.hurried
  }

  take(): Entry[] {
    if (this.#failure) throw this.#failure.error
    const entries = this.#entries
    this.#entries = []
    this.#bytes = 0
    this.#onRoom?.()
    return entries
  }

  /** The oplog is kept by size and age, whoever reads it. */
  confirm(): void {}

  async close(): Promise<void> {
    if (this.#isClosed) return
    this.#isClosed = true
    this.#onRoom?.()
    await Promise.race([this.#stream.close(), setTimeout(CLOSE_MS_MAX, undefined, { ref: false })])
  }

  async #run(): Promise<void> {
    while (!this.#isClosed) {
      const batch = await this.#stream.next(this.#waitMs())
      const fresh = batch.events.filter(({ time }) => time > this.#reached)
      for await (const events of withDocuments(this.#server, fresh)) {
        for (const event of events) this.#add(event)
        await this.#offer()
        if (this.#isClosed) return
      }
      this.#reach(this.#wholeUpTo(batch))
      await this.#offer()
    }
  }

  #waitMs(): number {
    if (this.#open !== undefined && !this.#topology.isSharded) return WAIT_MS.forEnd
    if (this.#hurriedPolls === 0) return WAIT_MS.idle
    this.#hurriedPolls--
    return WAIT_MS.hurried
  }

  /** A replica set sends an empty batch only between entries of its oplog. A router may be waiting for a shard. */
  #wholeUpTo({ scanned, isEmpty }: Batch): ClusterTime {
    return isEmpty && !this.#topology.isSharded ? scanned : scanned - 1n
  }

  #add(event: Completed): void {
    const entries = entriesOf(event, this.#subjects)
    if (entries.length === 0) return
    if (event.time !== this.#open) {
      if (this.#open !== undefined) this.#reach(this.#open)
      this.#open = event.time
      this.#entries.push({ kind: 'begin', id: `${event.time}`, timeMs: event.wallMs })
    }
    for (const entry of entries) {
      this.#entries.push(entry)
      this.#bytes += sizeOf(entry)
    }
  }

  #reach(time: ClusterTime): void {
    if (time < later(this.#reached + 1n, this.#open ?? 0n)) return
    // An end that nobody has taken is moved on, so that ends do not pile up.
    if (this.#entries.at(-1)?.kind === 'end') this.#entries.pop()
    this.#entries.push({ kind: 'end', position: positionAt(time, this.#topology) })
    this.#reached = time
    this.#open = undefined
  }

  /** Resolves once there is room for more. */
  async #offer(): Promise<void> {
    if (this.#entries.length > 0 && !this.#isClosed) this.#wake()
    if (this.#bytes < BUFFER_BYTES || this.#isClosed) return
    await new Promise<void>((resolve) => {
      this.#onRoom = resolve
    })
  }
}
