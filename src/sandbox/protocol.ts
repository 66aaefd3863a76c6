// What the sandbox's thread and its host say to each other.

import type { MessagePort } from 'node:worker_threads'
import type { Failure, SandboxLimits } from './contract.ts'

/** All that an engine is made from. */
export interface Recipe {
  readonly code: string
  readonly isPlain?: boolean | undefined
  /** The source of the harness, and its set-up as JSON. */
  readonly harness: string
  readonly setUp: string
  readonly limits: SandboxLimits
}

export interface ThreadData {
  readonly recipe: Recipe
  /** Shared, with the cells of `Cell`. */
  readonly cells: Int32Array
  /** Carries `Report`s one way and answers the other. */
  readonly port: MessagePort
}

export const Cell = {
  /** The serial number of the call in progress; negated once its time is up; or `IDLE` or `CONDEMNED`. */
  call: 0,
  /** Which input that call has. */
  index: 1,
  /** Not 0 if no more calls are to start. */
  stop: 2,
  /** Not 0 once an answer waits on the port. */
  answered: 3,
} as const
export const CELL_COUNT = Object.keys(Cell).length

export const IDLE = 0
/** The host is ending the thread. */
export const CONDEMNED = -(2 ** 31)

/** The name of the script's code in the engine's stack traces. */
export const SCRIPT_FILE = '<script>'

/** A failure as the engine knows it. */
export interface Fault extends Omit<Failure, 'place'> {
  readonly stack?: string | undefined
}

export type Level = 'info' | 'warn' | 'error'

/** With no inputs, it only loads the script, and a fault in that is the one outcome. */
export interface Order {
  readonly inputs: readonly string[]
  readonly forMs: number
}

/** The outcomes come before whatever else it holds. */
export interface Report {
  readonly outcomes?: readonly (string | Fault)[]
  readonly line?: readonly [Level, string]
  readonly request?: string
  readonly finished?: true
  /** Where the system tells the thread's processor time. */
  readonly statFile?: string | undefined
}
