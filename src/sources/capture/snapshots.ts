import type { Clock } from '../../model/clock.ts'
import { BACKFILL } from '../../model/message.ts'
import type { Effects } from '../../runtime/stage.ts'
import type { Background } from './background.ts'
import { ChunkReader } from './chunk-reader.ts'
import type { Chunk, Database, LogPosition } from './database.ts'
import { type Occasion, occasionOf } from './outlet.ts'
import type { Track } from './track.ts'

export interface SnapshotParts {
  readonly tracks: readonly Track[]
  readonly database: Database
  readonly background: Background
  readonly clock: Clock
  readonly chunkSize: number
}

interface Appointment {
  readonly attempts: ReadonlyMap<Track, number>
  /** Where the log ended after these tracks had begun to wait. Undefined until the server has said. */
  position?: LogPosition
}

/**
 * Reads tables beside the log, with no lock and no write to the database. A chunk is held until the log has reached
 * the moment of its reading. Then each row is either as the log would have it, or the log has touched its key since
 * the snapshot began, and has already told a newer version. So no key ever goes back in time.
 */
export class Snapshots {
  readonly #parts: SnapshotParts
  #appointment: Appointment | undefined
  #reader: ChunkReader | undefined

  constructor(parts: SnapshotParts) {
    this.#parts = parts
  }

  get areDone(): boolean {
    return this.#parts.tracks.every(({ state }) => state.phase === 'done')
  }

  /** Does a piece of work, if one can be done at this position, and gives the tracks that it has changed. */
  async step(position: LogPosition, effects: Effects): Promise<Track[]> {
    const { tracks, database } = this.#parts
    const begun = this.#begin(position)
    if (begun.length > 0) return begun
    const sweeping = tracks.find(({ state }) => state.phase === 'sweeping')
    if (sweeping) return this.#sweep(sweeping, effects).then(() => [sweeping])
    const reader = this.#currentReader()
    const chunk = reader?.held[0]
    const isDue = chunk !== undefined && database.hasReached(position, chunk.asOf)
    if (isDue) reader?.held.shift()
    reader?.readAhead()
    return reader && isDue ? this.#merge(reader.track, chunk, effects).then(() => [reader.track]) : []
  }

  /** The log speaks for the keys that it touches only from the request on: what came earlier may be the reason for it. */
  #begin(position: LogPosition): Track[] {
    const { tracks, database, background } = this.#parts
    const appointment = this.#appointment
    if (!appointment) {
      const waiting = tracks.filter(({ state }) => state.phase === 'waiting')
      if (waiting.length === 0) return []
      const made: Appointment = { attempts: new Map(waiting.map((track) => [track, track.attempt])) }
      this.#appointment = made
      background.run(async () => {
        made.position = await database.now()
      })
    }
    if (appointment?.position === undefined || !database.hasReached(position, appointment.position)) return []
    this.#appointment = undefined
    const due = [...appointment.attempts].flatMap(([track, attempt]) =>
      attempt === track.attempt ? [track] : [],
    )
    for (const track of due) track.beginGeneration('reading')
    return due.length > 0 ? due : this.#begin(position)
  }

  #currentReader(): ChunkReader | undefined {
    if (this.#reader && !this.#reader.isUseless) return this.#reader
    const { tracks, chunkSize, database, background } = this.#parts
    const track = tracks.find(({ state }) => state.phase === 'reading')
    this.#reader = track && new ChunkReader(track, chunkSize, database, background)
    return this.#reader
  }

  async #merge(track: Track, { keys, records, next }: Chunk, effects: Effects): Promise<void> {
    const { state, book, outlet } = track
    const touched = state.isTouched ? await book.areCurrent(keys) : []
    const occasion = this.#occasion()
    const small: string[] = []
    for (let at = 0; at < keys.length; at++) {
      if (touched[at]) continue
      const key = keys[at] as string
      const after = records[at] as string
      if (track.keeps(after)) effects.writes.push(book.put(key, after))
      else small.push(key)
      outlet.send(key, { op: 'r', before: null, after }, occasion, effects)
    }
    book.putAll(small, effects.writes)
    effects.count('received', keys.length)
    state.rows += keys.length
    state.cursor = next
    if (next === undefined) track.enter(book.needsSweep ? 'sweeping' : 'done')
  }

  async #sweep(track: Track, effects: Effects): Promise<void> {
    const gone = await track.book.sweep(effects.writes)
    const occasion = this.#occasion()
    for (const key of gone ?? [])
      track.outlet.send(key, { op: 'd', before: key, after: null }, occasion, effects)
    if (!gone) track.enter('done')
  }

  #occasion(): Occasion {
    const nowMs = this.#parts.clock.nowMs()
    return occasionOf(BACKFILL, nowMs, nowMs)
  }
}
