import { setTimeout as sleep } from 'node:timers/promises'
import type { Subject } from '../../capture/database.ts'
import { columnsOf, type Definition, whileDefined } from '../columns.ts'
import { isBefore, type Place } from '../position.ts'
import type { Server } from '../server.ts'
import { idOf } from '../sql.ts'
import { Dump } from './dump.ts'
import { Framing } from './events.ts'
import { holdsQuery, readQuery } from './query.ts'
import type { Subjects } from './subjects.ts'

const RETRY_MS = 20

interface Known {
  readonly columns: readonly Definition[]
  /** Where the log ended while the table had these columns. */
  readonly at: Place
}

/**
 * The columns of the subjects, from the catalog. That only knows the present, so for an earlier row the log is read
 * ahead, to see whether the table has been altered since.
 */
export class Definitions {
  readonly #server: Server
  readonly #subjects: Subjects
  readonly #known = new Map<Subject, Known>()
  /** How far the log has been read ahead, and the last statement in that stretch that redefines each table. */
  #scouted: Place | undefined
  readonly #redefined = new Map<Subject, Place>()

  constructor(server: Server, subjects: Subjects) {
    this.#server = server
    this.#subjects = subjects
  }

  columns(table: Subject): readonly Definition[] {
    return this.#known.get(table)?.columns ?? []
  }

  load(table: Subject): Promise<void> {
    return this.#server.session.use(async (link) => {
      // Taken first, in case the table is missing: a statement that makes it then lies after this place.
      const before = await this.#server.status(link)
      const known = await whileDefined(link, table, async () => ({
        columns: (await columnsOf(link, [table])).get(idOf(table)) ?? [],
        at: await this.#server.status(link),
      }))
      this.#known.set(table, known ?? { columns: [], at: before })
    })
  }

  /** The follower has passed a statement that redefines the table, and that ends here. */
  async passed(table: Subject, end: Place): Promise<void> {
    const known = this.#known.get(table)
    if (!known || isBefore(known.at, end)) await this.load(table)
  }

  /**
   * Whether the table had these columns at the follower's place.
   * @param readable Where a dump may begin, at or before that place.
   */
  async heldAt(table: Subject, place: Place, readable: Place): Promise<boolean> {
    const { at } = this.#known.get(table) as Known
    if (!isBefore(place, at)) return true
    const from = this.#scouted && isBefore(readable, this.#scouted) ? this.#scouted : readable
    if (isBefore(from, at)) await this.#scout(from, at)
    const redefined = this.#redefined.get(table)
    return !redefined || !isBefore(place, redefined)
  }

  async #scout(from: Place, least: Place): Promise<void> {
    // As far as any table needs, so that the stretch is read once.
    const until = [...this.#known.values()].reduce((last, { at }) => (isBefore(last, at) ? at : last), least)
    const framing = new Framing(from)
    const dump = await Dump.open(this.#server, from)
    try {
      for (let place = from; isBefore(place, until); ) {
        const batch = await dump.next()
        // The server shows the end of its log a moment before it will send it.
        if (batch.length === 0) return await sleep(RETRY_MS).then(() => this.#scout(place, until))
        for (const event of framing.eventsOf(batch)) {
          if (isBefore(until, event.end)) break
          if (!holdsQuery(event)) continue
          for (const { table, redefines } of await this.#subjects.touchedBy(readQuery(event))) {
            if (redefines) this.#redefined.set(table, event.end)
          }
        }
        place = framing.place
      }
      this.#scouted = until
    } finally {
      dump.close()
    }
  }
}
