import type { Clock } from '../../model/clock.ts'
import type { Logger } from '../../model/logger.ts'
import { messageOf } from '../../model/problem.ts'
import { type Broker, openBroker } from '../../mqtt/broker.ts'
import { sleep } from '../../runtime/bell.ts'
import type { Residence } from '../../runtime/resident.ts'
import { unusableData } from '../../storage/sqlite/database.ts'
import { isDiskFull } from '../../storage/sqlite/driver.ts'
import { Leases } from '../../storage/sqlite/lease.ts'
import type { Engine } from '../engine.ts'
import type { Tables } from '../tables.ts'
import { BROKER_LEASE, PRESENCES, type Presence, postCounts, postFailure } from './presence.ts'
import type { BrokerSettings } from './settings.ts'
import { TableStore } from './store/table-store.ts'

const STANDBY_MS = 1000
const SWEEP_EVERY_MS = 3_600_000

export interface StationParts {
  readonly settings: BrokerSettings
  /** The project's. */
  readonly folder: string
  readonly tables: Tables
  readonly clock: Clock
  readonly logger: Logger
}

/** Runs the broker on the tables. While another process does, it stands by to take over. */
export class Station implements Residence, Presence {
  broker: Broker | undefined
  failure: string | undefined
  readonly #parts: StationParts
  readonly #engine: Engine
  readonly #store: TableStore
  readonly #leases: Leases
  readonly #stopping = new AbortController()
  #ended: Promise<void> | undefined

  private constructor(parts: StationParts, engine: Engine) {
    this.#parts = parts
    this.#engine = engine
    this.#store = new TableStore(engine, parts.settings)
    this.#leases = new Leases(parts.tables.folder)
  }

  /** Throws if the broker is this process's to start, and cannot be. */
  static async open(parts: StationParts): Promise<Station> {
    const { tables, logger } = parts
    const station = new Station(parts, await tables.engine())
    await station.#tryStart()
    if (!station.broker)
      logger.info({}, 'another process runs the MQTT broker on this data, so this one stands by')
    station.#ended = station.#run(station.#stopping.signal)
    PRESENCES.set(tables, station)
    return station
  }

  get urls(): readonly string[] {
    return this.broker?.addresses ?? []
  }

  async close(): Promise<void> {
    this.#stopping.abort()
    try {
      await this.#ended
      await this.broker?.close()
    } finally {
      PRESENCES.delete(this.#parts.tables)
      this.#leases.releaseAll()
    }
  }

  async #tryStart(): Promise<void> {
    if (!this.#leases.tryTake(BROKER_LEASE)) return
    try {
      this.broker = await openBroker({ ...this.#parts, store: this.#store })
    } catch (error) {
      throw isDiskFull(error) ? unusableData(error, this.#parts.tables.folder) : error
    } finally {
      if (!this.broker) this.#leases.releaseAll()
    }
  }

  async #run(signal: AbortSignal): Promise<void> {
    while (!this.broker) {
      await sleep(this.#parts.clock, STANDBY_MS, signal)
      if (signal.aborted) return
      await this.#takeOver()
    }
    await Promise.all([
      postCounts(this.broker, this.#engine, signal),
      postFailure(this.broker, this.#parts.tables.folder, this.#parts.clock, signal),
      this.#sweepNowAndThen(signal),
    ])
  }

  async #sweepNowAndThen(signal: AbortSignal): Promise<void> {
    const { clock, logger } = this.#parts
    while (!signal.aborted) {
      await this.#store.sweeper
        .sweep(signal)
        .catch((error) =>
          logger.warn({ err: error }, `the broker's queues could not be swept: ${messageOf(error)}`),
        )
      await sleep(clock, SWEEP_EVERY_MS, signal)
    }
  }

  async #takeOver(): Promise<void> {
    const { logger } = this.#parts
    try {
      await this.#tryStart()
      this.failure = undefined
      for (const url of this.urls) logger.info({ url }, 'listening')
    } catch (error) {
      const failure = messageOf(error)
      if (failure !== this.failure)
        logger.error({ err: error }, `the MQTT broker cannot take over yet: ${failure}`)
      this.failure = failure
    }
  }
}
