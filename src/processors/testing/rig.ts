import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { onTestFinished } from 'vitest'
import { type Json, parseJson, stringifyJson } from '../../model/json.ts'
import type { Headers } from '../../model/message.ts'
import { libraryOf, type Millrace } from '../../project/library.ts'
import { inspected, loadFile } from '../../project/load.ts'
import { Project } from '../../project/project.ts'
import type { QueueEntry } from '../../runtime/replay-queue.ts'
import type { StageStatus } from '../../runtime/status.ts'
import { readAll } from '../../storage/testing/messages.ts'

export interface Seen {
  // biome-ignore lint/suspicious/noExplicitAny: tests reach into what they expect.
  readonly key: any
  // biome-ignore lint/suspicious/noExplicitAny: as above.
  readonly payload: any
  readonly headers?: Headers
}

/** A project folder whose processor `p` reads `in` and writes `out`, run in this process. */
export class ProcessorRig {
  readonly folder = mkdtempSync(join(tmpdir(), 'millrace-'))
  readonly logged: string[] = []
  #running: Project | undefined

  /** @param script The source of p.js, if there is one. */
  constructor(script: string | undefined, processor: object = {}, rest: Record<string, object> = {}) {
    onTestFinished(async () => {
      await this.stop()
      rmSync(this.folder, { recursive: true, force: true })
    })
    if (script !== undefined) this.write('p.js', script)
    this.configure({ ...(script !== undefined && { script: './p.js' }), ...processor }, rest)
  }

  configure(processor: object, { processors, streams, ...rest }: Record<string, object> = {}): void {
    const p = { from: 'in', to: 'out', ...processor }
    const settings = { streams: { in: { key: 'id' }, ...streams }, processors: { p, ...processors }, ...rest }
    this.write('millrace.yaml', stringifyJson(settings))
  }

  write(name: string, text: string): void {
    mkdirSync(dirname(join(this.folder, name)), { recursive: true })
    writeFileSync(join(this.folder, name), text)
  }

  /** As `millrace check`: gives the warnings, or throws the problems. */
  async check() {
    return (await inspected(await loadFile(this.folder), 'fail')).warnings
  }

  /** As `millrace run`. */
  async start(): Promise<void> {
    this.#running = await this.#open(true)
    await this.#running.start(() => {})
  }

  async stop(): Promise<void> {
    const running = this.#running
    this.#running = undefined
    await running?.close()
  }

  /** Waits until no stage has work. It starts them first if need be. */
  async idle(): Promise<void> {
    if (!this.#running) await this.start()
    await this.#running?.context.runtime.idle()
  }

  /** Works whether or not it runs, as a command does. */
  call<Result>(use: (millrace: Millrace) => Promise<Result>): Promise<Result> {
    return this.use((project) => use(libraryOf(project, { catchesUp: true, warn: () => {} })))
  }

  async use<Result>(use: (project: Project) => Promise<Result>): Promise<Result> {
    if (this.#running) return use(this.#running)
    const project = await this.#open(false)
    return use(project).finally(() => project.close())
  }

  /** Rows, change events or messages. */
  async send(records: readonly unknown[], stream = 'in'): Promise<void> {
    const { rejected } = await this.call((millrace) => millrace.send({ stream, records: records as Json[] }))
    if (rejected.length > 0) throw new Error(JSON.stringify(rejected))
  }

  /** What the stream holds now. */
  async read(stream = 'out'): Promise<Seen[]> {
    const messages = await this.use(({ context }) => readAll(context.runtime.storage.log, [stream]))
    return messages.map(({ key, payload, headers }) => ({
      key: parseJson(key),
      payload: parseJson(payload ?? 'null'),
      ...(headers && { headers }),
    }))
  }

  /** Sends, waits, and gives all output so far. */
  async process(records: readonly unknown[]): Promise<Seen[]> {
    await this.send(records)
    await this.idle()
    return this.read()
  }

  queued(): Promise<QueueEntry[]> {
    return this.use(async ({ context }) => {
      const entries: QueueEntry[] = []
      for await (const page of context.runtime.queue.pages()) entries.push(...page)
      return entries
    })
  }

  async status(name = 'p'): Promise<StageStatus> {
    const { stages } = await this.use(({ context }) => context.runtime.status())
    return stages.find((stage) => stage.name === name) as StageStatus
  }

  async #open(inspects: boolean): Promise<Project> {
    const loaded = await loadFile(this.folder)
    const { blueprint } = inspects ? await inspected(loaded, 'warn') : loaded
    const write = (_: object, text: string): void => void this.logged.push(text)
    return Project.open(blueprint, loaded.dataFolder, { info: write, warn: write, error: write })
  }
}
