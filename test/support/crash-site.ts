import { readFileSync } from 'node:fs'
import { setImmediate, setTimeout as sleep } from 'node:timers/promises'
import { expect } from 'vitest'
import { Generator } from '../../bench/shop/generator.js'
import { joinCustomers } from '../../bench/shop/oracle.js'
import { Random } from '../../bench/shop/random.js'
import { STREAMS, Tables } from '../../bench/shop/tables.js'
import type { Millrace } from '../../src/index.ts'
import { gather, openIn } from './library.ts'
import { documentsAfter, type Message } from './view-history.ts'
import { ndjson, parseLines, type Running, Workspace } from './workspace.ts'

export const VIEW = 'customer360'

export interface ShopEvent {
  readonly stream: string
  readonly message: Message
}

const SETTINGS = readFileSync(new URL('../../bench/shop/millrace.yaml', import.meta.url), 'utf8')

/** The benchmark's shop, as a project whose processes get killed. */
export class CrashSite {
  readonly workspace: Workspace
  readonly shop: Generator
  /** Chooses the moments of the kills. What a process has done by then is up to the scheduler. */
  readonly fate: Random
  /** The messages that Millrace has said it accepted. */
  readonly acknowledged: ShopEvent[] = []
  /** The view's messages, as a reader was shown them between the kills. */
  readonly shown: Message[] = []
  readonly #mode: string

  constructor(mode: string, seed: number) {
    this.#mode = mode
    this.workspace = new Workspace({ 'millrace.yaml': SETTINGS.replace('read-delete', mode) })
    this.shop = new Generator(new Tables(), new Random(seed))
    this.fate = new Random(~seed)
  }

  /** Opens the data in this process, beside the others. It is closed with the test at the latest. */
  open(): Promise<Millrace> {
    return openIn(this.workspace)
  }

  async send(project: Millrace, events: readonly ShopEvent[]): Promise<void> {
    for (const stream of STREAMS) {
      const records = messagesOf(events, stream)
      expect(await project.send({ stream, records })).toEqual({ accepted: records.length, rejected: [] })
    }
    for (const event of events) this.acknowledged.push(event)
  }

  /** Follows the view until the project closes. Begun on an empty project, it does none of the view's work. */
  async follow(project: Millrace): Promise<void> {
    for await (const message of project.read({ stream: VIEW, follow: true })) this.shown.push(message)
  }

  async killWithin(ms: number, running: Running): Promise<NodeJS.Signals | null> {
    await sleep(this.fate.between(0, ms))
    return (await running.stop('SIGKILL')).signal
  }

  /** Lets the view finish, and checks all that must hold after any number of kills. */
  async expectIntact(): Promise<void> {
    expect(await this.workspace.run('run --until-idle')).toMatchObject({ status: 0, stderr: '' })
    const project = await this.open()
    expect(await gather(project.errors())).toEqual([])

    const tables = new Tables()
    for (const stream of STREAMS) {
      const logged = await gather<Message>(project.read({ stream }))
      expectHeldInOrder(logged, messagesOf(this.acknowledged, stream))
      for (const message of logged) tables.apply({ stream, message })
    }
    const joined = joinCustomers(tables)
    expect(await this.#output(`dump ${VIEW}`)).toEqual(joined)

    const emitted = await this.#output(`read ${VIEW}`)
    expect(documentsAfter(emitted, this.#mode)).toEqual(joined)
    expect(this.shown.length).toBeGreaterThan(0)
    expect(emitted.slice(0, this.shown.length)).toEqual(this.shown)
  }

  async #output(command: string): Promise<Message[]> {
    const { status, stdout, stderr } = await this.workspace.run(command)
    expect(status, stderr).toBe(0)
    return parseLines<Message>(stdout)
  }
}

export function messagesOf(events: readonly ShopEvent[], stream: string): Message[] {
  return events.filter((event) => event.stream === stream).map(({ message }) => message)
}

/** Live changes to one stream as NDJSON, without end. It lets timers run, however fast it is read. */
export async function* endlessChanges(shop: Generator, stream: string): AsyncIterable<string> {
  for (;;) yield await setImmediate(ndjson(messagesOf([...shop.changes(200)], stream)))
}

/** Each change has a time of its own and is sent once, so the log's times rise unless it repeats or reorders. */
function expectHeldInOrder(logged: readonly Message[], acknowledged: readonly Message[]): void {
  const timeOf = (message?: Message): number => message?.payload?.ts_ms ?? 0
  expect(logged.filter((message, index) => timeOf(message) <= timeOf(logged[index - 1]))).toEqual([])
  const byTime = new Map(logged.map((message) => [timeOf(message), message]))
  const held = acknowledged.map((message) => byTime.get(timeOf(message)))
  expect(held).toMatchObject(acknowledged)
}
