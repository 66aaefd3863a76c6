import { doubleQuote } from '../../../model/double-quote.ts'
import type { Engine } from '../../engine.ts'
import type { Place, QueueRows } from './queues.ts'
import type { RetainedRows } from './retained.ts'

/** The most rows that one transaction removes, or looks at. */
export const SLICE_ROWS = 2000

/** Removes what no subscriber will be sent, a slice at a time, so that publishers' commits go on in between. */
export class Sweeper {
  readonly #engine: Engine
  readonly #queues: QueueRows
  readonly #retained: RetainedRows

  constructor(engine: Engine, queues: QueueRows, retained: RetainedRows) {
    this.#engine = engine
    this.#queues = queues
    this.#retained = retained
  }

  /** For queues that nothing is put into any more. */
  async clear(queues: readonly number[]): Promise<void> {
    for (let done = 0; done < queues.length; )
      done = await this.#engine.file.write(() => this.#clearSlice(queues, done))
  }

  /** Retained messages that have expired, and the entries whose records have gone, which would pile up for an absent client. */
  async sweep(stopping?: AbortSignal): Promise<void> {
    const { file, options } = this.#engine
    const removeExpired = (): number => this.#retained.removeExpired(options.clock.nowMs(), SLICE_ROWS)
    for (let removed = SLICE_ROWS; removed === SLICE_ROWS && !stopping?.aborted; )
      removed = await file.write(removeExpired)
    let place: Place | undefined = [-1, -1]
    while (place && !stopping?.aborted) {
      const after: Place = place
      place = await file.write(() => this.#sweepSlice(after))
    }
  }

  /** Says how many of the queues are now empty. */
  #clearSlice(queues: readonly number[], from: number): number {
    let room = SLICE_ROWS
    for (let at = from; at < queues.length; at++) {
      room -= this.#queues.shorten(queues[at] as number, room)
      if (room === 0) return at
    }
    return queues.length
  }

  /** Says where to go on. */
  #sweepSlice(after: Place): Place | undefined {
    const references = this.#queues.references(after, SLICE_ROWS)
    const oldest = new Map<number, number>()
    for (const { place, ref } of references) {
      if (!oldest.has(ref.tableId)) oldest.set(ref.tableId, this.#oldestIn(ref.tableId))
      if (ref.recordId < (oldest.get(ref.tableId) as number) && !this.#retained.holds(ref))
        this.#queues.remove(...place)
    }
    return references[SLICE_ROWS - 1]?.place
  }

  #oldestIn(tableId: number): number {
    const { catalog, file } = this.#engine
    const table = catalog.byId(tableId)
    const [cells] = table ? file.database.prepare(`SELECT min(id) FROM ${doubleQuote(table.name)}`).all() : []
    return cells?.[0] ?? Number.POSITIVE_INFINITY
  }
}
