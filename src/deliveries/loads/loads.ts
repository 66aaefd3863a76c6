import { randomInt } from 'node:crypto'
import type { StageSurroundings } from '../../runtime/stage.ts'
import { scanBackwards } from '../../storage/backwards.ts'
import type { Log, Position } from '../../storage/log.ts'
import type { Store, Table, Write } from '../../storage/store.ts'
import { type Counts, NO_COUNTS } from '../counts.ts'
import type { Delivery } from '../delivery.ts'
import type { LastDeletes } from '../item.ts'

export interface Schedule {
  readonly deliveries: readonly Delivery[]
  readonly loadsMax: number
}

/** What was asked for. It never changes. */
export interface LoadRequest {
  /** Ids sort by time. */
  readonly id: string
  readonly delivery: string
  readonly stream: string
  /** The delivery's, as it was then. */
  readonly purpose: string
  readonly timeMs: number
  /** It takes what arrived at or after `fromMs`, and before `toMs`. */
  readonly fromMs?: number | undefined
  readonly toMs?: number | undefined
  /** Where the stream's history began and ended then. */
  readonly start: Position
  readonly end: Position
}

export interface LoadProgress {
  readonly position: Position
  readonly lastDeletes: LastDeletes
  readonly counts: Counts
  readonly done: boolean
}

export interface Load {
  readonly request: LoadRequest
  readonly progress: LoadProgress
  readonly cancelled: boolean
}

export interface Observers {
  readonly log: Log
  readonly ledger: StageSurroundings['ledger']
}

/** The most loads that may be unfinished at once. */
export const OPEN_MAX = 1000

/** The loads of all deliveries, in the store. Each has several rows, so that commands and its delivery never undo each other's writes. */
export class Loads {
  readonly #table: Table
  readonly #schedule: Schedule

  private constructor(table: Table, schedule: Schedule) {
    this.#table = table
    this.#schedule = schedule
  }

  static async open(store: Store, schedule: Schedule): Promise<Loads> {
    return new Loads(await store.table({ name: 'loads' }), schedule)
  }

  async get(ids: readonly string[]): Promise<Load[]> {
    if (ids.length === 0) return []
    const rows = await this.#table.get(
      ids.flatMap((id) => [`request/${id}`, `progress/${id}`, `cancelled/${id}`]),
    )
    return ids.flatMap((_, at) => {
      const [asked, progress, cancelled] = rows.slice(3 * at, 3 * at + 3)
      if (!asked) return []
      const request: LoadRequest = JSON.parse(asked.value)
      const begun = { position: request.start, lastDeletes: {}, counts: NO_COUNTS, done: false }
      return [
        {
          request,
          progress: progress ? JSON.parse(progress.value) : begun,
          cancelled: cancelled !== undefined,
        },
      ]
    })
  }

  /** In the order in which they were asked for. */
  async page(afterId: string, loadsMax: number): Promise<Load[]> {
    return this.get(await this.#ids('request', afterId, loadsMax))
  }

  /** The latest that were asked for before this one, or before any. The newest comes first. */
  async pageBack(beforeId: string, loadsMax: number): Promise<Load[]> {
    const ids: string[] = []
    const before = beforeId === '' ? 'request0' : `request/${beforeId}`
    for await (const rows of scanBackwards(this.#table, 'request/', before))
      if (ids.push(...rows.map(({ key }) => key.slice('request/'.length))) >= loadsMax) break
    return this.get(ids.slice(0, loadsMax))
  }

  async unfinished(): Promise<Load[]> {
    return this.get(await this.#ids('open', '', OPEN_MAX))
  }

  async unfinishedOf(delivery: string): Promise<Load[]> {
    return (await this.unfinished()).filter(({ request }) => request.delivery === delivery)
  }

  /**
   * The earliest of these that can run, one for each delivery. A load follows live delivery: it begins once that
   * has passed its end. One of a paused or removed delivery leaves its turn to others.
   */
  async inTurn(loads: readonly Load[], { log, ledger }: Observers): Promise<Load[]> {
    const running: Load[] = []
    const waiting = new Set(this.#schedule.deliveries.map(({ name }) => name))
    for (const load of loads) {
      const { delivery, stream, end } = load.request
      if (running.length === this.#schedule.loadsMax) break
      if (!waiting.delete(delivery)) continue
      const [isPaused, { position }] = await Promise.all([
        ledger.isPaused(delivery),
        ledger.progress(delivery),
      ])
      if (!isPaused && log.distance(stream, position, end) === 0) running.push(load)
    }
    return running
  }

  add(request: LoadRequest): Write[] {
    return [this.#write('request', request.id, JSON.stringify(request)), this.#write('open', request.id, '')]
  }

  advance(id: string, progress: LoadProgress): Write[] {
    const closing = progress.done ? [this.#write('open', id, null)] : []
    return [this.#write('progress', id, JSON.stringify(progress)), ...closing]
  }

  cancel(id: string): Write[] {
    return [this.#write('cancelled', id, ''), this.#write('open', id, null)]
  }

  #write(kind: string, id: string, value: string | null): Write {
    return { table: this.#table, key: `${kind}/${id}`, value }
  }

  async #ids(kind: string, afterId: string, rowsMax: number): Promise<string[]> {
    const keys = await this.#table.keys({ after: `${kind}/${afterId}`, before: `${kind}0`, rowsMax })
    return keys.map((key) => key.slice(kind.length + 1))
  }
}

export function newLoadId(timeMs: number): string {
  return Math.floor(timeMs).toString(36).padStart(9, '0') + randomInt(36 ** 2, 36 ** 3).toString(36)
}
