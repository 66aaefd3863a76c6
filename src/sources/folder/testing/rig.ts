import { mkdirSync, utimesSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import { limitsSettings } from '../../../model/limits.ts'
import { silentLogger } from '../../../model/logger.ts'
import type { Message } from '../../../model/message.ts'
import type { Finding } from '../../../model/problem.ts'
import type { Givens } from '../../../runtime/feature.ts'
import type { Rejection } from '../../../runtime/replay-queue.ts'
import { Effects, type TaskWorker } from '../../../runtime/stage.ts'
import { openSqliteStorage } from '../../../storage/sqlite/sqlite-storage.ts'
import type { Storage } from '../../../storage/storage.ts'
import { readAll } from '../../../storage/testing/messages.ts'
import { newSite } from '../../../storage/testing/site.ts'
import { Catalog } from '../../../streams/catalog.ts'
import { streamsSettings } from '../../../streams/settings.ts'
import { Requests } from '../../requests.ts'
import { folderSourceSettings } from '../settings.ts'
import { folderSource } from '../source.ts'

/** The source `drop` on a manual clock. The test makes each step, and so can do anything between two. */
export class FolderRig {
  readonly site = newSite(openSqliteStorage)
  readonly clock = this.site.clock
  readonly folder = join(this.site.folder, 'drop')
  readonly rejections: Rejection[] = []
  readonly logged: string[] = []
  readonly findings: Finding[] = []
  storage!: Storage
  /** Stands for a broker that refuses some messages. */
  keeps = (_: Message): boolean => true
  #worker: TaskWorker | undefined
  #seconds = 1e9
  readonly #stream: object
  readonly #settings: object

  private constructor(stream: object, settings: object) {
    this.#stream = stream
    this.#settings = settings
    mkdirSync(this.folder)
    onTestFinished(() => this.restart())
  }

  static async open(stream: object, settings: object = {}): Promise<FolderRig> {
    const rig = new FolderRig(stream, settings)
    rig.storage = await rig.site.open()
    return rig
  }

  get source() {
    const catalog = new Catalog(streamsSettings.parse({ drop: this.#stream }), [], [])
    const givens = {
      stream: (name: string) => catalog.get(name),
      limits: limitsSettings.parse({}),
      folder: this.site.folder,
    }
    const settings = folderSourceSettings.parse({ type: 'folder', path: 'drop', ...this.#settings })
    return folderSource('drop', settings, givens as Givens, (finding) => this.findings.push(finding))
  }

  path(name: string): string {
    return join(this.folder, name)
  }

  /** Each file is newer than the last, though all are dated long ago. */
  write(name: string, content: string | Uint8Array, flag = 'w'): void {
    writeFileSync(this.path(name), content, { flag })
    this.touch(name)
  }

  touch(name: string, seconds = ++this.#seconds): void {
    utimesSync(this.path(name), seconds, seconds)
  }

  async restart(): Promise<void> {
    await this.#worker?.close?.()
    this.#worker = undefined
  }

  /** Gives the effects, and lets the time pass for which the worker rests. A crash comes before the commit. */
  async step(crashes = false): Promise<Effects & { isIdle: boolean }> {
    const { storage, clock } = this
    this.#worker ??= await this.source.open({
      store: storage.store,
      log: storage.log,
      clock,
      logger: { ...silentLogger, warn: (_, text) => void this.logged.push(text) },
      secure: (writes = []) => storage.commit({ writes, messages: [] }),
      stopping: new AbortController().signal,
      wake() {},
      async prepare() {},
    })
    const effects = new Effects()
    const restMs = await this.#worker.step(effects)
    const isIdle = restMs > 0 && !this.#worker.isBusy?.() && !crashes
    if (crashes) await this.restart()
    else if (!effects.isEmpty) {
      await storage.commit({ writes: effects.writes, messages: effects.messages.filter(this.keeps) })
      this.rejections.push(...effects.turnedAway.map(({ rejection }) => rejection))
    }
    clock.advance(restMs)
    return Object.assign(effects, { isIdle })
  }

  /** Has the worker look at the folder, and do all that follows. */
  async idle(crashes = (): boolean => false): Promise<void> {
    this.clock.advance(1000)
    while (!(await this.step(crashes())).isIdle);
  }

  async snapshot(): Promise<Requests> {
    const requests = await Requests.open(this.storage.store, 'drop')
    await this.storage.commit({ writes: [requests.add([])], messages: [] })
    await this.idle()
    return requests
  }

  async untilMessages(): Promise<void> {
    this.clock.advance(1000)
    while ((await this.step()).messages.length === 0);
  }

  /** Each as its place and its code. */
  warnings(): string[] {
    return (this.#worker?.warnings?.() ?? []).map(({ place, code }) => `${place} ${code}`)
  }

  messages(): Promise<Message[]> {
    return readAll(this.storage.log, ['drop'])
  }

  /** The `id` of each message's record, negative in a delete. */
  async ids(): Promise<number[]> {
    const changes = (await this.messages()).map(({ payload }) => JSON.parse(payload as string))
    return changes.map(({ op, before, after }) => (op === 'd' ? -before.id : after.id))
  }

  async remembered(): Promise<string[]> {
    const table = await this.storage.store.table({ name: 'folder-files' })
    return (await table.scan({ rowsMax: 100 })).map(({ value }) => JSON.parse(value).name)
  }
}

export function csv(...ids: number[]): string {
  return `id,name\n${rows(...ids)}`
}

export function rows(...ids: number[]): string {
  return ids.map((id) => `${id},n${id}\n`).join('')
}

export function range(first: number, last: number): number[] {
  return Array.from({ length: last - first + 1 }, (_, index) => first + index)
}
