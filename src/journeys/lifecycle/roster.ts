import { randomUUID } from 'node:crypto'
import { parseJson, stringifyJson } from '../../model/json.ts'
import { MillraceError } from '../../model/problem.ts'
import { suggest } from '../../model/suggest.ts'
import { scanPages } from '../../storage/paging.ts'
import type { Store, Table, Write } from '../../storage/store.ts'
import type { Journey } from '../definition/journey.ts'
import { parseJourney } from '../definition/parse.ts'
import type { Definition } from '../definition/variables.ts'
import type { JourneySettings } from '../settings.ts'
import type { Setup } from '../setup.ts'
import { isOver, type Standing } from './standing.ts'

const REVISION_KEY = 'revision'
const PAGE_ROWS = 256

const SHARED = new WeakMap<Store, Roster>()

/** A journey that has been published. */
export interface Listed {
  readonly standing: Standing
  /** The latest version. */
  readonly journey: Journey
  /** Those that people may still be in, by number. */
  readonly versions: ReadonlyMap<number, Journey>
}

export interface StoredVersion {
  readonly definition: JourneySettings
  readonly unexpanded?: Definition['unexpanded']
  readonly publishedMs: number
}

/** The published journeys, as of the last `refresh`. Only the control stage changes them. */
export class Roster {
  readonly #table: Table
  readonly #versions: Table
  readonly #setup: Setup
  #revision: string | undefined
  #listed: ReadonlyMap<string, Listed> = new Map()

  private constructor(table: Table, versions: Table, setup: Setup) {
    this.#table = table
    this.#versions = versions
    this.#setup = setup
  }

  static async open(store: Store, setup: Setup): Promise<Roster> {
    const tables = [
      await store.table({ name: 'journeys/roster' }),
      await store.table({ name: 'journeys/versions' }),
    ] as const
    const roster = new Roster(...tables, setup)
    await roster.refresh()
    return roster
  }

  /** A fresh one that others may refresh at any time, for whoever only looks. */
  static async shared(store: Store, setup: Setup): Promise<Roster> {
    const known = SHARED.get(store)
    if (known && known.#setup === setup) return known.refresh().then(() => known)
    const roster = await Roster.open(store, setup)
    SHARED.set(store, roster)
    return roster
  }

  /** In order of name. */
  get all(): Listed[] {
    return [...this.#listed.values()]
  }

  /** Those that take people in, now or once they are resumed. */
  get open(): Listed[] {
    return this.all.filter(({ standing }) => !isOver(standing))
  }

  get(name: string): Listed | undefined {
    return this.#listed.get(name)
  }

  require(name: string): Listed {
    const listed = this.#listed.get(name)
    if (listed) return listed
    const isDeclared = this.#setup.declared.has(name)
    throw new MillraceError('not-found', {
      code: isDeclared ? 'not-published' : 'unknown-journey',
      cause: isDeclared
        ? `the journey "${name}" has not been published.`
        : `there is no journey ${JSON.stringify(name)}.`,
      fix: isDeclared
        ? `Start \`millrace run\`, or run \`millrace journey publish ${name}\`.`
        : suggest(name, new Set([...this.#listed.keys(), ...this.#setup.declared.keys()])),
    })
  }

  /** One look-up, unless something has changed, which it then says. */
  async refresh(): Promise<boolean> {
    const [revision] = await this.#table.getMeta([REVISION_KEY])
    if (revision === this.#revision) return false
    const listed = new Map<string, Listed>()
    for await (const rows of scanPages(this.#table, PAGE_ROWS)) {
      for (const { key, value } of rows) {
        if (key === REVISION_KEY) continue
        const standing: Standing = JSON.parse(value)
        listed.set(standing.name, await this.#withVersions(standing))
      }
    }
    this.#listed = listed
    this.#revision = revision
    return true
  }

  async storedVersions(name: string, numbers: readonly number[]): Promise<(StoredVersion | undefined)[]> {
    const rows = await this.#versions.get(numbers.map((number) => `${name}/${number}`))
    return rows.map((row) => row && (parseJson(row.value) as unknown as StoredVersion))
  }

  isChangedBy({ table }: Write): boolean {
    return table === this.#table
  }

  /** @param version What `standing.version` stands for, if that is new. */
  write(standing: Standing, version?: StoredVersion): Write[] {
    const writes: Write[] = [
      { table: this.#table, key: `journey/${standing.name}`, value: JSON.stringify(standing) },
      { table: this.#table, key: REVISION_KEY, value: '', meta: randomUUID() },
    ]
    if (version)
      writes.push({
        table: this.#versions,
        key: `${standing.name}/${standing.version}`,
        value: stringifyJson(version),
      })
    return writes
  }

  /** A version was sound when it was published. What the project has lost since is met when it is needed. */
  async #withVersions(standing: Standing): Promise<Listed> {
    const { name, firstVersion, version } = standing
    const known = this.#listed.get(name)?.versions
    const numbers = Array.from({ length: version - firstVersion + 1 }, (_, index) => firstVersion + index)
    const missing = numbers.filter((number) => !known?.has(number))
    const stored = await this.storedVersions(name, missing)
    const parsed = (number: number): Journey => {
      const { definition: settings, unexpanded } = stored[missing.indexOf(number)] as StoredVersion
      return parseJourney(name, { settings, unexpanded }, this.#setup, () => {})
    }
    const versions = new Map(numbers.map((number) => [number, known?.get(number) ?? parsed(number)]))
    return { standing, versions, journey: versions.get(version) as Journey }
  }
}
