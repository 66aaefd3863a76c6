import type { Problem } from '../model/problem.ts'
import { type Log, type Position, START } from '../storage/log.ts'
import type { Storage } from '../storage/storage.ts'
import type { Row, Table, Write } from '../storage/store.ts'
import { Profiles } from './profiles.ts'

/** How often a stage has been told to read its streams again, and how often also to forget its state. */
export interface Rewinds {
  readonly count: number
  readonly resets: number
}

export const NO_REWINDS: Rewinds = { count: 0, resets: 0 }

/** How far a shard of a stage or task has come. It is committed with each turn's effects. */
export interface Progress {
  /** Of the definition that last ran. */
  readonly fingerprint: string
  /** Fixed by the first start, as each shard has state of its own. 0 before that. */
  readonly shardCount: number
  readonly position: Position
  /** All output for the messages before this is in the log. Null during a build, a rebuild or a replay. */
  readonly settled: Position | null
  /** Streams that dropped messages which it had yet to read. */
  readonly gaps: readonly string[]
  readonly busy: boolean
  /** See `StageWorker.awaits`. */
  readonly awaits?: Problem | undefined
  readonly counts: Readonly<Record<string, number>>
  readonly warnings: readonly Problem[]
  /** Those that `position` follows. */
  readonly rewinds?: Rewinds | undefined
  /** How far it had come at those rewinds. It has made output of the messages before any of these already. */
  readonly reached?: readonly Position[] | undefined
  /** Why the last turn failed. It is being retried. */
  readonly failure?: string | undefined
}

const NO_PROGRESS: Progress = {
  fingerprint: '',
  shardCount: 0,
  position: START,
  settled: null,
  gaps: [],
  busy: false,
  counts: {},
  warnings: [],
}

export const LEDGER_TABLE = { name: 'runtime' }

const RUNNING_KEY = 'running'
const FAILURE_SUFFIX = '/failure'
const SHARD_KEY = /\/\d+$/

/** More than the most shards, each with a failure. */
const ROWS_MAX = 2 ** 16

/** The runtime's own records. They live in the store, so that every process sees and sets the same. */
export class Ledger {
  readonly profiles: Profiles
  readonly #table: Table
  readonly #log: Log

  private constructor(table: Table, log: Log) {
    this.profiles = new Profiles(table)
    this.#table = table
    this.#log = log
  }

  static async open({ store, log }: Storage): Promise<Ledger> {
    return new Ledger(await store.table(LEDGER_TABLE), log)
  }

  /** Of all shards together. */
  async progress(name: string): Promise<Progress> {
    const rows = await this.#table.scan({
      after: `progress/${name}/`,
      before: `progress/${name}0`,
      rowsMax: ROWS_MAX,
    })
    const failure = rows.find(({ key }) => key.endsWith(FAILURE_SUFFIX))
    const rewinds = rows.find(({ key }) => key === rewindsKey(name))
    const progresses = rows.filter(({ key }) => SHARD_KEY.test(key)).map((row) => progressIn(row, rewinds))
    return { ...combine(progresses, this.#log), failure: failure && JSON.parse(failure.value) }
  }

  async shardProgress(name: string, shard: number): Promise<Progress> {
    const key = `progress/${name}/${shard}`
    const [row, failure, rewinds] = await this.#table.get([key, key + FAILURE_SUFFIX, rewindsKey(name)])
    return { ...progressIn(row, rewinds), failure: failure && JSON.parse(failure.value) }
  }

  /** Leaves the failure as it is. */
  setProgress(name: string, shard: number, progress: Progress): Write {
    const value = JSON.stringify({ ...progress, failure: undefined })
    return { table: this.#table, key: `progress/${name}/${shard}`, value }
  }

  removeShard(name: string, shard: number): Write[] {
    return [
      { table: this.#table, key: `progress/${name}/${shard}`, value: null },
      this.setFailure(name, shard, null),
    ]
  }

  /** It has a row of its own, since after a failed commit nobody knows which progress is the stored one. */
  setFailure(name: string, shard: number, failure: string | null): Write {
    const key = `progress/${name}/${shard}${FAILURE_SUFFIX}`
    return { table: this.#table, key, value: failure === null ? null : JSON.stringify(failure) }
  }

  async rewinds(name: string): Promise<Rewinds> {
    return (await this.rewindsOf([name]))[0] as Rewinds
  }

  async rewindsOf(names: readonly string[]): Promise<Rewinds[]> {
    const rows = await this.#table.get(names.map(rewindsKey))
    return rows.map((row) => (row ? JSON.parse(row.value) : NO_REWINDS))
  }

  setRewinds(name: string, rewinds: Rewinds): Write {
    return { table: this.#table, key: rewindsKey(name), value: JSON.stringify(rewinds) }
  }

  async isPaused(name: string): Promise<boolean> {
    return (await this.#table.getMeta([`paused/${name}`]))[0] !== undefined
  }

  setPaused(name: string, paused: boolean): Write {
    return { table: this.#table, key: `paused/${name}`, value: paused ? '' : null }
  }

  async pausedNames(): Promise<string[]> {
    const keys = await this.#table.keys({ after: 'paused/', before: 'paused0', rowsMax: ROWS_MAX })
    return keys.map((key) => key.slice('paused/'.length))
  }

  /** Those that have committed. */
  async shardsOf(name: string): Promise<number[]> {
    const keys = await this.#progressKeys(name)
    return keys.filter((key) => SHARD_KEY.test(key)).map((key) => Number(key.split('/').at(-1)))
  }

  /** The writes after which nothing is known of a stage, or only how far it had read. */
  async forget(name: string, keepsPosition: boolean): Promise<Write[]> {
    const removals = (await this.#progressKeys(name)).map(
      (key): Write => ({ table: this.#table, key, value: null }),
    )
    const writes = [...removals, this.setPaused(name, false)]
    for (const shard of keepsPosition ? await this.shardsOf(name) : []) {
      const { fingerprint, shardCount, position } = await this.shardProgress(name, shard)
      writes.push(this.setProgress(name, shard, { ...NO_PROGRESS, fingerprint, shardCount, position }))
    }
    return writes
  }

  /** The fingerprints of the stages that the latest `run` started. */
  async running(): Promise<Map<string, string>> {
    const [row] = await this.#table.get([RUNNING_KEY])
    return new Map(row && JSON.parse(row.value))
  }

  setRunning(fingerprints: ReadonlyMap<string, string>): Write {
    return { table: this.#table, key: RUNNING_KEY, value: JSON.stringify([...fingerprints]) }
  }

  #progressKeys(name: string): Promise<string[]> {
    return this.#table.keys({ after: `progress/${name}/`, before: `progress/${name}0`, rowsMax: ROWS_MAX })
  }
}

function rewindsKey(name: string): string {
  return `progress/${name}/rewinds`
}

/** From the moment of a rewind, a shard counts as one that has never run, whatever it still commits. */
function progressIn(row: Row | undefined, rewindsRow: Row | undefined): Progress {
  const stored: Progress = row ? JSON.parse(row.value) : NO_PROGRESS
  const rewinds: Rewinds | undefined = rewindsRow && JSON.parse(rewindsRow.value)
  if (rewinds?.count === stored.rewinds?.count) return stored
  const { shardCount, counts, reached = [], position } = stored
  return { ...NO_PROGRESS, shardCount, counts, rewinds, reached: [...reached, position] }
}

function combine(shards: readonly Progress[], log: Log): Progress {
  const [first = NO_PROGRESS] = shards
  if (first.shardCount <= 1) return first
  const settled = shards.flatMap((shard) =>
    shard.fingerprint === first.fingerprint && shard.settled !== null ? [shard.settled] : [],
  )
  const counts: Record<string, number> = {}
  for (const [name, amount] of shards.flatMap((shard) => Object.entries(shard.counts)))
    counts[name] = (counts[name] ?? 0) + amount
  return {
    ...first,
    position: log.merge(shards.map(({ position }) => position)),
    settled: settled.length === first.shardCount ? log.merge(settled) : null,
    reached: first.rewinds && shards.flatMap(({ reached = [] }) => reached),
    gaps: [...new Set(shards.flatMap(({ gaps }) => gaps))],
    busy: shards.some(({ busy }) => busy),
    counts,
    warnings: [
      ...new Map(shards.flatMap(({ warnings }) => warnings).map((each) => [each.cause, each])).values(),
    ],
  }
}
