import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import { type Json, type JsonObject, stringifyJson } from '../../../model/json.ts'
import type { Problem } from '../../../model/problem.ts'
import { libraryOf, type Millrace } from '../../../project/library.ts'
import { inspected, loadFile } from '../../../project/load.ts'
import { Project } from '../../../project/project.ts'
import type { QueueEntry } from '../../../runtime/replay-queue.ts'
import type { Stage } from '../../../runtime/stage.ts'
import type { StageStatus } from '../../../runtime/status.ts'
import { recordsIn } from '../../testing/rig.ts'

/** A project folder. Each opening of it stands for a process. */
export class Site {
  readonly folder = mkdtempSync(join(tmpdir(), 'millrace-'))
  readonly #open: Opening[] = []

  constructor(settings: object) {
    this.configure(settings)
    onTestFinished(async () => {
      for (const opening of this.#open) await opening.close()
      rmSync(this.folder, { recursive: true, force: true })
    })
  }

  configure(settings: object): void {
    writeFileSync(join(this.folder, 'millrace.yaml'), stringifyJson(settings))
  }

  /** What `millrace check` refuses. */
  async problems(): Promise<readonly Problem[]> {
    return loadFile(this.folder)
      .then((loaded) => inspected(loaded, 'fail'))
      .then(
        () => [],
        (error) => error.problems ?? Promise.reject(error),
      )
  }

  /** As a command. `tamper` may change the publishers' stages first. */
  async open(tamper?: (stage: Stage) => void): Promise<Opening> {
    const { blueprint, dataFolder } = await loadFile(this.folder)
    for (const stage of blueprint.plans.get('mqtt')?.stages ?? []) tamper?.(stage)
    const opening = new Opening(
      await Project.open(blueprint, dataFolder, { info() {}, warn() {}, error() {} }),
    )
    this.#open.push(opening)
    return opening
  }

  /** As `millrace run`, or without `serves` as `run --until-idle`. */
  async run({
    serves = true,
    tamper,
  }: {
    serves?: boolean
    tamper?: (stage: Stage) => void
  } = {}): Promise<Opening> {
    const opening = await this.open(tamper)
    await opening.project.start(() => {}, { serves })
    return opening
  }
}

export class Opening {
  readonly project: Project
  readonly millrace: Millrace
  #closing: Promise<void> | undefined

  constructor(project: Project) {
    this.project = project
    this.millrace = libraryOf(project, { catchesUp: true, warn: () => {} })
  }

  get urls(): string[] {
    return this.project.context.runtime.urls
  }

  /** Sends, and waits until no stage has work. */
  async send(stream: string, records: readonly unknown[]): Promise<void> {
    const { rejected } = await this.millrace.send({ stream, records: records as Json[] })
    if (rejected.length > 0) throw new Error(JSON.stringify(rejected))
    await this.project.context.runtime.idle()
  }

  async records(table: string): Promise<JsonObject[]> {
    return recordsIn(await this.project.context.tables.engine(), table)
  }

  async status(name: string): Promise<StageStatus | undefined> {
    return (await this.project.context.runtime.status()).stages.find((stage) => stage.name === name)
  }

  async queued(): Promise<QueueEntry[]> {
    return (await all(this.project.context.runtime.queue.pages())).flat()
  }

  close(): Promise<void> {
    this.#closing ??= this.project.close()
    return this.#closing
  }
}

export async function all<Item>(items: AsyncIterable<Item>): Promise<Item[]> {
  const list: Item[] = []
  for await (const item of items) list.push(item)
  return list
}
