import { randomUUID } from 'node:crypto'
import { readdirSync, rmSync } from 'node:fs'
import { expect } from 'vitest'
import type { StartOptions, Workspace } from '../workspace.ts'

/** Starts a worker in which snares can be set. */
export const SNARABLE: StartOptions = {
  env: { NODE_OPTIONS: `--import ${new URL('snare-preload.js', import.meta.url)}` },
}

export interface Spot {
  readonly table: string
  readonly lane: 'live' | 'load' | 'replay'
  /** How many writes it lets pass. */
  readonly writes: number
  /** A number is that many milliseconds into the write, or its end if that is sooner. */
  readonly moment: 'before' | 'after' | number
  /** By default it catches any worker. */
  readonly pid?: number | undefined
}

/** Halts a delivery at one of its writes, so that a fault meets it at work however fast or slow the machine is. */
export class Snare {
  readonly #workspace: Workspace
  readonly #file: string

  constructor(workspace: Workspace, spot: Spot) {
    this.#workspace = workspace
    this.#file = `${spot.table}.${spot.lane}.snare`
    workspace.write(this.#file, JSON.stringify({ ...spot, id: randomUUID() }))
  }

  /** Waits for a catch, and gives the worker's pid. */
  async sprung(): Promise<number> {
    await expect.poll(() => this.#taken(), { interval: 10, message: this.#file }).toBeDefined()
    return Number(this.#taken()?.split('.').at(-1))
  }

  /** Lets the worker go on, if it lives. */
  release(): void {
    rmSync(this.#workspace.path(this.#taken() as string))
  }

  #taken(): string | undefined {
    return readdirSync(this.#workspace.folder).find((name) => name.startsWith(`${this.#file}.`))
  }
}
