import { Producer, stringSerializers } from '@platformatic/kafka'
import { expect, onTestFailed, onTestFinished } from 'vitest'
import { type Millrace, open } from '../../../src/index.ts'
import type { StageStatus } from '../../../src/runtime/status.ts'
import { get } from '../http.ts'
import { ServerProject } from '../server-project.ts'
import type { Message } from '../view-history.ts'
import type { Worker } from '../workers.ts'
import { parseLines, Workspace } from '../workspace.ts'

export const PARTITIONS = 4

const FUSE = new URL('cluster-fuse.js', import.meta.url)

export type Moment = 'before-commit' | 'before-publish' | 'after-publish'

/** Processors that read the topic `in`, on Kafka and MongoDB, and the workers that run them. */
export class Plant {
  readonly servers = new ServerProject()
  readonly space: Workspace
  readonly workers: Worker[] = []
  #library: Promise<Millrace> | undefined

  constructor(processors: object, files: Record<string, string>) {
    this.space = new Workspace(files)
    this.configure(processors)
    onTestFinished(async () => {
      await Promise.all([...this.workers.map(({ server }) => server.stop()), (await this.#library)?.close()])
    })
  }

  /** Of a worker that runs. */
  get url(): string {
    return this.workers[0].url
  }

  configure(processors: object): void {
    const storage = this.servers.yaml({ partitions: PARTITIONS, sessionTimeout: '2s' })
    const settings = `streams: { in: { key: id } }\nprocessors: ${JSON.stringify(processors)}`
    this.space.write('millrace.yaml', settings + storage)
  }

  async addWorker(): Promise<void> {
    const worker = await this.space.serve({ env: { NODE_OPTIONS: `--import ${FUSE}` } })
    const { server } = worker
    onTestFailed(() => console.error(`Worker ${server.child.pid} ended with:\n${server.stderr.slice(-3000)}`))
    this.workers.push(worker)
  }

  async stopWorker(worker: Worker): Promise<void> {
    this.workers.splice(this.workers.indexOf(worker), 1)
    expect((await worker.server.stop()).status).toBe(0)
  }

  /** Sends the rows, and has the worker that counts them killed at that moment of its turn. */
  async killOwner(moment: Moment, rows: readonly object[]): Promise<void> {
    this.space.write(moment, '')
    await this.send(rows)
    const killed = (): number => this.workers.findIndex(({ server }) => server.child.signalCode === 'SIGKILL')
    await expect.poll(killed, { message: `a kill at ${moment}` }).not.toBe(-1)
    this.workers.splice(killed(), 1)
  }

  /** As its log last said. */
  #shardsOf({ server }: Worker, name: string): number[] | undefined {
    const lines = parseLines<{ stage?: string; shards?: number[] }>(server.stderr.replace(/[^\n]*$/, ''))
    return lines.findLast(({ stage, shards }) => stage === name && shards)?.shards
  }

  /** Waits until the workers have so many shards of the stage, the fewest first. */
  async expectShares(name: string, shares: number[]): Promise<void> {
    const now = () => this.workers.map((worker) => this.#shardsOf(worker, name)?.length).sort()
    await expect.poll(now, { message: `the shards of ${name}` }).toEqual(shares)
  }

  /** Not through a worker, which might die before it answers. */
  async send(records: readonly object[]): Promise<void> {
    this.#library ??= open(this.space.folder)
    const sent = await (await this.#library).send({ stream: 'in', records })
    expect(sent).toEqual({ accepted: records.length, rejected: [] })
  }

  async stage(name: string): Promise<StageStatus> {
    const { stages = [] } = (await get(`${this.url}/v1/status`)).json
    return stages.find((stage: StageStatus) => stage.name === name)
  }

  async queued(name: string) {
    return (await get(`${this.url}/v1/errors?stage=${name}`)).json.errors
  }

  async read(stream: string, from?: string): Promise<{ messages: Message[]; cursor: string }> {
    const query = from === undefined ? '' : `?cursor=${encodeURIComponent(from)}`
    const { messages, cursor, more } = (await get(`${this.url}/v1/streams/${stream}${query}`)).json
    const rest = more ? await this.read(stream, cursor) : { messages: [], cursor }
    return { messages: [...messages, ...rest.messages], cursor: rest.cursor }
  }

  /** Writes to the first partition of `in`, as another program would. */
  async produce(records: readonly { key?: string; value: string }[]): Promise<void> {
    const bootstrapBrokers = [...this.servers.kafka.brokers]
    const producer = new Producer({ clientId: 'test', bootstrapBrokers, serializers: stringSerializers })
    const messages = records.map((record) => ({ ...record, topic: this.servers.topicOf('in'), partition: 0 }))
    await producer.send({ messages }).finally(() => producer.close())
  }
}

/** Forgets all order but that within each key. */
export function inKeyOrder<Item extends { id: number }>(items: readonly Item[]): Item[] {
  return items.toSorted((a, b) => a.id - b.id)
}

/** A topic may repeat messages. One that differs in anything is no repeat. */
export function withoutRepeats<Item>(items: readonly Item[]): Item[] {
  return [...new Map(items.map((item) => [JSON.stringify(item), item])).values()]
}
