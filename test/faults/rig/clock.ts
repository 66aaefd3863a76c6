import { renameSync, writeFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'

const PRELOAD = fileURLToPath(new URL('clock-preload.cjs', import.meta.url))

/** The wall clock of the processes that are started with `env`. The machine's own is never touched. */
export class ShiftedClock {
  readonly env: NodeJS.ProcessEnv
  readonly #file: string
  /** The latest time that it has ever shown, less the true time of that moment. */
  furthestMs = 0

  constructor(file: string) {
    this.#file = file
    this.env = { CLOCK_SHIFT_FILE: file, NODE_OPTIONS: `--require ${JSON.stringify(PRELOAD)}` }
    this.shift(0)
  }

  /** Sets it this far from the true time. */
  shift(shiftMs: number): void {
    this.furthestMs = Math.max(this.furthestMs, shiftMs)
    writeFileSync(`${this.#file}.next`, String(shiftMs))
    renameSync(`${this.#file}.next`, this.#file)
  }
}
