import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { expect, onTestFinished } from 'vitest'
import { type JsonObject, parseJson } from '../../../model/json.ts'
import { limitsSettings } from '../../../model/limits.ts'
import { defaultStream } from '../../../model/stream.ts'
import type { Call } from '../../../runtime/operation.ts'
import type { QueueEntry } from '../../../runtime/replay-queue.ts'
import type { Runtime } from '../../../runtime/runtime.ts'
import type { Stage } from '../../../runtime/stage.ts'
import { entriesOf, Rig } from '../../../runtime/testing/rig.ts'
import type { Commit, Owner } from '../../../storage/storage.ts'
import { readAll } from '../../../storage/testing/messages.ts'
import { engineSettings } from '../../engine-settings.ts'
import { Journeys } from '../../journeys.ts'
import { Roster } from '../../lifecycle/roster.ts'
import type { Standing } from '../../lifecycle/standing.ts'
import type { JourneySettings } from '../../settings.ts'
import type { Setup } from '../../setup.ts'
import { SERVICES, type Topic, topicMessage } from '../../topics.ts'
import type { Cached } from '../cached.ts'
import { importOperations } from '../operations.ts'
import { importWork } from '../stage.ts'

export const CALL: Call = { catchesUp: false, warn: () => {} }

export const CRM: Partial<JourneySettings> = {
  entry: [{ source: 'crm', map: { email: 'Mail', pin: 'Code' }, where: { points: { $gte: 1000 } } }],
  audience: { fields: { email: 'string', points: 'integer', pin: { type: 'integer', masked: true } } },
}
export const CRM_FILE =
  'Mail,Points,Code\nAda@x.io,1200,4711\nbob@x.io,5,4712\ncy@x.io,2000,47x3\ndi@x.io,1,4714,9\n'

/** Reads JOURNEY_CACHE under the engine's name, so that imports are paced by it. */
const DRAIN: Stage = {
  name: SERVICES.engine,
  kind: 'service',
  reads: ['JOURNEY_CACHE'],
  writes: [],
  fingerprint: 'drain',
  open: async () => ({
    resumes: ['JOURNEY_CACHE'],
    worker: {
      take: async ({ messages }) => messages.length,
      pending: () => undefined,
      step: async () => {},
      replay: async () => {},
      refused: async () => {},
      warnings: () => [],
    },
  }),
}

/** The importer by itself, on real storage. Journeys are written straight into the roster. */
export class ImportRig {
  readonly base = new Rig()
  readonly folder = mkdtempSync(join(tmpdir(), 'millrace-imports-'))
  readonly setup: Setup
  runtime!: Runtime
  journeys!: Journeys

  private constructor(engine: object) {
    onTestFinished(() => rmSync(this.folder, { recursive: true, force: true }))
    this.setup = {
      stream: defaultStream,
      writerOf: () => undefined,
      writtenBy: () => [],
      isHead: () => false,
      topicOf: () => undefined,
      views: new Map(),
      connections: new Map(),
      declared: new Map(),
      secrets: [],
      folder: this.folder,
      limits: limitsSettings.parse({}),
      cacheBytes: 0,
      shared: false,
      engine: engineSettings.parse(engine),
      publicUrl: undefined,
    }
  }

  /** With the journey `welcome` published, and nothing started. */
  static async open(welcome: Partial<JourneySettings> = {}, engine: object = {}): Promise<ImportRig> {
    const rig = new ImportRig(engine)
    await rig.reopen()
    await rig.publish('welcome', welcome)
    return rig
  }

  /** As a new process would. */
  async reopen(): Promise<void> {
    await this.runtime?.close()
    const { stages, tasks } = importWork(this.setup)
    this.runtime = await this.base.open([...stages, DRAIN], { tasks })
    this.journeys = new Journeys(this.setup, this.runtime, [])
  }

  async publish(
    name: string,
    settings: Partial<JourneySettings>,
    state: Partial<Standing> = {},
  ): Promise<void> {
    const roster = await Roster.open(this.runtime.storage.store, this.setup)
    const times = { orderedMs: 0, changedMs: 0, publishedMs: 0 }
    const version = (roster.get(name)?.standing.version ?? 0) + 1
    const standing = {
      name,
      origin: 'file',
      state: 'RUNNING',
      hasRun: true,
      endings: [],
      marks: [],
      firstVersion: 1,
    }
    const definition = {
      steps: { wait: { delay: '1d' } },
      ...settings,
      audience: { id: 'email', ...settings.audience },
    }
    await this.runtime.storage.commit({
      writes: roster.write({ ...standing, ...times, version, ...state } as Standing, {
        definition,
        publishedMs: 0,
      }),
      messages: [topicMessage('JOURNEY_MAP', name, { journeyId: name })],
    })
  }

  /** Stands between the stage and its commits, from its next opening. */
  intercept(commit: (content: Commit, owner: Owner) => ReturnType<Owner['commit']>): void {
    const { storage } = this.runtime
    const claim = storage.claim.bind(storage)
    storage.claim = async (name, shard) => {
      const owner = await claim(name, shard)
      if (name !== SERVICES.imports) return owner
      return {
        atomic: owner.atomic,
        commit: (content) => commit(content, owner),
        recover: () => owner.recover(),
        note: (writes) => owner.note(writes),
        release: () => owner.release(),
      }
    }
  }

  write(name: string, content: string | Buffer): string {
    const path = join(this.folder, name)
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(path, content)
    return path
  }

  import(content: string | Buffer, input: { name?: string; source?: string } = {}, call = CALL) {
    const body = { name: 'people', content: Buffer.from(content) }
    return importOperations.importAudience.run(this, { name: 'welcome', ...input }, { ...call, body })
  }

  /** All pages, of two items each. */
  async list(listing: 'audienceImports' | 'audienceArchive', input: object = {}): Promise<JsonObject[]> {
    const items: string[] = []
    for (let cursor: string | null | undefined; cursor !== null; ) {
      const page = await importOperations[listing].page(this, { name: 'welcome', ...input, cursor }, 2)
      items.push(...page.items)
      cursor = page.cursor
    }
    return items.map((item) => parseJson(item) as JsonObject)
  }

  async send(topic: Topic, ...payloads: object[]): Promise<void> {
    await this.journeys.write(payloads.map((payload) => topicMessage(topic, '', payload)))
    await this.journeys.settle([SERVICES.imports])
  }

  /** Starts the stages, and lets time pass until they are idle. */
  async finish(): Promise<void> {
    if (!this.runtime.isStarted) await this.runtime.start()
    await this.base.whileTimePasses(this.runtime.idle())
  }

  async payloads<Payload = JsonObject>(topic: Topic): Promise<Payload[]> {
    const messages = await readAll(this.runtime.storage.log, [topic])
    return messages.map(({ payload }) => parseJson(payload ?? 'null') as Payload)
  }

  async entrants(journey = 'welcome'): Promise<Cached['data']> {
    return (await this.payloads<Cached>('JOURNEY_CACHE')).flatMap(({ id, data }) =>
      id === journey ? data : [],
    )
  }

  async ids(journey?: string): Promise<string[]> {
    return (await this.entrants(journey)).map(({ audienceId }) => audienceId)
  }

  errors(stage?: string): Promise<QueueEntry[]> {
    return entriesOf(this.runtime, stage)
  }

  replay(): ReturnType<Runtime['replay']> {
    return this.runtime.replay(
      {},
      { retry: () => expect.fail('nothing was rejected on its way into a stream') },
    )
  }
}

/** A table of people whose ids are `p<from>` and on. */
export function people(count: number, from = 0): string {
  return `email,points\n${ids(count, from)
    .map((id) => `${id},1\n`)
    .join('')}`
}

export function ids(count: number, from = 0): string[] {
  return Array.from({ length: count }, (_, index) => `p${from + index}`)
}
