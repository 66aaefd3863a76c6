import type { Problem } from '../../model/problem.ts'
import type { Write } from '../../storage/store.ts'
import { setAttached } from '../attachments.ts'
import { askFor, Requests } from '../requests.ts'
import { type AdmissionParts, type Admitted, admit } from './admission.ts'
import type { Capture } from './capture.ts'
import type { Database } from './database.ts'
import { openBookTables } from './key-book.ts'
import type { SourceState, StateRows, TableState } from './state.ts'
import { type Chosen, choose } from './survey.ts'
import { basisOf, Track } from './track.ts'

/** The tables of a source as its database has them now, each with what is stored of it. */
export class Roster {
  readonly capture: Capture
  readonly rows: StateRows
  readonly state: SourceState
  readonly tracks: readonly Track[]
  /** What keeps tables from being captured. The others go on. */
  warnings: readonly Problem[] = []
  readonly #requests: Requests
  readonly #parts: AdmissionParts
  #dropped: Track[] = []

  private constructor(parts: AdmissionParts, tracks: readonly Track[], requests: Requests) {
    this.capture = parts.capture
    this.rows = parts.rows
    this.state = parts.state
    this.tracks = tracks
    this.#parts = parts
    this.#requests = requests
  }

  /** Stores that new tables need a snapshot before the server hears of them, and with that the source's id. */
  static async open(parts: AdmissionParts, database: Database): Promise<Roster> {
    const { capture, rows, state, surroundings } = parts
    const { store } = surroundings
    const found = await admit(database, parts)
    const followed = await rows.followed()
    const dropped = droppedOf(followed, found, capture)
    const tables = [...found.tables, ...dropped]
    const streams = tables.map(({ stream }) => stream)
    const stored = await rows.tables(streams)
    const bookTables = await openBookTables(store)
    const tracks = tables.map((table, at) => {
      const track = new Track(table, stored[at], bookTables, capture)
      const basis = basisOf(table, state.id)
      if (track.state.basis !== basis || !followed.has(table.stream)) track.join(basis)
      return track
    })
    const roster = new Roster(parts, tracks, await Requests.open(store, capture.name))
    roster.warnings = found.warnings
    roster.#dropped = tracks.slice(found.tables.length)
    await surroundings.prepare(streams.filter((stream) => capture.givens.writerOf(stream) === undefined))
    const writes = [rows.setStreams(streams)]
    if (capture.settings.type === 'postgres') writes.push(await setAttached(store, capture.name, true))
    await roster.takeRequests(writes)
    await roster.#secure(writes)
    return roster
  }

  /** Gives the tracks that have been asked for a snapshot. */
  async takeRequests(writes: Write[]): Promise<Track[]> {
    const requests = await this.#requests.poll(this.#parts.surroundings.clock)
    if (requests.length === 0) return []
    writes.push(...requests.map(({ removal }) => removal))
    const asked = this.tracks.filter(({ table }) => askFor(requests, table.label))
    for (const track of asked) track.requestSnapshot()
    return asked
  }

  /** For when the log has been read to its end. Gives the tracks that the next roster will not have. */
  retireDropped(): Track[] {
    for (const { state } of this.#dropped) state.isGone = true
    return this.#dropped.splice(0)
  }

  /** Gives up the position, and reads every table again. */
  startOver(): Promise<void> {
    for (const track of this.tracks) track.requestSnapshot()
    this.state.position = undefined
    return this.#secure([])
  }

  async isOutdated(database: Database): Promise<boolean> {
    const found = await admit(database, this.#parts)
    const outline = (table: Chosen): string => `${table.stream} ${table.omitsValues} ${basisOf(table, '')}`
    this.warnings = found.warnings
    const expected = this.tracks.filter((track) => !this.#dropped.includes(track))
    return found.tables.map(outline).join() !== expected.map(({ table }) => outline(table)).join()
  }

  #secure(writes: Write[]): Promise<void> {
    for (const track of this.tracks) track.save(this.rows, writes)
    return this.#parts.surroundings.secure([...writes, this.rows.setSource(this.state)])
  }
}

/** The tables that are gone, though the log may still tell of their last changes and their end. PostgreSQL's does not. */
function droppedOf(
  followed: ReadonlyMap<string, TableState>,
  { names, tables }: Admitted,
  capture: Capture,
): Chosen[] {
  if (capture.settings.type === 'postgres') return []
  return [...followed].flatMap(([stream, state]) => {
    if (state.isGone || tables.some((other) => other.stream === stream)) return []
    const { table } = state
    const exists = names.some(({ schema, name }) => schema === table.schema && name === table.name)
    if (exists || capture.rules.streamOf(table) !== stream) return []
    return [choose({ ...table, columns: [], foreignKeys: [], rowsEstimate: 0 }, capture)]
  })
}
