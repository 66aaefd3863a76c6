import { setTimeout } from 'node:timers/promises'
import { onTestFinished } from 'vitest'
import { silentLogger } from '../../model/logger.ts'
import type { ManualClock } from '../../model/testing/manual-clock.ts'
import { openSqliteStorage } from '../../storage/sqlite/sqlite-storage.ts'
import { append, message, readAll } from '../../storage/testing/messages.ts'
import { newSite } from '../../storage/testing/site.ts'
import type { QueueEntry } from '../replay-queue.ts'
import { Runtime, type RuntimeOptions } from '../runtime.ts'
import type { Stage } from '../stage.ts'
import type { StageStatus } from '../status.ts'

/** One folder of data and one clock. Each runtime has a connection of its own, as a process has. */
export class Rig {
  readonly #site = newSite(openSqliteStorage)
  readonly clock: ManualClock = this.#site.clock

  async open(stages: readonly Stage[], options: Partial<RuntimeOptions> = {}): Promise<Runtime> {
    const storage = await this.#site.open()
    const defaults = { storage, clock: this.clock, logger: silentLogger, streams: [] }
    const runtime = await Runtime.open({ ...defaults, stages, ...options })
    onTestFinished(() => runtime.close())
    return runtime
  }

  async start(stages: readonly Stage[], options?: Partial<RuntimeOptions>): Promise<Runtime> {
    const runtime = await this.open(stages, options)
    await runtime.start()
    return runtime
  }

  /** Lets time pass for as long as the promise takes. */
  async whileTimePasses<Result>(promise: Promise<Result>): Promise<Result> {
    const ticking = setInterval(() => this.clock.advance(1000), 1)
    return promise.finally(() => clearInterval(ticking))
  }
}

/** Waits for something that a runtime does in the background. The test's own timeout bounds it. */
export async function until(holds: () => boolean | Promise<boolean>): Promise<void> {
  while (!(await holds())) await setTimeout(1)
}

/** Sends each number under a key of its own. */
export function send({ storage }: Runtime, stream: string, ...numbers: number[]): Promise<void> {
  return append(
    storage,
    numbers.map((number) => message(stream, number)),
  )
}

export async function valuesIn({ storage }: Runtime, ...streams: string[]): Promise<unknown[]> {
  return (await readAll(storage.log, streams)).map(({ payload }) => JSON.parse(payload ?? 'null'))
}

export async function statusOf(runtime: Runtime, name: string): Promise<StageStatus | undefined> {
  return (await runtime.status()).stages.find((stage) => stage.name === name)
}

export async function entriesOf({ queue }: Runtime, stage?: string, afterId?: string): Promise<QueueEntry[]> {
  const entries: QueueEntry[] = []
  for await (const page of queue.pages({ stage }, afterId)) entries.push(...page)
  return entries
}

export function upTo(last: number): number[] {
  return Array.from({ length: last }, (_, index) => index + 1)
}
