// What the sandbox takes and gives. Only text crosses its wall.

import type { Logger } from '../model/logger.ts'

/** A user's module with all that it imports, as one piece of JavaScript. */
export interface Script {
  /** As the user would name it: from the project's folder. */
  readonly name: string
  readonly code: string
  readonly sourceMap: string
  /** The absolute paths of the files that it was made from. */
  readonly files: readonly string[]
  /** The code is no module, but an expression that gives the exports, and is not in strict mode. */
  readonly isPlain?: boolean | undefined
}

/** Each holds for one call. */
export interface SandboxLimits {
  /** Time spent waiting for the host's answers does not count. */
  readonly timeoutMs: number
  readonly memoryBytes: number
  readonly outputBytes: number
}

/** What a harness is handed, inside the sandbox. */
export interface Kit {
  /** Like `JSON.parse`, and exact: see docs/scripts.md. */
  parse(text: string): unknown
  /** Like `JSON.stringify`, and exact. */
  stringify(value: unknown): string | undefined
  /** Waits for the answer of `Host.ask`. The script is still on the stack then, so an error made of it has a place. */
  ask(request: string): string
  /** Fails the call for what the script gave back. The reason is whole sentences. */
  refuse(reason: string): never
}

/**
 * Says how a script is called, given its default export, which is a function. Its source is evaluated inside the
 * sandbox before the script's, so it may use nothing from around it. `setUp` is `SandboxOptions.setUp`.
 */
export type Harness<SetUp> = (
  kit: Kit,
  setUp: SetUp,
) => (main: (...values: unknown[]) => unknown, input: string) => string | Promise<string>

export interface SandboxOptions<SetUp> {
  readonly script: Script
  readonly harness: Harness<SetUp>
  /** Any JSON value. */
  readonly setUp: SetUp
  readonly limits: SandboxLimits
  /** Hears `console`. */
  readonly logger: Logger
}

/** Why a call gave no result. */
export interface Failure {
  readonly kind: 'thrown' | 'refused' | 'timeout' | 'unsettled' | 'memory' | 'recursion' | 'output'
  /** Whole sentences with the cause, and no setting's name, such as `TypeError: total is not a function.` */
  readonly cause: string
  /** The innermost of the user's own, where it is known, such as `lib/tax.ts:12:5`. */
  readonly place?: string | undefined
}

/** The text that the harness gave, or a failure. */
export type Outcome = string | Failure

/** If a method throws or rejects, the call in progress is abandoned unseen by the script, and `run` rejects so. */
export interface Host {
  /** Requests come one at a time, in order, and after `done` for every earlier call. None comes after its own `done`. */
  ask(request: string): Promise<string>
  /** Is told of each call once, in order. A call that has asked anything is never made a second time. */
  done(outcome: Outcome, index: number): void
}

/** When to start no more calls. The first is always made. */
export interface Stint {
  readonly forMs: number
  readonly signal?: AbortSignal | undefined
}

/**
 * One script on a thread of its own. Whatever a call does, it costs that call alone: after one that may have damaged the
 * engine, the next gets a new one, in which the script's variables start afresh.
 */
export interface Sandbox {
  /** Calls the script with the first inputs, one after another. Runs never overlap. */
  run(inputs: readonly string[], host: Host, stint: Stint): Promise<void>
  close(): Promise<void>
}
