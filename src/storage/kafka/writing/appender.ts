import { initProducerIdV4 } from '@platformatic/kafka'
import type { Clock } from '../../../model/clock.ts'
import { groupBy } from '../../../model/group-by.ts'
import type { Message } from '../../../model/message.ts'
import type { Refusal } from '../../storage.ts'
import type { KafkaClient, Topic } from '../client.ts'
import { retrying } from '../retry.ts'
import type { Topics } from '../topics.ts'
import { produce } from '../wire/produce.ts'
import { allEnded, DELIVERY_MS, deliver } from './deliver.ts'
import { queuesOf, refusalsAmong, streamsOf } from './partition-queue.ts'
import { Sequences } from './sequences.ts'

interface Call {
  readonly messages: readonly Message[]
  readonly resolve: (refusals: Refusal[]) => void
  readonly reject: (error: unknown) => void
}

/** Writes outside transactions. The calls that arrive while one write is under way travel together in the next. */
export class Appender {
  readonly #topics: Topics
  readonly #clock: Clock
  readonly #producers = new Map<KafkaClient, Sequences>()
  readonly #waiting: Call[] = []
  #last: Promise<void> = Promise.resolve()

  constructor(topics: Topics, clock: Clock) {
    this.#topics = topics
    this.#clock = clock
  }

  append(messages: readonly Message[]): Promise<Refusal[]> {
    return new Promise((resolve, reject) => {
      if (this.#waiting.push({ messages, resolve, reject }) > 1) return
      this.#last = this.#last.then(() => this.#serve(this.#waiting.splice(0)))
    })
  }

  /** Resolves once the calls made so far have ended. */
  idle(): Promise<void> {
    return this.#last
  }

  async #serve(calls: readonly Call[]): Promise<void> {
    const located = new Map<string, Topic>()
    const failed = new Set<Call>()
    // A call whose topic is missing fails alone.
    for (const alike of groupBy(calls, ({ messages }) => streamsOf(messages).join()).values()) {
      try {
        for (const entry of await this.#topics.recent(streamsOf(alike[0].messages))) located.set(...entry)
      } catch (error) {
        for (const call of alike) {
          failed.add(call)
          call.reject(error)
        }
      }
    }
    const ready = calls.filter((call) => !failed.has(call))
    try {
      const all = ready.flatMap(({ messages }) => messages)
      const byClient = groupBy(all, ({ stream }) => this.#topics.routes.of(stream).client)
      const refusals = await allEnded([...byClient].map((entry) => this.#write(...entry, located)))
      for (const { messages, resolve } of ready) resolve(refusalsAmong(messages, refusals.flat()))
    } catch (error) {
      for (const { reject } of ready) reject(error)
    }
  }

  async #write(
    client: KafkaClient,
    messages: readonly Message[],
    located: ReadonlyMap<string, Topic>,
  ): Promise<Refusal[]> {
    const topics = this.#topics
    const sequences = await this.#producerFor(client)
    const queues = queuesOf(messages, topics.routes, located)
    try {
      const timeMs = this.#clock.nowMs()
      return await deliver(queues, {
        client,
        topics,
        located,
        sequences,
        api: produce,
        transactionalId: null,
        timeMs,
      })
    } catch (error) {
      // Nobody knows whether their last batches arrived.
      for (const { isDone, place } of queues) if (!isDone) sequences.restart(place)
      throw error
    }
  }

  async #producerFor(client: KafkaClient): Promise<Sequences> {
    const known = this.#producers.get(client)
    if (known && !known.isSpent) return known
    const { producerId, producerEpoch } = await retrying(DELIVERY_MS, () =>
      client.sendToAny(initProducerIdV4.api, null, 0, -1n, -1),
    )
    const sequences = new Sequences(producerId, producerEpoch, false)
    this.#producers.set(client, sequences)
    return sequences
  }
}
