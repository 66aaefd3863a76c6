import type { Lease } from '../storage/storage.ts'
import type { Runner } from './runner.ts'

interface Working {
  readonly stop: AbortController
  readonly ended: Promise<unknown>
}

/** Some runners at work, and what must be held for as long as they are. */
export class Shift {
  readonly #working = new Map<Runner, Working>()
  readonly #leases: readonly Lease[]
  #stopped = false

  constructor(runners: readonly Runner[], leases: readonly Lease[]) {
    this.#leases = leases
    for (const runner of runners) this.add(runner)
  }

  get runners(): Runner[] {
    return [...this.#working].flatMap(([runner, { stop }]) => (stop.signal.aborted ? [] : [runner]))
  }

  add(runner: Runner): void {
    if (this.#stopped) return
    const stop = new AbortController()
    this.#working.set(runner, {
      stop,
      ended: runner.run(stop.signal).then(() => this.#working.delete(runner)),
    })
  }

  /** The runner finishes its turn in the background. */
  dismiss(runner: Runner): void {
    this.#working.get(runner)?.stop.abort()
  }

  failureOf(name: string): string | undefined {
    return this.runners.find((runner) => runner.name === name && runner.failure !== undefined)?.failure
  }

  /** Lets each runner finish its turn. */
  async stop(): Promise<void> {
    this.#stopped = true
    for (const runner of this.runners) this.dismiss(runner)
    await Promise.all([...this.#working.values()].map(({ ended }) => ended))
    for (const lease of this.#leases) await lease.release()
  }
}
