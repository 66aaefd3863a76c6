import { MillraceError } from '../model/problem.ts'
import { suggest } from '../model/suggest.ts'
import { sleep } from '../runtime/bell.ts'
import type { Runtime } from '../runtime/runtime.ts'
import type { Write } from '../storage/store.ts'
import { leftBehind, setAttached } from './attachments.ts'
import { REQUEST_POLL_MS, Requests } from './requests.ts'
import type { Source } from './source.ts'

/** The sources of an open project. */
export class Sources {
  readonly #sources: readonly Source[]
  readonly #runtime: Runtime

  constructor(sources: readonly Source[], runtime: Runtime) {
    this.#sources = sources
    this.#runtime = runtime
  }

  /** Queues a snapshot, and gives the tables as the source names them. Without any, it is of the whole source. */
  async snapshot(name: string, given: readonly string[]): Promise<string[]> {
    const source = this.#named(name)
    const tables = given.length === 0 ? [] : await this.#tablesNamed(source, given)
    await this.#request(name, tables)
    return tables
  }

  /** Pauses a source, and removes what it has on its server. If it is resumed, it begins with a snapshot. */
  async detach(name: string): Promise<string[]> {
    const runtime = this.#runtime
    const { store } = runtime.storage
    const present = this.#sources.map((each) => each.name)
    const forgotten = present.includes(name) ? [] : await leftBehind(store, present)
    if (forgotten.length > 0) throw new MillraceError('usage', ...forgotten)
    const source = this.#named(name)
    const wasPaused = await runtime.ledger.isPaused(name)
    await runtime.setPaused(name, true)
    if (!source.detach) return []
    // Its worker must have seen the pause, or it would take the loss of its slot for a failure.
    if (await runtime.isRunning(name)) await sleep(runtime.clock, 4 * REQUEST_POLL_MS)
    const removed = await source.detach(store).catch(async (error) => {
      await runtime.setPaused(name, wasPaused)
      throw error
    })
    await this.#request(name, [], [await setAttached(store, name, false)])
    return removed
  }

  async #request(name: string, tables: readonly string[], others: readonly Write[] = []): Promise<void> {
    const { storage } = this.#runtime
    const requests = await Requests.open(storage.store, name)
    await storage.commit({ writes: [requests.add(tables), ...others], messages: [] })
  }

  /** A table may be given with its schema or without, or by the name of its stream. */
  async #tablesNamed(source: Source, given: readonly string[]): Promise<string[]> {
    const known = (await source.tables?.(this.#runtime.storage.store)) ?? []
    const labels = given.map((name) => {
      const table =
        known.find(({ label }) => label === name) ?? known.find(({ aliases }) => aliases.includes(name))
      if (table) return table.label
      const cause = `source "${source.name}" has captured no table ${JSON.stringify(name)}.`
      const whole = source.tables
        ? '`millrace run` takes the first snapshot of each table by itself.'
        : `It has no tables: run \`millrace snapshot ${source.name}\`.`
      const fix =
        known.length > 0
          ? suggest(
              name,
              known.map(({ label }) => label),
            )
          : whole
      throw new MillraceError('not-found', { code: 'unknown-table', cause, fix })
    })
    return [...new Set(labels)]
  }

  #named(name: string): Source {
    const source = this.#sources.find((each) => each.name === name)
    if (source) return source
    const cause = `the project has no source ${JSON.stringify(name)}.`
    const fix = suggest(
      name,
      this.#sources.map((each) => each.name),
    )
    throw new MillraceError('not-found', { code: 'unknown-source', cause, fix })
  }
}
