import type { Post } from './post.ts'
import { NOT_YET_MS, Runner, type RunnerParts } from './runner.ts'
import { Effects, type Task, type TaskWorker } from './stage.ts'

/** Steps a task whenever it is due. */
export class TaskRunner extends Runner {
  readonly #task: Task
  #worker: TaskWorker | undefined
  #dueMs = Number.NEGATIVE_INFINITY

  constructor(task: Task, post: Post, parts: RunnerParts) {
    super(task.name, post, parts)
    this.#task = task
  }

  async isIdle(): Promise<boolean> {
    return this.#dueMs > this.parts.clock.monotonicMs() || (await this.parts.ledger.isPaused(this.name))
  }

  protected async turn(): Promise<number> {
    const { clock, ledger, observe } = this.parts
    const startMs = clock.monotonicMs()
    if (this.#dueMs > startMs && this.refusals.length === 0) return this.#dueMs - startMs
    if (await this.isPaused()) return Number.POSITIVE_INFINITY
    if (!(await this.own())) return NOT_YET_MS
    if (this.refusals.length > 0) return this.#queueRefusals()
    this.#worker ??= await this.#task.open(this.parts)
    const effects = new Effects()
    const restMs = await this.#worker.step(effects)
    const progress = await ledger.shardProgress(this.name, 0)
    effects.count('sent', effects.messages.length)
    await this.commit(effects, { ...progress, busy: restMs === 0 }, true)
    const endMs = clock.monotonicMs()
    this.#dueMs = endMs + restMs
    // Whoever waits for idleness looked at the commit, before the task was known to rest.
    this.parts.bell.ring()
    const { kind } = this.#task
    if (kind)
      observe({ name: this.name, kind, received: [], sent: effects.messages, durationMs: endMs - startMs })
    return 0
  }

  protected async wrapUp(): Promise<void> {}

  protected async forget(): Promise<void> {
    this.#worker = undefined
  }

  /** A task's messages are on their way into a stream, so they are queued and replayed as that stream's. */
  async #queueRefusals(): Promise<number> {
    const { ledger, queue } = this.parts
    const effects = new Effects()
    for (const refusal of this.refusals) effects.writes.push(queue.addRefused(refusal))
    await this.commit(effects, await ledger.shardProgress(this.name, 0), false)
    return 0
  }
}
