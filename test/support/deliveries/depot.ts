import { expect } from 'vitest'
import { Random } from '../../../bench/shop/random.js'
import type { Millrace } from '../../../src/index.ts'
import type { StageStatus } from '../../../src/runtime/status.ts'
import { post } from '../http.ts'
import { gather, openIn } from '../library.ts'
import { startSeededWorker, type Worker } from '../workers.ts'
import { Workspace } from '../workspace.ts'
import { eventOf, type Order, Orders, SEED } from './orders.ts'
import { SNARABLE, Snare, type Spot } from './snare.ts'
import { UPSERTS, type Warehouse } from './warehouses.ts'

/** Small, so that a turn is many writes, and a fault falls between them. */
export const BATCH_SIZE = 12
const ANY_COUNT = expect.any(Number)
const OFTEN = { interval: 50 }

export interface Extras {
  /** More of the project file. */
  readonly yaml?: string
  /** More deliveries to the warehouse. */
  readonly deliveries?: Record<string, object>
  /** See `eventOf`. */
  readonly bulk?: number
}

/** A project that delivers orders to a warehouse. This process sends and watches, and workers do the work. */
export class Depot {
  readonly warehouse: Warehouse
  readonly workspace: Workspace
  readonly project: Millrace
  readonly orders = new Orders()
  /** Chooses the moments of the faults. */
  readonly fate = new Random(~SEED)
  readonly #bulk: number | undefined

  private constructor(warehouse: Warehouse, workspace: Workspace, project: Millrace, bulk?: number) {
    this.warehouse = warehouse
    this.workspace = workspace
    this.project = project
    this.#bulk = bulk
  }

  static async open(warehouse: Warehouse, { yaml = '', deliveries, bulk }: Extras): Promise<Depot> {
    const ofOrders = warehouse.tables.map((table) => [
      table,
      { from: 'orders', method: table === UPSERTS ? 'upsert' : 'insert' },
    ])
    const all = [...ofOrders, ...Object.entries(deliveries ?? {})].map(([table, own]) => [
      table,
      { ...(own as object), table, connection: 'warehouse', batchSize: BATCH_SIZE, batchWindow: '10ms' },
    ])
    const settings = [
      'streams: { orders: { key: id, variation: version } }',
      `connections: { warehouse: ${JSON.stringify(warehouse.site.settings)} }`,
      `deliveries: ${JSON.stringify(Object.fromEntries(all))}`,
    ]
    const workspace = new Workspace({ 'millrace.yaml': [...settings, yaml].join('\n') })
    return new Depot(warehouse, workspace, await openIn(workspace), bulk)
  }

  startWorker(): Promise<Worker> {
    return startSeededWorker(this.workspace, SNARABLE, SEED)
  }

  snare(spot: Spot): Snare {
    return new Snare(this.workspace, spot)
  }

  async send(orders: readonly Order[]): Promise<void> {
    const records = orders.map((order) => eventOf(order, this.#bulk))
    const sent = await this.project.send({ stream: 'orders', records })
    expect(sent).toEqual({ accepted: records.length, rejected: [] })
  }

  async stage(name: string): Promise<StageStatus> {
    return (await this.project.status()).stages.find((stage) => stage.name === name) as StageStatus
  }

  async loadStates(): Promise<string[]> {
    return (await gather(this.project.loads())).map(({ state }) => state)
  }

  /** Waits until all that was sent has been dealt with, and the loads are done. */
  async caughtUp(): Promise<void> {
    const received = async (table: string) => (await this.stage(table)).counts.received
    for (const table of this.warehouse.tables)
      await expect.poll(() => received(table), { ...OFTEN, message: table }).toBe(this.orders.sent.length)
    await expect
      .poll(async () => (await this.loadStates()).filter((state) => state !== 'done'), OFTEN)
      .toEqual([])
  }

  /**
   * Asks a worker, as this process would stand in for one that is killed. With `force`, changes that have been
   * superseded reach the destination too, which must keep its newer rows.
   */
  async replay({ url }: Worker, table: string): Promise<void> {
    const { json } = await post(`${url}/v1/errors/replay?stage=${table}&force=true`)
    expect(json).toEqual({ replayed: ANY_COUNT, failed: ANY_COUNT, superseded: 0 })
  }

  /** The changes in a delivery's replay queue, by serial. */
  async queued(stage: string): Promise<Order[]> {
    const entries = await gather(this.project.errors({ stage }))
    return entries
      .filter(({ group }) => group !== 'Discard only')
      .map(({ message }) => message.payload.after)
      .sort((a, b) => a.serial - b.serial)
  }
}
