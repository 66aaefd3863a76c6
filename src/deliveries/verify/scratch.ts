import { normalizeInstant } from '../../model/instant.ts'
import { type JsonObject, parseJson, stringifyJson } from '../../model/json.ts'
import { TemporaryDatabase } from '../../runtime/verify/temporary-database.ts'
import type { Sighting } from '../audit.ts'
import type { Shape } from '../destination.ts'
import type { Expectation } from './expectation.ts'

/** All that is known of one key of the stream. */
export interface Entry extends Expectation {
  /** The key's code. */
  readonly key: string
  /** The offset of its last message, by partition. */
  readonly offsets: Readonly<Record<number, number>>
  /** The place of the message that `row` is made of. */
  readonly place: string
}

const PAGE_ROWS = 500
const PAGE_LENGTH = 2 * 2 ** 20
/** Of the shapes that are remembered, in all. */
const COLUMNS_MAX = 2 ** 16

const SCHEMA = `
  CREATE TABLE entries (key TEXT PRIMARY KEY, entry TEXT NOT NULL);
  CREATE TABLE suspects (key TEXT PRIMARY KEY, reported INTEGER NOT NULL DEFAULT 0) WITHOUT ROWID;
  CREATE TABLE sightings (id TEXT PRIMARY KEY, stamp TEXT NOT NULL) WITHOUT ROWID;
  CREATE TABLE claims (id TEXT, key TEXT, PRIMARY KEY (id, key)) WITHOUT ROWID;
  CREATE TABLE extras (id TEXT PRIMARY KEY, sighting TEXT NOT NULL);
  CREATE TABLE queued (place TEXT PRIMARY KEY) WITHOUT ROWID;
  CREATE TABLE unfit (key TEXT PRIMARY KEY) WITHOUT ROWID;`

/** What one check remembers. */
export class Scratch {
  readonly #database = new TemporaryDatabase()
  /** Rows with the same columns share a shape, as destinations keep their work on it. */
  readonly #shapes = new Map<string, Shape>()
  #columnCount = 0

  constructor() {
    this.#database.exec(SCHEMA)
  }

  entry(key: string): Entry | undefined {
    const text = this.#value('SELECT entry FROM entries WHERE key = ?', key)
    return text === undefined ? undefined : this.#entryOf(text as string)
  }

  put(entry: Entry): void {
    this.#database.run('INSERT OR REPLACE INTO entries VALUES (?, ?)', entry.key, JSON.stringify(entry))
  }

  count(of: 'entries' | 'suspects'): number {
    return this.#value(`SELECT count(*) FROM ${of}`) as number
  }

  forgetEntries(): void {
    this.#database.run('DELETE FROM entries')
  }

  /** In the order of their keys. Each page is read when it is asked for. */
  *pages(of: 'entries' | 'suspects'): Generator<Entry[]> {
    const sql = `SELECT key FROM ${of} WHERE key > ? ORDER BY key LIMIT ${PAGE_ROWS}`
    for (let after = ''; ; ) {
      const page: Entry[] = []
      let length = 0
      for (const [key] of this.#database.all<[string]>(sql, after)) {
        if (length >= PAGE_LENGTH) break
        const entry = this.entry(key) as Entry
        for (const value of entry.row.values) length += value.length
        page.push(entry)
        after = key
      }
      if (page.length === 0) return
      yield page
    }
  }

  suspect(key: string): void {
    this.#database.run('INSERT INTO suspects (key) VALUES (?)', key)
  }

  acquit(key: string): void {
    this.#database.run('DELETE FROM suspects WHERE key = ?', key)
  }

  /** Says whether this is the suspect's first report. */
  report(key: string): boolean {
    return this.#database.run('UPDATE suspects SET reported = 1 WHERE key = ? AND NOT reported', key) > 0
  }

  sight({ id, stamp }: Sighting): void {
    this.#database.run('INSERT OR REPLACE INTO sightings VALUES (?, ?)', id, stamp)
  }

  /** Notes that a key of the stream leads to this row. */
  claim(id: string, key: string): void {
    this.#database.run('INSERT OR IGNORE INTO claims VALUES (?, ?)', id, key)
  }

  isContested(id: string, key: string): boolean {
    return this.#value('SELECT 1 FROM claims WHERE id = ? AND key <> ?', id, key) !== undefined
  }

  /** Forgets the sightings of some claimed rows. Gives where to go on, or undefined at the end. */
  dropClaimed(after: string): string | undefined {
    const sql = `SELECT max(id) FROM (SELECT id FROM claims WHERE id > ? ORDER BY id LIMIT ${10 * PAGE_ROWS})`
    const last = this.#value(sql, after) as string | null
    if (last === null) return undefined
    this.#database.run(
      'DELETE FROM sightings WHERE id IN (SELECT id FROM claims WHERE id > ? AND id <= ?)',
      after,
      last,
    )
    return last
  }

  get hasSightings(): boolean {
    return this.#value('SELECT 1 FROM sightings LIMIT 1') !== undefined
  }

  /** Whether the row was sighted with this stamp. It says so once. */
  takeSighting({ id, stamp }: Sighting): boolean {
    return this.#database.run('DELETE FROM sightings WHERE id = ? AND stamp = ?', id, stamp) > 0
  }

  addExtra(sighting: Sighting): void {
    this.#database.run('INSERT INTO extras VALUES (?, ?)', sighting.id, stringifyJson(sighting))
  }

  *extras(): Generator<Sighting[]> {
    const sql = `SELECT sighting FROM extras WHERE id > ? ORDER BY id LIMIT ${PAGE_ROWS}`
    for (let after = ''; ; ) {
      const page = this.#database
        .all<[string]>(sql, after)
        .map(([text]) => parseJson(text) as unknown as Sighting)
      if (page.length === 0) return
      after = page.at(-1)?.id as string
      yield page
    }
  }

  addQueued(place: string): void {
    this.#database.run('INSERT OR IGNORE INTO queued VALUES (?)', place)
  }

  isQueued(place: string): boolean {
    return this.#value('SELECT 1 FROM queued WHERE place = ?', place) !== undefined
  }

  /** Notes the key of a message of which no row can be made. */
  addUnfit(key: JsonObject): void {
    this.#database.run('INSERT OR IGNORE INTO unfit VALUES (?)', likenessOf(key))
  }

  isUnfit(key: JsonObject): boolean {
    return this.#value('SELECT 1 FROM unfit WHERE key = ?', likenessOf(key)) !== undefined
  }

  close(): void {
    this.#database.close()
  }

  #entryOf(text: string): Entry {
    const entry: Entry = JSON.parse(text)
    const name = JSON.stringify(entry.row.shape)
    const shape = this.#shapes.get(name) ?? entry.row.shape
    if (shape === entry.row.shape) this.#columnCount += shape.columns.length
    if (this.#columnCount > COLUMNS_MAX) {
      this.#shapes.clear()
      this.#columnCount = shape.columns.length
    }
    this.#shapes.set(name, shape)
    return { ...entry, row: { ...entry.row, shape } }
  }

  #value(sql: string, ...parameters: string[]): unknown {
    return this.#database.all<unknown[]>(sql, ...parameters)[0]?.[0]
  }
}

/** The same for a message's key and its row's, whatever the columns' names and types. */
function likenessOf(key: JsonObject): string {
  const texts = Object.values(key).map((value) => (typeof value === 'string' ? value : stringifyJson(value)))
  return JSON.stringify(texts.map((text) => normalizeInstant(text) ?? text.toLowerCase()).sort())
}
