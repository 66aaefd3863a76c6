import { setTimeout as sleep } from 'node:timers/promises'
import type { Running } from '../../support/workspace.ts'

const RESTART_MS = 500

/** One `millrace run`, under a supervisor that starts it again whenever it ends. */
export class Worker {
  /** What was printed by each process that ended by itself once it had started, or that started badly. */
  readonly crashes: string[] = []
  /** As `run` must be while its storage is away. */
  refusedStarts = 0
  /** Undefined until it listens. */
  url: string | undefined
  #running!: Running
  #earlierLog = ''
  #isStopping = false
  readonly #supervised: Promise<void>

  constructor(start: () => Running) {
    this.#supervised = this.#supervise(start)
  }

  get pid(): number {
    return this.#running.child.pid as number
  }

  /** Of all its processes so far. */
  get log(): string {
    return this.#earlierLog + this.#running.stderr
  }

  /** Says whether it was the signal that ended it. */
  async kill(): Promise<boolean> {
    this.url = undefined
    return (await this.#running.stop('SIGKILL')).signal === 'SIGKILL'
  }

  /** Gives the exit status. */
  async stop(signal?: NodeJS.Signals): Promise<number | null> {
    this.#isStopping = true
    const { status } = await this.#running.stop(signal)
    await this.#supervised
    return status
  }

  async #supervise(start: () => Running): Promise<void> {
    while (!this.#isStopping) {
      this.#earlierLog += this.#running?.stderr ?? ''
      this.#running = start()
      const url = await this.#running.printed(/http:\S+(?=\n)/).catch(() => undefined)
      this.url = url
      const { status, signal, stderr } = await this.#running.ended
      this.url = undefined
      if (this.#isStopping || signal === 'SIGKILL') continue
      // A refusal explains itself, and has no stack trace.
      if (!url && status === 1 && !/^\s+at /m.test(stderr)) this.refusedStarts++
      else this.crashes.push(`It ended with ${signal ?? status}:\n${stderr.slice(-3000)}`)
      await sleep(RESTART_MS)
    }
  }
}
