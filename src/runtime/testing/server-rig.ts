import { systemClock } from '../../model/clock.ts'
import { silentLogger } from '../../model/logger.ts'
import type { Message } from '../../model/message.ts'
import { PairedStorage } from '../../storage/paired/paired-storage.ts'
import type { Storage } from '../../storage/storage.ts'
import { ServerSite, type SiteOptions, type StoreType } from '../../storage/testing/server-site.ts'
import { type Moment, Tripwire } from '../../storage/testing/tripwire.ts'
import { Runtime, type RuntimeOptions } from '../runtime.ts'
import type { Stage } from '../stage.ts'

/** A failure that a test has asked for. */
export class PlannedCrash extends Error {}

/** A runtime with connections of its own, as a process has. */
export class Worker {
  readonly runtime: Runtime
  readonly #tripwire: Tripwire
  #thaw = (): void => {}

  constructor(runtime: Runtime, tripwire: Tripwire) {
    this.runtime = runtime
    this.#tripwire = tripwire
  }

  failAt(moment: Moment): void {
    this.#tripwire.at(moment, () => Promise.reject(new PlannedCrash('a planned crash')))
  }

  /** Resolves when a commit has stalled at this moment, and the worker has lost its place in the groups. */
  freezeAt(moment: Moment): Promise<void> {
    const thawed = new Promise<void>((resolve) => {
      this.#thaw = resolve
    })
    return new Promise((frozen) => {
      this.#tripwire.at(moment, async () => {
        await this.#tripwire.halves.cluster?.close()
        frozen()
        await thawed
      })
    })
  }

  /** A stalled commit goes on first, as far as it can. */
  async close(): Promise<void> {
    this.#thaw()
    await this.runtime.close()
    await this.runtime.storage.close()
  }
}

/** Workers on the tests' Kafka, with one of the stores. */
export class ServerRig {
  readonly site: ServerSite
  /** For the test's own sending and reading. */
  readonly storage: Storage
  /** What workers have logged as errors, but for planned crashes. */
  readonly errors: unknown[] = []
  readonly #workers: Worker[] = []

  private constructor(site: ServerSite, storage: Storage) {
    this.site = site
    this.storage = storage
  }

  static async open(type: StoreType, options?: SiteOptions): Promise<ServerRig> {
    const site = new ServerSite(type, options)
    return new ServerRig(site, new PairedStorage(await site.halves()))
  }

  async makeTopic(stream: string, partitions: number): Promise<void> {
    const storage = new PairedStorage(await this.site.halves(partitions))
    await storage.prepare([stream]).finally(() => storage.close())
  }

  async open(stages: readonly Stage[], options: Partial<RuntimeOptions> = {}): Promise<Worker> {
    const tripwire = new Tripwire(await this.site.halves())
    const error = ({ err }: { err?: unknown }, text: string): unknown =>
      err instanceof PlannedCrash || this.errors.push(err ?? text)
    const storage = new PairedStorage(tripwire.halves)
    const defaults = { storage, clock: systemClock, logger: { ...silentLogger, error }, streams: [] }
    const worker = new Worker(await Runtime.open({ ...defaults, stages, ...options }), tripwire)
    this.#workers.push(worker)
    return worker
  }

  async start(stages: readonly Stage[], options?: Partial<RuntimeOptions>): Promise<Worker> {
    const worker = await this.open(stages, options)
    await worker.runtime.start()
    return worker
  }

  send(messages: readonly Message[]): Promise<void> {
    return this.storage.commit({ writes: [], messages })
  }

  async close(): Promise<void> {
    await Promise.all(this.#workers.map((worker) => worker.close()))
    await this.storage.close()
    await this.site.remove()
  }
}
