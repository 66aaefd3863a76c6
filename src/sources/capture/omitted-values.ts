import { isDeepStrictEqual } from 'node:util'
import { mapFields } from '../../formats/fields.ts'
import { groupBy } from '../../model/group-by.ts'
import { eachField } from '../../model/json-text.ts'
import { inTime } from './briefly.ts'
import type { Database, RowChange } from './database.ts'
import type { Track } from './track.ts'

/** The log waits meanwhile, which `status` should show. */
const LOOK_UP_MS = 20_000

export interface Completed {
  /** Undefined if the row is gone by now. The log will tell of that. */
  readonly record: string | undefined
  /** False if it has values from the table as it is now, which may be another row's. Those are never kept. */
  readonly isExact: boolean
}

/** Puts back the values that the log has left out of one step's updates: from the book, or else from the table. */
export class OmittedValues {
  readonly #database: Database
  /** Exact records as the step has left them so far. Undefined where there is none. */
  readonly #known = new Map<Track, Map<string, string | undefined>>()
  readonly #lookedUp = new Map<Track, Map<string, string | undefined>>()

  constructor(database: Database) {
    this.#database = database
  }

  /** Fetches what these changes need in few round trips. */
  async prepare(changes: readonly (readonly [Track, RowChange])[]): Promise<void> {
    for (const [track, all] of groupBy(changes, ([each]) => each)) {
      const own = all.map(([, change]) => change)
      const records = await track.book.records(own.map(oldKeyOf))
      for (const [at, change] of own.entries()) this.note(track, oldKeyOf(change), records[at])
      const lacking = own.filter((_, at) => records[at] === undefined)
      await this.#lookUp(track, [...new Set(lacking.map(({ key }) => key))])
    }
  }

  note(track: Track, key: string, record: string | undefined): void {
    if (track.table.omitsValues) mapOf(this.#known, track).set(key, record)
  }

  async complete(track: Track, change: RowChange): Promise<Completed> {
    const { key, omitted = [] } = change
    const after = change.after as string
    const fill = (values: Map<string, string>): string =>
      mapFields(after, (name, text) => (omitted.includes(name) ? (values.get(name) ?? text) : text))
    const kept = fieldsOf(mapOf(this.#known, track).get(oldKeyOf(change)))
    // After a change to the columns, a name may stand for another column than it did.
    if (isDeepStrictEqual([...kept.keys()], [...fieldsOf(after).keys()]))
      return { record: fill(kept), isExact: true }
    if (!mapOf(this.#lookedUp, track).has(key)) await this.#lookUp(track, [key])
    const current = mapOf(this.#lookedUp, track).get(key)
    return { record: current && fill(fieldsOf(current)), isExact: false }
  }

  async #lookUp(track: Track, keys: readonly string[]): Promise<void> {
    const call = keys.length > 0 && this.#database.lookUp?.(track.table, keys)
    const fix = `See whether something there holds a lock on "${track.table.label}".`
    const records = call ? await inTime(call, LOOK_UP_MS, fix) : []
    for (const [at, key] of keys.entries()) mapOf(this.#lookedUp, track).set(key, records[at])
  }
}

function oldKeyOf({ oldKey, key }: RowChange): string {
  return oldKey ?? key
}

function mapOf<Value>(maps: Map<Track, Map<string, Value>>, track: Track): Map<string, Value> {
  const map = maps.get(track) ?? new Map<string, Value>()
  maps.set(track, map)
  return map
}

function fieldsOf(record = '{}'): Map<string, string> {
  const fields = new Map<string, string>()
  eachField(record, (name, text) => fields.set(name, text))
  return fields
}
