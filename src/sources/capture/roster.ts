import type { Problem } from '../../model/problem.ts'
import type { TaskSurroundings } from '../../runtime/stage.ts'
import type { Write } from '../../storage/store.ts'
import { Requests } from '../requests.ts'
import type { Capture } from './capture.ts'
import type { Database } from './database.ts'
import { openBookTables } from './key-book.ts'
import type { SourceState, StateRows, TableState } from './state.ts'
import { type Chosen, choose, type Survey, survey } from './survey.ts'
import { basisOf, Track } from './track.ts'

export interface RosterParts {
  readonly capture: Capture
  readonly rows: StateRows
  readonly state: SourceState
  readonly surroundings: TaskSurroundings
}

/** The tables of a source as its database has them now, each with what is stored of it. */
export class Roster {
  readonly capture: Capture
  readonly rows: StateRows
  readonly state: SourceState
  readonly tracks: readonly Track[]
  /** What keeps tables from being captured. The others go on. */
  warnings: readonly Problem[] = []
  readonly #requests: Requests
  readonly #surroundings: TaskSurroundings
  #dropped: Track[] = []

  private constructor(
    { capture, rows, state, surroundings }: RosterParts,
    tracks: readonly Track[],
    requests: Requests,
  ) {
    this.capture = capture
    this.rows = rows
    this.state = state
    this.tracks = tracks
    this.#requests = requests
    this.#surroundings = surroundings
  }

  /** Stores that new tables need a snapshot before the server hears of them, and with that the source's id. */
  static async open(parts: RosterParts, database: Database): Promise<Roster> {
    const { capture, rows, state, surroundings } = parts
    const { store } = surroundings
    const found = await survey(database, capture)
    const followed = await rows.streams()
    const dropped = droppedOf(followed, await rows.tables(followed), found, capture)
    const tables = [...found.tables, ...dropped]
    const streams = tables.map(({ stream }) => stream)
    const stored = await rows.tables(streams)
    const bookTables = await openBookTables(store)
    const tracks = tables.map((table, at) => {
      const track = new Track(table, stored[at], bookTables, capture)
      const basis = basisOf(table, state.id)
      if (track.state.basis !== basis || !followed.includes(table.stream)) {
        // Its transaction may be over, and the snapshot deletes what the TRUNCATE has left.
        track.state.isClearing = false
        track.state.basis = basis
        track.requestSnapshot()
      }
      return track
    })
    const roster = new Roster(parts, tracks, await Requests.open(store, capture.name))
    roster.warnings = warningsOf(found)
    roster.#dropped = tracks.slice(found.tables.length)
    await surroundings.prepare(streams.filter((stream) => capture.givens.writerOf(stream) === undefined))
    const writes = [rows.setStreams(streams)]
    await roster.takeRequests(writes)
    await roster.#secure(writes)
    return roster
  }

  /** Gives the tracks that have been asked for a snapshot. */
  async takeRequests(writes: Write[]): Promise<Track[]> {
    const requests = await this.#requests.poll(this.#surroundings.clock)
    if (requests.length === 0) return []
    writes.push(...requests.map(({ removal }) => removal))
    const asked = this.tracks.filter(({ table }) =>
      requests.some(({ tables }) => tables.length === 0 || tables.includes(table.label)),
    )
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
    const found = await survey(database, this.capture)
    const outline = (table: Chosen): string => `${table.stream} ${table.omitsValues} ${basisOf(table, '')}`
    this.warnings = warningsOf(found)
    const expected = this.tracks.filter((track) => !this.#dropped.includes(track))
    return found.tables.map(outline).join() !== expected.map(({ table }) => outline(table)).join()
  }

  #secure(writes: Write[]): Promise<void> {
    for (const track of this.tracks) track.save(this.rows, writes)
    return this.#surroundings.secure([...writes, this.rows.setSource(this.state)])
  }
}

/** The tables that are gone, though the log may still tell of their last changes and their end. PostgreSQL's does not. */
function droppedOf(
  streams: readonly string[],
  states: readonly (TableState | undefined)[],
  { names, tables }: Survey,
  capture: Capture,
): Chosen[] {
  if (capture.settings.type === 'postgres') return []
  return states.flatMap((state, at) => {
    if (!state || state.isGone || tables.some(({ stream }) => stream === streams[at])) return []
    const { table } = state
    const exists = names.some(({ schema, name }) => schema === table.schema && name === table.name)
    if (exists || capture.rules.streamOf(table) !== streams[at]) return []
    return [choose({ ...table, columns: [], foreignKeys: [], rowsEstimate: 0 }, capture)]
  })
}

function warningsOf({ findings, keyless }: Survey): Problem[] {
  const unkeyed = keyless.map(({ label }) => ({
    code: 'no-primary-key',
    cause: `"${label}" is not captured, as its changes cannot be told apart by a key.`,
    fix: '`millrace check` names the statement that mends it. Or list it under "exclude".',
  }))
  return [...findings.map(({ code, cause, fix }) => ({ code, cause, fix })), ...unkeyed]
}
