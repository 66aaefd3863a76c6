import { type ChildProcess, fork } from 'node:child_process'
import { MillraceError, messageOf } from '../../model/problem.ts'
import type { Order, Report, Result, Setup } from './protocol.ts'

interface Errand {
  resolve(result: Result): void
  reject(error: unknown): void
}

/** The engine's end of one process, which takes one order at a time. */
export class QueryProcess {
  /** Resolves once the process is gone. */
  readonly gone: Promise<void>
  readonly #child: ChildProcess
  #errand: Errand | undefined
  #isAlive = true

  constructor(setup: Setup) {
    this.#child = fork(new URL('./process-main.js', import.meta.url), [JSON.stringify(setup)], {
      // The parent's environment holds secrets.
      env: { TZ: process.env.TZ },
      execArgv: [],
      serialization: 'advanced',
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    })
    this.#child.on('message', (report: Report) => this.#hear(report))
    this.#child.on('error', (error) => this.end(lost(messageOf(error))))
    // Unlike `exit`, this comes after the last message, and also if the process never started.
    this.gone = new Promise((resolve) => {
      this.#child.on('close', (status, signal) => {
        this.end(lost(`it ended with ${signal ?? `status ${status}`}`))
        resolve()
      })
    })
  }

  get isAlive(): boolean {
    return this.#isAlive
  }

  obey(order: Order): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.#errand = { resolve, reject }
      if (this.#child.connected) this.#child.send(order)
    })
  }

  /** An order that is under way is rejected with the reason. */
  end(reason?: unknown): void {
    this.#errand?.reject(reason)
    this.#errand = undefined
    if (this.#isAlive && this.#child.pid !== undefined) this.#child.kill('SIGKILL')
    this.#isAlive = false
  }

  #hear({ outcome, isSpent }: Report): void {
    if ('result' in outcome) this.#errand?.resolve(outcome.result)
    else this.#errand?.reject(new MillraceError(outcome.kind, outcome.problem))
    this.#errand = undefined
    if (isSpent) this.end()
  }
}

function lost(reason: string): MillraceError {
  return new MillraceError('failed', {
    code: 'sql-failed',
    cause: `the process that runs queries was lost: ${reason}.`,
    fix: 'Try again. If the machine is short of memory, lower limits.sqlMemory.',
  })
}
