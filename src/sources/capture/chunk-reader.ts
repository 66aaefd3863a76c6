import type { Background } from './background.ts'
import type { Chunk, Database } from './database.ts'
import type { Track } from './track.ts'

const CHUNK_LENGTH = 2 * 2 ** 20
/** Nothing is known yet of the size of the rows. */
const FIRST_ROWS = 256
const HELD_MAX = 2

/** Reads one table a little ahead of the commits, so that the server and Millrace work at the same time. */
export class ChunkReader {
  readonly track: Track
  /** In order. */
  readonly held: Chunk[] = []
  readonly #attempt: number
  readonly #database: Database
  readonly #background: Background
  readonly #rowsLimit: number
  #rowsMax: number
  #after: string | undefined
  #isReading = false
  #hasEnded = false

  constructor(track: Track, rowsLimit: number, database: Database, background: Background) {
    this.track = track
    this.#attempt = track.attempt
    this.#database = database
    this.#background = background
    this.#rowsLimit = rowsLimit
    this.#rowsMax = Math.min(FIRST_ROWS, rowsLimit)
    this.#after = track.state.cursor
  }

  get isUseless(): boolean {
    return this.#attempt !== this.track.attempt
  }

  readAhead(): void {
    if (this.#isReading || this.#hasEnded || this.isUseless || this.held.length >= HELD_MAX) return
    this.#isReading = true
    this.#background.run(async () => {
      const request = { after: this.#after, rowsMax: this.#rowsMax, lengthMax: CHUNK_LENGTH }
      const chunk = await this.#database.read(this.track.table, request)
      const length = chunk.records.reduce((sum, record) => sum + record.length, 1)
      const fitting = Math.floor((0.9 * CHUNK_LENGTH * chunk.records.length) / length)
      this.held.push(chunk)
      this.#rowsMax = Math.max(1, Math.min(this.#rowsLimit, fitting, 8 * this.#rowsMax))
      this.#after = chunk.next
      this.#hasEnded = chunk.next === undefined
      this.#isReading = false
      this.readAhead()
    })
  }
}
