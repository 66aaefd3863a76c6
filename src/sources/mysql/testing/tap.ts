import { onTestFinished } from 'vitest'
import { uniqueName } from '../../../storage/testing/services.ts'
import type { Database, Entry, Follower, LogPosition, Subject } from '../../capture/database.ts'
import { openDatabase } from '../database.ts'
import { type MysqlSite, openSite } from './site.ts'

/** A site with these statements run, which is removed after the test. */
export async function siteWith(serverUrl: string | undefined, ...statements: string[]): Promise<MysqlSite> {
  const site = await openSite(serverUrl)
  onTestFinished(() => site.remove())
  await site.sql(...statements)
  return site
}

/** The adapter on its own, with no engine above it. */
export class Tap {
  readonly database: Database
  tables: Subject[] = []
  /** Of the last `end` that was taken. */
  position: LogPosition = ''
  #follower: Follower | undefined
  #wake = () => {}

  private constructor(url: string) {
    this.database = openDatabase(
      { name: 'db', settings: { type: 'mysql', url }, folder: '.' },
      { name: 'shop', id: uniqueName().slice(-8), isShared: false },
    )
    onTestFinished(() => this.database.close())
  }

  /** On all the tables of the site, or those that are named. */
  static async on(
    site: MysqlSite,
    { url = site.settings.url, only = [] as string[], without = [] as string[] } = {},
  ): Promise<Tap> {
    const tap = new Tap(url)
    const names = (await tap.database.names()).filter(
      ({ schema, name }) => schema === site.schema && (only.length === 0 || only.includes(name)),
    )
    const takes = (column: string) => !without.includes(column)
    tap.tables = (await tap.database.describe(names)).map((table) => ({ ...table, takes }))
    return tap
  }

  static async following(...args: Parameters<typeof Tap.on>): Promise<Tap> {
    return (await Tap.on(...args)).follow()
  }

  async follow(from?: LogPosition): Promise<this> {
    await this.stop()
    this.#follower = await this.database.follow({ tables: this.tables, from, wake: () => this.#wake() })
    this.position = this.#follower.start
    return this
  }

  async stop(): Promise<void> {
    await this.#follower?.close()
  }

  /** Up to where the log ends now. */
  async entries(): Promise<Entry[]> {
    const target = await this.database.now()
    const entries: Entry[] = []
    while (!this.database.hasReached(this.position, target)) entries.push(...(await this.next()))
    return entries
  }

  /** Waits until there are some. */
  async next(): Promise<Entry[]> {
    for (;;) {
      const woken = new Promise<void>((resolve) => {
        this.#wake = resolve
      })
      const entries = (this.#follower as Follower).take()
      this.position = entries.findLast((entry) => entry.kind === 'end')?.position ?? this.position
      if (entries.length > 0) return entries
      await woken
    }
  }

  /** What `entries` did to the tables, such as `c items {"id":1}` and `truncate items`. */
  async story(): Promise<string[]> {
    return (await this.entries()).flatMap((entry) => {
      if (entry.kind === 'change') return `${entry.op} ${entry.table.name} ${entry.after ?? entry.before}`
      return 'table' in entry ? `${entry.kind} ${entry.table.name}` : []
    })
  }

  async read(table: Subject, rowsMax = 1000, lengthMax = 2 ** 20) {
    const rows = { keys: [] as string[], records: [] as string[] }
    let after: string | undefined
    do {
      const chunk = await this.database.read(table, { after, rowsMax, lengthMax })
      rows.keys.push(...chunk.keys)
      rows.records.push(...chunk.records)
      after = chunk.next
    } while (after !== undefined)
    return rows
  }
}
