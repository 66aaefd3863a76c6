import { existsSync, rmSync } from 'node:fs'
import { expect } from 'vitest'
import type { Message } from '../../../src/model/message.ts'
import type { Running, StartOptions, Workspace } from '../workspace.ts'

/** Starts a worker in which a trap can be set. */
export const TRAPPABLE: StartOptions = {
  env: { NODE_OPTIONS: `--import ${new URL('preload.js', import.meta.url)}` },
}

/** The commit to the store, or the Kafka transaction that follows it. */
export type Step = 'write' | 'publish'

/** Has a worker send itself SIGSTOP when it has assembled documents, and is about to take a step with them. */
export class Trap {
  readonly #workspace: Workspace
  readonly #worker: Running
  readonly #step: Step

  constructor(workspace: Workspace, worker: Running, step: Step) {
    this.#workspace = workspace
    this.#worker = worker
    this.#step = step
    workspace.write(this.#file(step), '')
  }

  /** Waits for the freeze, and gives the messages that the worker holds. */
  held(): Promise<Message[]> {
    return this.#told('held')
  }

  /** Lets the worker take its step, and gives `done` or the class of the error. */
  release(): Promise<string> {
    rmSync(this.#workspace.path(this.#file(this.#step)))
    this.#worker.child.kill('SIGCONT')
    return this.#told('outcome')
  }

  async #told<Value>(name: string): Promise<Value> {
    const path = this.#workspace.path(this.#file(name))
    await expect.poll(() => existsSync(path), { message: `${name}, at ${this.#step}` }).toBe(true)
    const value = JSON.parse(this.#workspace.read(this.#file(name)))
    rmSync(path)
    return value
  }

  #file(name: string): string {
    return `${this.#worker.child.pid}.${name}`
  }
}
