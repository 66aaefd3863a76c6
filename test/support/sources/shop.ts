import { expect, onTestFinished } from 'vitest'
import { type Millrace, open } from '../../../src/index.ts'
import { Dice } from '../../../src/model/testing/dice.ts'
import type { SnapshotProgress } from '../../../src/runtime/stage.ts'
import type { StageStatus } from '../../../src/runtime/status.ts'
import type { Row, Site } from '../../../src/sources/capture/testing/site.ts'
import { asRow, viewOn } from '../../../src/sources/capture/testing/workload.ts'
import { gather, openIn } from '../library.ts'
import { startSeededWorker, type Worker } from '../workers.ts'
import { Workspace } from '../workspace.ts'
import { SNARABLE, Snare, type Spot } from './snare.ts'
import { COUNTER_ROWS, COUNTERS, SEED, Traffic } from './traffic.ts'

export const SOURCE = 'shop'
export const VIEW = 'families'
export const OFTEN = { interval: 50 }
const CHUNK_SIZE = 6

/** A message of a captured stream. */
export interface Captured {
  readonly id: number
  readonly op: string
  readonly row: Row | null
  readonly transaction: string | undefined
  readonly isEnd: boolean
  /** When the source made it. */
  readonly madeMs: number
}

interface Payload {
  readonly op: string
  readonly after: object | null
  readonly ts_ms: number
}

/** A project that captures a busy site into a view. This process writes and watches, and workers do the work. */
export class Shop {
  readonly site: Site
  readonly traffic: Traffic
  readonly workspace: Workspace
  readonly project: Millrace
  /** Chooses the moments of the faults. */
  readonly fate = new Dice(SEED + 1)
  #reopened: Millrace | undefined

  private constructor(site: Site, traffic: Traffic, workspace: Workspace, project: Millrace) {
    this.site = site
    this.traffic = traffic
    this.workspace = workspace
    this.project = project
    onTestFinished(() => this.#reopened?.close())
  }

  /** @param yaml More of the project file. */
  static async open(site: Site, tables: readonly string[], yaml = ''): Promise<Shop> {
    const traffic = new Traffic(site)
    await traffic.seed()
    onTestFinished(() => traffic.stop())
    const source = { type: site.settings.type, connection: 'db', tables, chunkSize: CHUNK_SIZE }
    const settings = [
      `connections: { db: ${JSON.stringify(site.settings)} }`,
      `sources: { ${SOURCE}: ${JSON.stringify(source)} }`,
      `views: { ${VIEW}: ${JSON.stringify(viewOn(site))} }`,
    ]
    const workspace = new Workspace({ 'millrace.yaml': [...settings, yaml].join('\n') })
    return new Shop(site, traffic, workspace, await openIn(workspace))
  }

  startWorker(): Promise<Worker> {
    return startSeededWorker(this.workspace, SNARABLE, SEED)
  }

  snare(spot: Spot): Snare {
    return new Snare(this.workspace, spot)
  }

  /** Catches a chunk of the counters, after one to three more have been committed. */
  snareChunk(): Snare {
    return this.snare({ stream: COUNTERS, holding: '"op":"r"', steps: 1 + this.fate.below(3) })
  }

  /** Catches changes from the log, in a step that is slow enough for a position to be confirmed. */
  snareChanges(): Snare {
    return this.snare({ stream: COUNTERS, holding: '"op":"u"', steps: 2 + this.fate.below(5), slowMs: 520 })
  }

  async status(): Promise<StageStatus> {
    return (await this.project.status()).stages.find(({ name }) => name === SOURCE) as StageStatus
  }

  /** Requires the snapshot of the counters to be under way, and gives how many rows it has stored. */
  async rowsMidSnapshot(): Promise<number> {
    const { snapshots = [] } = await this.status()
    const { state, rows } = snapshots.find(({ table }) => table === COUNTERS) as SnapshotProgress
    expect(state).toBe('reading')
    expect(rows).toBeLessThan(COUNTER_ROWS)
    return rows
  }

  /** It runs, has rejected nothing, and has read each counter once. */
  async expectWell(): Promise<void> {
    await expect.poll(() => this.status(), OFTEN).toMatchObject({ state: 'running', counts: { rejected: 0 } })
    expect((await this.status()).snapshots?.[0]).toMatchObject({ table: COUNTERS, rows: COUNTER_ROWS })
  }

  async snapshotsDone(tables: readonly string[]): Promise<void> {
    const states = async () => (await this.status()).snapshots?.map(({ table, state }) => `${table} ${state}`)
    await expect.poll(states, OFTEN).toEqual(tables.map((table) => `${table} done`))
  }

  /** Waits until the stream of the counters has this tick, or a later one. */
  async reached({ n } = this.traffic.ticks.at(-1) as { n: number }): Promise<void> {
    const signal = AbortSignal.timeout(60_000)
    let newest = 0
    for await (const { payload } of this.project.read({ stream: COUNTERS, follow: true }, { signal })) {
      const { op, after } = payload as unknown as Payload
      if (op === 'u') newest = asRow(after as object).n
      if (newest >= n) break
    }
    expect(newest, 'the newest tick that was captured').toBeGreaterThanOrEqual(n)
  }

  async captured(stream: string): Promise<Captured[]> {
    return (await gather(this.project.read({ stream, meta: true }))).map(({ key, payload, headers = {} }) => {
      const { op, after, ts_ms: madeMs } = payload as unknown as Payload
      const { transaction, transactionEnd } = headers
      return {
        id: asRow(key).id,
        op,
        row: after && asRow(after),
        transaction,
        isEnd: !!transactionEnd,
        madeMs,
      }
    })
  }

  async documents(): Promise<Row[]> {
    const project = await this.reopened()
    return (await gather(project.dump({ view: VIEW }))).map((each) => asRow(each as object))
  }

  /** Unlike `project`, it knows what the workers have found in the database. */
  async reopened(): Promise<Millrace> {
    this.#reopened ??= await open(this.workspace.folder)
    return this.#reopened
  }
}
