import { setTimeout as sleep } from 'node:timers/promises'
import { expect, onTestFinished } from 'vitest'
import { Generator } from '../../bench/shop/generator.js'
import { joinCustomers } from '../../bench/shop/oracle.js'
import { Random } from '../../bench/shop/random.js'
import { type Row, type ShopEvent, Tables } from '../../bench/shop/tables.js'
import { systemClock as clock } from '../../src/model/clock.ts'
import type { Message } from '../../src/model/message.ts'
import { isKafkaError } from '../../src/storage/kafka/errors.ts'
import { type KafkaLog, openKafkaLog } from '../../src/storage/kafka/kafka-log.ts'
import type { KafkaSettings } from '../../src/storage/kafka/settings.ts'
import { START } from '../../src/storage/log.ts'
import { ROOMY } from '../../src/storage/testing/messages.ts'
import { VIEW } from './crash-site.ts'
import { ShopOutput } from './shop-output.ts'

const BREAK_MS = 100
const CHANGES_PER_BATCH_MAX = 10

/** Writes the shop's changes straight to the topics, each row with a rising `version`, and follows the view's. */
export class ShopTraffic {
  readonly output = new ShopOutput()
  /** The messages that the broker has acknowledged. */
  sent = 0
  readonly #log: KafkaLog
  readonly #shop: Generator
  /** The shop's rows with their versions. */
  readonly #tables = new Tables()
  /** A record's newest change alone, so that a batch which is sent twice takes no record back. */
  readonly #unsent = new Map<string, Message>()
  #version = 0
  #position = START
  #flowing: Promise<void> | undefined
  #stopped = false

  private constructor(log: KafkaLog, seed: number) {
    this.#log = log
    this.#shop = new Generator(new Tables(), new Random(seed))
  }

  static async open(settings: KafkaSettings, seed: number): Promise<ShopTraffic> {
    const log = await openKafkaLog(settings, {
      clock,
      retentionOf: () => undefined,
      messageBytesMax: 2 ** 20,
    })
    const traffic = new ShopTraffic(log, seed)
    onTestFinished(async () => {
      traffic.#stopped = true
      await log.close()
    })
    return traffic
  }

  /** What the view must hold once it has handled all that was made. */
  get expected(): Row[] {
    return joinCustomers(this.#tables)
  }

  /** Sends a snapshot, and then changes until `stop`. */
  start(scale: number): void {
    this.#queue(this.#shop.snapshot(scale))
    this.#flowing = this.#flow()
  }

  async stop(): Promise<void> {
    this.#stopped = true
    await this.#flowing
  }

  /** Changes these customers, or some of all, and waits until the output topic shows that. */
  async touch(ids = [...this.#tables.rows.customers.keys()].slice(-24)): Promise<void> {
    const version = this.#version
    for (const id of ids) {
      const before = this.#shop.tables.rows.customers.get(id)
      if (!before) continue
      const payload = { op: 'u', before, after: before, ts_ms: this.#shop.tables.timeMs }
      this.#queue([{ stream: 'customers', message: { key: { id }, payload } }])
    }
    // A customer that is deleted meanwhile may never be emitted at all.
    const absent = (id: number): number =>
      this.#tables.rows.customers.has(id) ? 0 : Number.POSITIVE_INFINITY
    const behind = async (): Promise<number[]> => {
      await this.read()
      return ids.filter((id) => (this.output.versionOf(id) ?? absent(id)) <= version)
    }
    await expect.poll(behind, { interval: 200, message: 'customers whose change is not out' }).toEqual([])
  }

  /** Adds the view's new messages to `output`. */
  async read(): Promise<void> {
    for (;;) {
      const batch = await this.#log.log.read([VIEW], this.#position, ROOMY)
      if (!batch) return
      for (const message of batch.messages) this.output.add(message)
      this.#position = batch.positionAfter(batch.messages.length)
      if (batch.backlog === 0) return
    }
  }

  #queue(events: Iterable<ShopEvent>): void {
    for (const { stream, message } of events) {
      const { after } = message.payload
      const payload = { ...message.payload, after: after && { ...after, version: ++this.#version } }
      this.#tables.apply({ stream, message: { ...message, payload } })
      const key = JSON.stringify(message.key)
      this.#unsent.set(stream + key, { stream, key, payload: JSON.stringify(payload) })
    }
  }

  async #flow(): Promise<void> {
    while (!this.#stopped) {
      this.#queue(this.#shop.changes(this.#shop.random.between(1, CHANGES_PER_BATCH_MAX)))
      const batch = [...this.#unsent.values()]
      this.#unsent.clear()
      while (!(await this.#append(batch))) await sleep(BREAK_MS)
      await sleep(BREAK_MS)
    }
  }

  /** False if the broker is away. */
  async #append(batch: readonly Message[]): Promise<boolean> {
    try {
      expect(await this.#log.append(batch)).toEqual([])
      this.sent += batch.length
      return true
    } catch (error) {
      if (isKafkaError(error, 'CLOSED') && this.#stopped) return true
      if (isKafkaError(error) && error.retriable) return false
      throw error
    }
  }
}
