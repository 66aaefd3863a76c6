import { encode } from '../../model/code.ts'
import { ReplayQueue } from '../../runtime/replay-queue.ts'
import type { Effects, Surroundings } from '../../runtime/stage.ts'
import type { Row, Store, Table, Write } from '../../storage/store.ts'
import type { Entry, Records, Refused } from './records.ts'
import type { Read, State } from './state.ts'

const STEP_ROWS = 1024
const STEP_LENGTH = 2 * 2 ** 20
const BY_ROUND = 0

/** What a mark is for: the key of a record, or the subject of an entry in the replay queue. */
type Marked = 'key' | 'subject'

interface Tables {
  readonly states: Table
  /** Each key's record, as it was last emitted. */
  readonly records: Table
  /** Apart from the records, so that a read does not write an unchanged record again. */
  readonly marks: Table
}

export interface Compared {
  /** How many of the entries it took: at least one. */
  readonly count: number
  /** One of them was on an earlier page of this read. */
  readonly hasShifted: boolean
}

export async function loadState(store: Store, scope: string): Promise<State | undefined> {
  const [row] = await (await store.table({ name: 'http-states' })).get([scope])
  return row && JSON.parse(row.value)
}

/** What the stream holds of an API's list, kept in the store. Each call does a bounded step. */
export class Mirror {
  readonly #tables: Tables
  readonly #queue: ReplayQueue
  readonly #scope: string
  readonly #records: Records

  private constructor(tables: Tables, queue: ReplayQueue, scope: string, records: Records) {
    this.#tables = tables
    this.#queue = queue
    this.#scope = scope
    this.#records = records
  }

  /** @param scope A code that begins all its keys. */
  static async open({ store, clock }: Surroundings, scope: string, records: Records): Promise<Mirror> {
    const tables = {
      states: await store.table({ name: 'http-states' }),
      records: await store.table({ name: 'http-records' }),
      marks: await store.table({ name: 'http-marks', indexes: [{ multi: false }] }),
    }
    return new Mirror(tables, await ReplayQueue.open(store, clock), scope, records)
  }

  save(state: State): Write {
    return { table: this.#tables.states, key: this.#scope, value: JSON.stringify(state) }
  }

  /** Emits what is new or changed among the entries from `start` on, or all for a snapshot, and marks them as seen. */
  async compare(
    page: readonly Entry[],
    start: number,
    { read, isBackfill, isAsked }: State & { read: Read },
    nowMs: number,
    effects: Effects,
  ): Promise<Compared> {
    const { records: table, marks } = this.#tables
    const wanted = firstOf(page.slice(start, start + STEP_ROWS))
    const keys = wanted.map(({ code = '' }) => this.#prefix('key') + code)
    const rows = await table.getPage(keys)
    const entries = wanted.slice(0, rows.length)
    const sightings = await marks.getMeta(keys.slice(0, rows.length))
    const here = `${read.round}/${read.pages}`
    const isOfRound = (seen: string | undefined): boolean => seen?.startsWith(`${read.round}/`) ?? false
    for (const [index, entry] of entries.entries()) {
      const key = keys[index] as string
      if (entry.code !== undefined) effects.writes.push(this.#mark('key', entry.code, read, here))
      if ('rejection' in entry) continue
      const before = rows[index]?.value ?? null
      const isSame = before !== null && this.#records.areSame(before, entry.record)
      if (isSame && (!isAsked || read.isSecond || isOfRound(sightings[index]))) continue
      const op = isBackfill || isSame ? 'r' : before === null ? 'c' : 'u'
      effects.messages.push(
        this.#records.message(op, entry.key, op === 'u' ? before : null, entry.record, nowMs),
      )
      effects.writes.push({ table, key, value: entry.record, meta: entry.key })
    }
    const refused = entries.filter((entry) => 'rejection' in entry)
    if (refused.length > 0) await this.#turnAway(refused, read, effects)
    const hasShifted = sightings.some((seen) => seen !== here && isOfRound(seen))
    return { count: entries.length, hasShifted }
  }

  /** Whether some key was last seen before this round. */
  async hasMissing(round: number): Promise<boolean> {
    return (await this.#markedBefore('key', round, 1)).length > 0
  }

  /** Deletes some of the records that were last seen before this round. False if there are none. */
  async deleteMissing(round: number, nowMs: number, effects: Effects): Promise<boolean> {
    const { records: table, marks } = this.#tables
    const keys = (await this.#markedBefore('key', round, STEP_ROWS)).map(({ key }) => key)
    if (keys.length === 0) return false
    for (const [index, row] of (await table.getPage(keys)).entries()) {
      const key = keys[index] as string
      effects.writes.push({ table: marks, key, value: null }, { table, key, value: null })
      if (row) effects.messages.push(this.#records.message('d', row.meta, row.value, null, nowMs))
    }
    return true
  }

  /** Takes some bad records out of the queue that the API has since mended or dropped. False if there are none. */
  async withdrawMended(round: number, effects: Effects): Promise<boolean> {
    const rows = await this.#markedBefore('subject', round, STEP_ROWS)
    for (const { key } of rows) {
      const withdrawal = this.#queue.withdraw(
        this.#records.stream.name,
        key.slice(this.#prefix('subject').length),
      )
      effects.writes.push({ table: this.#tables.marks, key, value: null }, withdrawal)
    }
    return rows.length > 0
  }

  /** A record that is as bad as before is not queued again, also if its entry was discarded. */
  async #turnAway(refused: readonly Refused[], read: Read, effects: Effects): Promise<void> {
    const keys = refused.map(({ rejection }) => this.#prefix('subject') + rejection.subject)
    const versions = await this.#tables.marks.getMeta(keys)
    for (const [index, { rejection, version }] of refused.entries()) {
      if (versions[index] !== version) effects.turnAway(this.#records.stream.name, rejection)
      effects.writes.push(this.#mark('subject', rejection.subject, read, version))
    }
  }

  #mark(kind: Marked, id: string, { round }: Read, meta: string): Write {
    const prefix = this.#prefix(kind)
    return { table: this.#tables.marks, key: prefix + id, value: '', meta, terms: [prefix + encode(round)] }
  }

  async #markedBefore(kind: Marked, round: number, rowsMax: number): Promise<readonly Row[]> {
    const from = this.#prefix(kind)
    const [found] = await this.#tables.marks.find(BY_ROUND, [{ from, to: from + encode(round) }], rowsMax)
    return found?.rows ?? []
  }

  #prefix(kind: Marked): string {
    return this.#scope + kind.charAt(0)
  }
}

/** As many as fit in a step, and at least one. */
function firstOf(entries: readonly Entry[]): readonly Entry[] {
  let length = 0
  const last = entries.findIndex((entry) => {
    length += ('record' in entry ? entry.record : entry.rejection.message).length
    return length >= STEP_LENGTH
  })
  return last === -1 ? entries : entries.slice(0, last + 1)
}
