import { existsSync, rmSync } from 'node:fs'
import { expect } from 'vitest'
import type { Message } from '../../../src/model/message.ts'
import { describeProcess } from '../process-state.ts'
import type { Running, StartOptions, Workspace } from '../workspace.ts'

/** Starts a worker in which a trap can be set. */
export const TRAPPABLE: StartOptions = {
  env: { NODE_OPTIONS: `--import ${new URL('preload.js', import.meta.url)}` },
}

/** The commit to the store, or the Kafka transaction that follows it. */
export type Step = 'write' | 'publish'

/**
 * Freezes a worker when it has assembled documents, and is about to take a step with them. The worker only waits.
 * Both signals come from here, as a SIGSTOP of its own could come after the SIGCONT and stop it for good.
 */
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
  async held(): Promise<Message[]> {
    const messages = await this.#told<Message[]>('held')
    this.#worker.child.kill('SIGSTOP')
    return messages
  }

  /** Lets the worker take its step, and gives `done` or the class of the error. */
  release(): Promise<string> {
    rmSync(this.#workspace.path(this.#file(this.#step)))
    this.#worker.child.kill('SIGCONT')
    return this.#told('outcome')
  }

  async #told<Value>(name: string): Promise<Value> {
    const path = this.#workspace.path(this.#file(name))
    try {
      await expect.poll(() => existsSync(path)).toBe(true)
    } catch (cause) {
      throw new Error(`No "${name}" at ${this.#step}. ${await describeProcess(this.#worker)}`, { cause })
    }
    const value = JSON.parse(this.#workspace.read(this.#file(name)))
    rmSync(path)
    return value
  }

  #file(name: string): string {
    return `${this.#worker.child.pid}.${name}`
  }
}
