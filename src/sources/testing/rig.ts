import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import { type JsonObject, parseJson } from '../../model/json.ts'
import { fieldText } from '../../model/json-text.ts'
import { silentLogger } from '../../model/logger.ts'
import type { Headers } from '../../model/message.ts'
import type { Problem } from '../../model/problem.ts'
import { libraryOf, type Millrace } from '../../project/library.ts'
import { inspected, loadSettings } from '../../project/load.ts'
import { Project } from '../../project/project.ts'
import type { ProjectSettings } from '../../project/settings.ts'
import type { StageStatus } from '../../runtime/status.ts'
import { readAll } from '../../storage/testing/messages.ts'

export interface Seen {
  readonly stream: string
  readonly key: JsonObject
  readonly op: string
  readonly before: JsonObject | null
  readonly after: JsonObject | null
  /** `after`, to the character. */
  readonly text: string
  readonly source: JsonObject
  readonly headers: Headers
}

/** A whole project in this process, with the source `shop`. Make it after the site, so that it ends first. */
export class ProjectRig {
  /** A change holds from the next start. */
  settings: ProjectSettings
  /** Those of the stored data, at each start. */
  readonly warnings: Problem[] = []
  readonly #data = mkdtempSync(join(tmpdir(), 'millrace-'))
  #running: Project | undefined

  constructor(settings: ProjectSettings) {
    this.settings = settings
    onTestFinished(async () => {
      await this.stop()
      rmSync(this.#data, { recursive: true, force: true })
    })
  }

  /** Captures from one connection. */
  static on(connection: { type: string }, source: object = {}, rest: ProjectSettings = {}): ProjectRig {
    const shop = { type: connection.type, connection: 'db', ...source }
    return new ProjectRig({ connections: { db: connection }, sources: { shop }, ...rest } as ProjectSettings)
  }

  changeSource(changes: object): void {
    const shop = { ...this.settings.sources?.shop, ...changes }
    this.settings = { ...this.settings, sources: { shop } } as ProjectSettings
  }

  /** As `millrace check`: gives the warnings, or throws the problems. */
  async check(): Promise<readonly Problem[]> {
    return (await inspected(await loadSettings(this.settings), 'fail')).warnings
  }

  /** As `millrace run`. */
  async start(): Promise<void> {
    const { blueprint } = await inspected(await loadSettings(this.settings), 'warn')
    this.#running = await Project.open(blueprint, this.#data, silentLogger)
    await this.#running.start((warning) => this.warnings.push(warning))
  }

  /** After `start`: waits for the snapshots, and for what the log held at the start. Throws what stops the source. */
  async idle(): Promise<void> {
    await this.#running?.context.runtime.idle()
  }

  async stop(): Promise<void> {
    const running = this.#running
    this.#running = undefined
    await running?.close()
  }

  /** As `millrace run --until-idle`. */
  async catchUp(): Promise<void> {
    await this.stop()
    try {
      await this.start()
      await this.idle()
    } finally {
      await this.stop()
    }
  }

  /** Works whether or not it runs, as a command does. */
  call<Result>(use: (millrace: Millrace) => Promise<Result>): Promise<Result> {
    return this.use((project) => use(libraryOf(project, { catchesUp: false, warn: () => {} })))
  }

  async use<Result>(use: (project: Project) => Promise<Result>): Promise<Result> {
    if (this.#running) return use(this.#running)
    const { blueprint } = await loadSettings(this.settings)
    const project = await Project.open(blueprint, this.#data, silentLogger)
    return use(project).finally(() => project.close())
  }

  async status(): Promise<StageStatus> {
    const { stages } = await this.use(({ context }) => context.runtime.status())
    return stages.find(({ name }) => name === 'shop') as StageStatus
  }

  /** In the order of the log. */
  async messages(...streams: string[]): Promise<Seen[]> {
    const messages = await this.use(({ context }) => readAll(context.runtime.storage.log, streams))
    return messages.map(({ stream, key, payload, headers = {} }) => {
      const text = fieldText(payload ?? '', 'after')
      return { stream, key: parseJson(key), ...(parseJson(payload ?? '{}') as object), text, headers } as Seen
    })
  }

  /** The newest message of each key that is not deleted, in the order of the keys' first appearance. */
  async current(stream: string): Promise<Seen[]> {
    const newest = new Map<string, Seen>()
    for (const message of await this.messages(stream)) newest.set(JSON.stringify(message.key), message)
    return [...newest.values()].filter(({ op }) => op !== 'd')
  }
}
