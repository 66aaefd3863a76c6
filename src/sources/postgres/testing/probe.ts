import { randomBytes } from 'node:crypto'
import { onTestFinished } from 'vitest'
import type { Clock } from '../../../model/clock.ts'
import type {
  Capturer,
  ChunkRequest,
  Database,
  Entry,
  Follower,
  LogPosition,
  RowChange,
  Subject,
} from '../../capture/database.ts'
import { openDatabase } from '../database.ts'
import { ownName } from '../names.ts'
import { openSite, type PostgresSite } from './site.ts'

/** A site that is removed when the test ends. */
export async function siteWith(sql: string, serverUrl?: string): Promise<PostgresSite> {
  const site = await openSite(serverUrl)
  onTestFinished(() => site.remove())
  await site.sql(sql)
  return site
}

interface ProbeOptions extends Partial<Capturer> {
  readonly url?: string
  readonly clock?: Clock
  /** Columns to leave out. */
  readonly without?: readonly string[]
}

/** Drives the adapter as the engine does. It is closed when the test ends. */
export class Probe {
  readonly database: Database
  readonly capturer: Capturer
  position: LogPosition | undefined
  follower!: Follower
  readonly #site: PostgresSite
  readonly #options: ProbeOptions
  #wake = () => {}

  constructor(site: PostgresSite, options: ProbeOptions = {}) {
    const { url = site.settings.url, clock, without: _, ...capturer } = options
    this.#site = site
    this.#options = options
    this.capturer = { name: 'shop', id: randomBytes(4).toString('hex'), isShared: false, ...capturer }
    const connection = { name: 'db', folder: '.', settings: { type: 'postgres' as const, url } }
    this.database = openDatabase(connection, this.capturer, clock)
    onTestFinished(() => this.database.close())
  }

  get slot(): string {
    return ownName(this.capturer)
  }

  /** Another probe of the same source, at the same position. */
  twin(options: ProbeOptions = {}): Probe {
    const twin = new Probe(this.#site, { ...this.#options, ...this.capturer, ...options })
    twin.position = this.position
    return twin
  }

  /** All of them, if none is named. */
  async tables(...wanted: string[]): Promise<Subject[]> {
    const names = (await this.database.names()).filter(({ name }) => !wanted.length || wanted.includes(name))
    const takes = (column: string) => !this.#options.without?.includes(column)
    return (await this.database.describe(names)).map((table) => ({ ...table, takes }))
  }

  async table(name: string): Promise<Subject> {
    return (await this.tables(name))[0] as Subject
  }

  async follow(...names: string[]): Promise<this> {
    const tables = await this.tables(...names)
    this.follower = await this.database.follow({ tables, from: this.position, wake: () => this.#wake() })
    this.position = this.follower.start
    return this
  }

  /** What the log holds up to now. */
  async entries(): Promise<Entry[]> {
    const target = await this.database.now()
    const entries: Entry[] = []
    for (;;) {
      for (const entry of this.follower.take()) {
        entries.push(entry)
        if (entry.kind === 'end') this.position = entry.position
      }
      if (this.database.hasReached(this.position as string, target)) return entries
      await new Promise<void>((resolve) => {
        this.#wake = resolve
      })
    }
  }

  async changes(): Promise<RowChange[]> {
    return (await this.entries()).filter((entry) => entry.kind === 'change')
  }

  /** The entries about tables, a line each. */
  async outline(): Promise<string[]> {
    return (await this.entries()).flatMap((entry) => {
      if (entry.kind === 'change') return `${entry.op} ${entry.table.name} ${entry.after ?? entry.key}`
      return 'table' in entry ? `${entry.kind} ${entry.table.name}` : []
    })
  }

  /** The whole table, a chunk at a time. */
  async read(name: string, limits: Partial<ChunkRequest> = {}) {
    const table = await this.table(name)
    const all = { keys: [] as string[], records: [] as string[], sizes: [] as number[] }
    let after: string | undefined
    do {
      const chunk = await this.database.read(table, { rowsMax: 1000, lengthMax: 2 ** 20, ...limits, after })
      all.keys.push(...chunk.keys)
      all.records.push(...chunk.records)
      all.sizes.push(chunk.keys.length)
      after = chunk.next
    } while (after !== undefined)
    return all
  }
}
