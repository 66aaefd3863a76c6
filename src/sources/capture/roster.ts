import type { Problem } from '../../model/problem.ts'
import type { TaskSurroundings } from '../../runtime/stage.ts'
import type { Write } from '../../storage/store.ts'
import { Requests } from '../requests.ts'
import type { Capture } from './capture.ts'
import type { Database } from './database.ts'
import { openBookTables } from './key-book.ts'
import type { SourceState, StateRows } from './state.ts'
import { type Chosen, type Survey, survey } from './survey.ts'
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
    const streams = found.tables.map(({ stream }) => stream)
    const [followed, stored] = [new Set(await rows.streams()), await rows.tables(streams)]
    const bookTables = await openBookTables(store)
    const tracks = found.tables.map((table, at) => {
      const track = new Track(table, stored[at], bookTables, capture)
      const basis = basisOf(table, state.id)
      if (track.state.basis !== basis || !followed.has(table.stream)) {
        // Its transaction may be over, and the snapshot deletes what the TRUNCATE has left.
        track.state.isClearing = false
        track.state.basis = basis
        track.requestSnapshot()
      }
      return track
    })
    const roster = new Roster(parts, tracks, await Requests.open(store, capture.name))
    roster.warnings = warningsOf(found)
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
    return found.tables.map(outline).join() !== this.tracks.map(({ table }) => outline(table)).join()
  }

  #secure(writes: Write[]): Promise<void> {
    for (const track of this.tracks) track.save(this.rows, writes)
    return this.#surroundings.secure([...writes, this.rows.setSource(this.state)])
  }
}

function warningsOf({ findings, keyless }: Survey): Problem[] {
  const unkeyed = keyless.map(({ label }) => ({
    code: 'no-primary-key',
    cause: `"${label}" is not captured, as it has no primary key.`,
    fix: 'Give it one, or list it under "exclude".',
  }))
  return [...findings.map(({ code, cause, fix }) => ({ code, cause, fix })), ...unkeyed]
}
