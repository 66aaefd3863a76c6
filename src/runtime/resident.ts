import type { Surroundings, TaskReport } from './stage.ts'

export interface ResidentSurroundings extends Surroundings {
  /** False under `run --until-idle`, which takes no connections. */
  readonly serves: boolean
}

/** A resident at work. It sees to its own failures. */
export interface Residence {
  /** Where it listens. */
  readonly urls?: readonly string[]
  /** Resolves once it has no work that is due, or when the signal aborts. */
  idle?(signal: AbortSignal | undefined): Promise<void>
  close(): Promise<void>
}

export interface ResidentReport extends TaskReport {
  readonly running: boolean
  readonly failure?: string | undefined
}

/**
 * Works on this machine's own data for as long as `run` lasts, as the MQTT broker does. Unlike a task it commits
 * nothing to the log or the store, and so goes on through their outages.
 */
export interface Resident {
  readonly name: string
  readonly kind: string
  /** What it throws ends the start of `run`. Undefined if it has nothing to do in this process. */
  start(surroundings: ResidentSurroundings): Promise<Residence | undefined>
  /** Works in any process. Without a report, `status` does not show it. */
  report?(surroundings: Surroundings): Promise<ResidentReport | undefined>
}

/** The residents that this process has started. */
export class Residents {
  readonly all: readonly Resident[]
  readonly #residences: Residence[] = []
  #starting: Promise<void> | undefined
  #isClosed = false

  constructor(all: readonly Resident[]) {
    this.all = all
  }

  get urls(): string[] {
    return this.#residences.flatMap(({ urls = [] }) => urls)
  }

  start(surroundings: ResidentSurroundings): Promise<void> {
    this.#starting = this.#start(surroundings)
    return this.#starting
  }

  async idle(signal: AbortSignal | undefined): Promise<void> {
    await Promise.all(this.#residences.map((residence) => residence.idle?.(signal)))
  }

  async close(): Promise<void> {
    this.#isClosed = true
    await Promise.allSettled([this.#starting])
    await Promise.all(this.#residences.splice(0).map((residence) => residence.close()))
  }

  async #start(surroundings: ResidentSurroundings): Promise<void> {
    for (const resident of this.all) {
      const residence = this.#isClosed ? undefined : await resident.start(surroundings)
      if (residence) this.#residences.push(residence)
    }
  }
}
