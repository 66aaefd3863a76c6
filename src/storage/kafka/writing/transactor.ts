import { setTimeout as sleep } from 'node:timers/promises'
import { addPartitionsToTxnV3, describeTransactionsV0, initProducerIdV4 } from '@platformatic/kafka'
import { groupBy } from '../../../model/group-by.ts'
import type { Message } from '../../../model/message.ts'
import type { Problem } from '../../../model/problem.ts'
import type { Refusal } from '../../storage.ts'
import { type Broker, despiteErrors, type KafkaClient, type Topic } from '../client.ts'
import { errorId, isKafkaError, KafkaError, refused } from '../errors.ts'
import { PATIENCE_MS, retrying } from '../retry.ts'
import type { Topics } from '../topics.ts'
import { endTransaction, endTransactionAndEpoch } from '../wire/end-transaction.ts'
import { produce, produceAndEnlist } from '../wire/produce.ts'
import { DELIVERY_MS, deliver } from './deliver.ts'
import { type PartitionQueue, queuesOf } from './partition-queue.ts'
import { Sequences } from './sequences.ts'

/** How long the open transaction of a dead worker holds up readers, unless a successor ends it sooner. */
const TRANSACTION_TIMEOUT_MS = 30_000
/** How long a broker, by default, holds back a write that finds the last transaction still ending. */
const BROKER_BACK_OFF_MS = 20

/** Runs the transactions of one transactional id on one cluster. It takes the id once, and never again. */
export class Transactor {
  readonly #client: KafkaClient
  readonly #topics: Topics
  readonly #id: string
  #coordinator: Broker | undefined
  #sequences!: Sequences
  /** With `transaction.version` 2, a write enlists its partitions itself, and each transaction has its own epoch. */
  #isVersion2 = false
  #state: 'idle' | 'open' | 'written' = 'idle'
  #endedMs = -Infinity

  private constructor(client: KafkaClient, topics: Topics, id: string) {
    this.#client = client
    this.#topics = topics
    this.#id = id
  }

  /** Fences the id's earlier holders, and waits until their transaction is decided. */
  static async open(client: KafkaClient, topics: Topics, id: string): Promise<Transactor> {
    const transactor = new Transactor(client, topics, id)
    const { features, versions } = await retrying(PATIENCE_MS, () => client.abilities())
    transactor.#isVersion2 =
      (features.get('transaction.version') ?? 0) >= 2 &&
      [produceAndEnlist, endTransactionAndEpoch].every(
        ({ key, version }) => (versions.get(key) ?? 0) >= version,
      )
    const { producerId, producerEpoch } = await transactor.#atCoordinator(async (broker) => {
      const answer = await despiteErrors(
        client.send(broker, initProducerIdV4.api, id, TRANSACTION_TIMEOUT_MS, -1n, -1),
      )
      if (answer.errorCode !== 0) throw refused(answer.errorCode, `hand over the transactional id "${id}"`)
      return answer
    })
    transactor.#sequences = new Sequences(producerId, producerEpoch, true)
    return transactor
  }

  /** Begins a transaction with these messages. `located` is by stream. */
  async write(
    messages: readonly Message[],
    located: ReadonlyMap<string, Topic>,
    timeMs: number,
  ): Promise<Refusal[]> {
    const queues = queuesOf(messages, this.#topics.routes, located)
    this.#state = 'open'
    await (this.#isVersion2 ? this.#awaitLastEnd() : this.#enlist(queues))
    const refusals = await deliver(queues, {
      client: this.#client,
      topics: this.#topics,
      located,
      sequences: this.#sequences,
      api: this.#isVersion2 ? produceAndEnlist : produce,
      transactionalId: this.#id,
      timeMs,
    })
    if (refusals.length < messages.length) this.#state = 'written'
    return refusals
  }

  /** One that wrote nothing is always aborted, since the coordinator may not have heard of it. */
  async end(keeps: boolean): Promise<void> {
    const commit = keeps && this.#state === 'written'
    this.#state = 'idle'
    await this.#atCoordinator((broker) => this.#end(broker, commit))
    this.#endedMs = performance.now()
  }

  /** Tries once, to spare readers the wait. Otherwise the successor or the timeout does it. */
  async abandon(): Promise<void> {
    if (this.#state === 'idle' || !this.#coordinator) return
    this.#state = 'idle'
    await this.#end(this.#coordinator, false).catch(() => {})
  }

  async #end(coordinator: Broker, commit: boolean): Promise<void> {
    const api = this.#isVersion2 ? endTransactionAndEpoch : endTransaction
    const { producerId, epoch } = this.#sequences
    const { errorCode, next } = await this.#client.send(coordinator, api, this.#id, producerId, epoch, commit)
    if (errorCode !== 0) {
      const error = refused(errorCode, `end the transaction of "${this.#id}"`)
      // Kafka 4 answers so in the moment in which a successor is fencing this id. Asked again, it says that.
      const isUnclear = error.id === 'UNKNOWN_SERVER_ERROR'
      throw isUnclear ? new KafkaError(error.id, true, error.problems[0] as Problem) : error
    }
    if (next && next.producerId >= 0n)
      this.#sequences = new Sequences(next.producerId, next.producerEpoch, true)
  }

  /** A transaction takes a few milliseconds to end after its commit. Asking is quicker than the broker's back-off. */
  async #awaitLastEnd(): Promise<void> {
    while (this.#coordinator && performance.now() - this.#endedMs < BROKER_BACK_OFF_MS) {
      // A failure here only loses the short cut: the write will meet it again.
      const answer = await this.#client
        .send(this.#coordinator, describeTransactionsV0.api, [this.#id])
        .catch(() => undefined)
      if (!answer?.transactionStates[0]?.transactionState.startsWith('Prepare')) return
      await sleep(1)
    }
  }

  #enlist(queues: readonly PartitionQueue[]): Promise<void> {
    const topics = [...groupBy(queues, ({ route }) => route.topic)].map(([name, ofTopic]) => ({
      name,
      partitions: ofTopic.map(({ partition }) => partition),
    }))
    const { producerId, epoch: producerEpoch } = this.#sequences
    const request = { transactionalId: this.#id, producerId, producerEpoch, verifyOnly: false, topics }
    return this.#atCoordinator(async (broker) => {
      const answer = await despiteErrors(this.#client.send(broker, addPartitionsToTxnV3.api, [request]))
      for (const { name, resultsByPartition } of answer.resultsByTransaction[0]?.topicResults ?? []) {
        for (const { partitionErrorCode: code } of resultsByPartition) {
          // The partitions that were not to blame are only told that they were not tried.
          if (code === 0 || errorId(code) === 'OPERATION_NOT_ATTEMPTED') continue
          if (errorId(code) === 'UNKNOWN_TOPIC_OR_PARTITION') {
            await this.#topics.ensure(queues.map(({ route }) => route.stream))
          }
          throw refused(code, `add the topic "${name}" to a transaction of "${this.#id}"`)
        }
      }
    })
  }

  #atCoordinator<T>(work: (coordinator: Broker) => Promise<T>): Promise<T> {
    return retrying(DELIVERY_MS, async () => {
      this.#coordinator ??= await this.#client.coordinator('transaction', this.#id)
      try {
        return await work(this.#coordinator)
      } catch (error) {
        if (!isKafkaError(error, 'CONCURRENT_TRANSACTIONS')) this.#coordinator = undefined
        throw error
      }
    })
  }
}
