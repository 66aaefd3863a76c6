import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import type { Clock } from '../../model/clock.ts'
import { parseJson } from '../../model/json.ts'
import { silentLogger } from '../../model/logger.ts'
import { ManualClock } from '../../model/testing/manual-clock.ts'
import { duration } from '../../model/units.ts'
import { libraryOf, type Millrace } from '../../project/library.ts'
import { inspected, type Loaded, loadFile, loadSettings } from '../../project/load.ts'
import { Project } from '../../project/project.ts'
import type { ProjectSettings } from '../../project/settings.ts'
import { entriesOf } from '../../runtime/testing/rig.ts'
import type { Storage } from '../../storage/storage.ts'
import { readAll } from '../../storage/testing/messages.ts'

export interface RigOptions {
  readonly clock?: ManualClock
  readonly storageClock?: Clock
  /** With these, the settings are read as a project file. A change holds from the next start. */
  readonly variables?: Readonly<Record<string, string>>
  /** Is given the storage of each run before that starts, to make it fail. `idle` then waits out failures. */
  readonly sabotage?: (storage: Storage) => void
}

/** A whole project in this process, on a clock that moves only when the test says so. */
export class JourneyRig {
  /** A change holds from the next start. */
  settings: ProjectSettings
  readonly clock: ManualClock
  readonly #options: RigOptions
  readonly folder = mkdtempSync(join(tmpdir(), 'millrace-'))
  #running: Project | undefined

  constructor(settings: object, options: RigOptions = {}) {
    this.settings = settings
    this.clock = options.clock ?? new ManualClock()
    this.#options = options
    onTestFinished(async () => {
      await this.stop()
      rmSync(this.folder, { recursive: true, force: true })
    })
  }

  static async start(settings: object): Promise<JourneyRig> {
    const rig = new JourneyRig(settings)
    await rig.start()
    return rig
  }

  /** As `millrace run`, anew if it runs already. */
  async start(): Promise<void> {
    await this.stop()
    const { blueprint } = await inspected(await this.#load(), 'warn')
    this.#running = await Project.open(
      blueprint,
      this.folder,
      silentLogger,
      this.clock,
      this.#options.storageClock,
    )
    this.#options.sabotage?.(this.#running.context.runtime.storage)
    await this.#running.start(() => {})
    await this.idle()
  }

  async stop(): Promise<void> {
    const running = this.#running
    this.#running = undefined
    await running?.close()
  }

  /** Waits until only time could bring more. Throws if a stage fails meanwhile, as its retry would wait for ever. */
  async idle(): Promise<void> {
    const runtime = this.#running?.context.runtime
    if (!runtime) return
    if (this.#options.sabotage) return runtime.idle(undefined, { waitsOutRates: false })
    const failed = new AbortController()
    const watch = setInterval(async () => {
      const failure = (await runtime.status().catch(() => undefined))?.stages.find((stage) => stage.failure)
      if (failure) failed.abort(new Error(`${failure.name}: ${failure.failure}`))
    }, 250)
    await runtime.idle(failed.signal, { waitsOutRates: false }).finally(() => clearInterval(watch))
    failed.signal.throwIfAborted()
  }

  /** Lets this much time pass in one jump. */
  async advance(time: string | number): Promise<void> {
    this.clock.advance(typeof time === 'number' ? time : duration.parse(time))
    await this.idle()
  }

  /** Works whether or not it runs, as a command does. */
  async use<Result>(use: (project: Project) => Promise<Result>): Promise<Result> {
    if (this.#running) return use(this.#running)
    const { blueprint } = await this.#load()
    const project = await Project.open(
      blueprint,
      this.folder,
      silentLogger,
      this.clock,
      this.#options.storageClock,
    )
    return use(project).finally(() => project.close())
  }

  /** Calls the library, and waits for what follows. */
  async call<Result>(use: (millrace: Millrace) => Promise<Result>): Promise<Result> {
    const result = await this.use((project) => use(libraryOf(project, { catchesUp: false, warn: () => {} })))
    await this.idle()
    return result
  }

  async send(stream: string, ...records: object[]): Promise<void> {
    const { rejected } = await this.call((millrace) => millrace.send({ stream, records }))
    if (rejected.length > 0) throw new Error(rejected[0]?.reason)
  }

  /** The payloads of a stream. */
  async read(stream: string) {
    const messages = await this.use(({ context }) => readAll(context.runtime.storage.log, [stream]))
    return messages.map(({ payload }) => parseJson(payload ?? 'null') as ReturnType<typeof JSON.parse>)
  }

  /** Every audience of an outgoing topic, each with its touch point. */
  async outgoing(stream = 'OUTGOING_EMAIL') {
    return (await this.read(stream)).flatMap(({ sourceInstanceId, audiences }) =>
      audiences.map((audience: object) => ({ touchPointId: sourceInstanceId, ...audience })),
    )
  }

  queued(stage?: string) {
    return this.use(({ context }) => entriesOf(context.runtime, stage))
  }

  #load(): Promise<Loaded> {
    const { variables } = this.#options
    if (!variables) return loadSettings(this.settings)
    const file = join(this.folder, 'millrace.yaml')
    writeFileSync(file, JSON.stringify(this.settings))
    return loadFile(file, {
      variables: (name) => variables[name],
      rewrite: (written) => written,
      redraft: (_, draft) => draft,
    })
  }
}
