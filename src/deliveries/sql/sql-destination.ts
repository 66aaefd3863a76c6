import { setTimeout } from 'node:timers/promises'
import type { Audit, Auditable } from '../audit.ts'
import { Outage, type Parcel, Refused, type Remark, type Row, type Target } from '../destination.ts'
import { Failure, isFault } from './dialect.ts'
import { Keeper } from './keeper.ts'
import type { Layouts } from './layouts.ts'
import { Marks, POSITIONS } from './marks.ts'
import { butForMisfits } from './misfits.ts'
import type { ReadingDialect } from './reading.ts'
import { nameRemarks, tableRemarks } from './remarks.ts'
import { type AuditParts, SqlAudit } from './sql-audit.ts'
import { type Place, placeOf } from './table.ts'
import { Writer } from './writer.ts'

const ATTEMPTS_MAX = 10
/** Times the number of attempts so far. Without some jitter, two writers would meet again and again. */
const JITTER_MS = 5

/** A table of any SQL database. It tries again where that helps, and says who is at fault where it does not. */
export class SqlDestination implements Auditable {
  readonly bytesMax: number
  readonly #connectionName: string
  readonly #dialect: ReadingDialect
  readonly #target: Target
  readonly #place: Place
  readonly #keeper: Keeper
  readonly #writer: Writer
  #marks: Marks | undefined

  constructor(
    connectionName: string,
    dialect: ReadingDialect,
    target: Target,
    place: Place = placeOf(target.table),
  ) {
    this.bytesMax = dialect.bytesMax
    this.#connectionName = connectionName
    this.#dialect = dialect
    this.#target = target
    this.#place = place
    this.#keeper = new Keeper(dialect, target, place)
    this.#writer = new Writer(dialect)
  }

  inspect(): Promise<Remark[]> {
    return this.#call(async () => {
      const { grammar } = this.#dialect
      const layouts = await this.#keeper.current()
      return layouts ? tableRemarks(layouts, grammar) : nameRemarks(this.#place, grammar)
    })
  }

  write(parcel: Parcel): Promise<void> {
    const { advance } = parcel
    const upserts = this.#target.method === 'upsert'
    const work = async (): Promise<void> => {
      const layouts = await this.#keeper.readyFor(parcel)
      if (upserts) return this.#blameRows(this.#writer.upsert(layouts, parcel))
      const marks = advance && (await this.#marksTable())
      await marks?.prepare()
      return this.#blameRows(this.#writer.append(layouts, parcel, advance && marks?.moveSql(advance)))
    }
    return this.#call(work, upserts || advance !== undefined)
  }

  rehearse(rows: readonly Row[]): void {
    this.#writer.rehearse(rows)
  }

  variations(rows: readonly Row[]): Promise<string[]> {
    return this.#call(async () => {
      const layouts = await this.#keeper.current()
      return layouts && this.#target.method === 'upsert'
        ? this.#stored(layouts, rows)
        : rows.map(() => 'null')
    })
  }

  audit(key: readonly string[]): Audit {
    const parts: AuditParts = {
      dialect: this.#dialect,
      keeper: this.#keeper,
      call: (work) => this.#call(work),
      outage: (failure) => this.#outage(failure),
      blameRows: (writing) => this.#blameRows(writing),
    }
    return new SqlAudit(parts, key)
  }

  mark(track: string): Promise<string | undefined> {
    return this.#call(async () => (await this.#marksTable()).read(track))
  }

  async close(): Promise<void> {
    this.#dialect.close()
  }

  /** The marks lie in the table's own schema, in whatever letter case the project names it. */
  async #marksTable(): Promise<Marks> {
    if (!this.#marks) {
      const { schema, name } = this.#place
      const found = schema === undefined ? undefined : await this.#dialect.describe(this.#place)
      this.#marks = new Marks(this.#dialect, { schema: found?.place.schema ?? schema, name })
    }
    return this.#marks
  }

  /** A key that its columns cannot hold has no row. */
  #stored(layouts: Layouts, rows: readonly Row[]): Promise<string[]> {
    const lookUp = (some: readonly Row[]): Promise<string[]> => this.#writer.variations(layouts, some)
    return butForMisfits(rows, lookUp, ['null'])
  }

  /** No row is refused for the sake of a table that is no longer as we knew it. */
  async #blameRows(writing: Promise<void>): Promise<void> {
    try {
      await writing
    } catch (error) {
      const mayBeStale = error instanceof Refused || error instanceof Outage || error instanceof Failure
      if (!mayBeStale || isFault(error, 'lost', 'unavailable')) throw error
      if (await this.#keeper.hasChanged()) throw new Failure('conflict', error.message)
      if (!(error instanceof Failure)) throw error
      const { fault, message } = error
      if (fault === 'conflict' || fault === 'denied' || fault === 'lost' || fault === 'unavailable')
        throw error
      if (fault === 'missing' && (await this.#marks?.hasVanished())) throw new Failure('conflict', message)
      throw new Refused(
        fault === 'missing' ? 'Unknown error' : fault,
        `The database refused the row: ${message}. Correct the record, or change the table and replay it.`,
      )
    }
  }

  /** @param repeatable The work does no harm if it had been committed when the connection was lost. */
  async #call<Result>(work: () => Promise<Result>, repeatable = true): Promise<Result> {
    let mayReconnect = repeatable
    for (let attempts = 1; ; attempts++) {
      try {
        return await work()
      } catch (error) {
        if (!(error instanceof Failure)) throw error
        if (error.fault === 'lost' && mayReconnect) mayReconnect = false
        else if (error.fault !== 'conflict' || attempts >= ATTEMPTS_MAX) throw this.#outage(error)
        await setTimeout(Math.random() * JITTER_MS * attempts)
      }
    }
  }

  #outage({ fault, message }: Failure): Outage {
    const fix =
      fault === 'denied'
        ? `Grant the connection's user ${privilegesFor(this.#target)}.`
        : 'Check the host, user and password of the connection, and that the database is up, has room and takes writes.'
    return new Outage(
      'Connectivity',
      `the connection "${this.#connectionName}" cannot be used: ${message}.`,
      fix,
    )
  }
}

function privilegesFor({ table, method, onDelete }: Target): string {
  if (method === 'insert') return `INSERT on "${table}", and SELECT, INSERT and UPDATE on "${POSITIONS}"`
  return `SELECT, INSERT${onDelete === 'delete' ? ', DELETE' : ''} and UPDATE on "${table}"`
}
