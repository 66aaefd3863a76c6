import { readdirSync, renameSync, rmSync } from 'node:fs'
import { expect } from 'vitest'
import type { StartOptions, Workspace } from '../workspace.ts'

const FILE = 'source.snare'

/** Starts a worker in which a snare can be set. */
export const SNARABLE: StartOptions = {
  env: { NODE_OPTIONS: `--import ${new URL('snare-preload.js', import.meta.url)}` },
}

export interface Spot {
  /** It counts the steps that have a message for this stream, with `holding` in its payload. */
  readonly stream: string
  readonly holding: string
  /** How many of them it lets pass. */
  readonly steps?: number
  /** The step is slow, so that what the source does only now and then is due in it, and has time to take effect. */
  readonly slowMs?: number
}

/** Halts a source just before a commit, so that a fault meets it at work however fast or slow the machine is. */
export class Snare {
  static #count = 0
  readonly #workspace: Workspace
  readonly #id = ++Snare.#count
  readonly #spot: string

  constructor(workspace: Workspace, spot: Spot) {
    this.#workspace = workspace
    this.#spot = JSON.stringify({ ...spot, id: this.#id })
    workspace.write('draft', this.#spot)
    renameSync(workspace.path('draft'), workspace.path(FILE))
  }

  /** Waits for a catch, and gives the worker's pid. */
  async sprung(): Promise<number> {
    await expect.poll(() => this.#taken(), { interval: 10, message: this.#spot }).toBeDefined()
    return Number(this.#taken()?.split('.').at(-1))
  }

  /** Lets the worker go on, if it lives. */
  release(): void {
    rmSync(this.#workspace.path(this.#taken() as string))
  }

  #taken(): string | undefined {
    return readdirSync(this.#workspace.folder).find((name) => name.startsWith(`${FILE}.${this.#id}.`))
  }
}
