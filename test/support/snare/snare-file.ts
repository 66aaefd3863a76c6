// The test's side of a snare. A worker springs one by adding its pid to the name of the file, and waits until that is gone.

import { readdirSync, renameSync, rmSync } from 'node:fs'
import { expect } from 'vitest'
import type { Workspace } from '../workspace.ts'

export class SnareFile {
  readonly #workspace: Workspace
  readonly #prefix: string
  readonly #spot: string

  /** @param prefix How the file's name begins once a worker has taken it. */
  constructor(workspace: Workspace, name: string, spot: object, prefix = name) {
    this.#workspace = workspace
    this.#prefix = prefix
    this.#spot = JSON.stringify(spot)
    workspace.write('draft', this.#spot)
    renameSync(workspace.path('draft'), workspace.path(name))
  }

  /** Waits for a catch, and gives the worker's pid. */
  async sprung(): Promise<number> {
    await expect.poll(() => this.#taken(), { interval: 20, message: this.#spot }).toBeDefined()
    return Number(this.#taken()?.split('.').at(-1))
  }

  /** Lets the worker go on, if it lives. */
  release(): void {
    rmSync(this.#workspace.path(this.#taken() as string))
  }

  #taken(): string | undefined {
    return readdirSync(this.#workspace.folder).find((name) => name.startsWith(`${this.#prefix}.`))
  }
}
