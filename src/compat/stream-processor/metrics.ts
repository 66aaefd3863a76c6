import { Counter, Gauge } from 'prom-client'
import type { Message } from '../../model/message.ts'
import type { Metrics } from '../../runtime/metrics.ts'
import type { Runtime } from '../../runtime/runtime.ts'
import { type KafkaSettings, topicName } from '../../storage/kafka/settings.ts'
import { NAMES } from './names.ts'

/** Adds the processor's work under the Stream Processor's names, for its dashboards and alerts. */
export function addStreamProcessorMetrics({ registry }: Metrics, runtime: Runtime, log: KafkaSettings): void {
  const registers = [registry]
  const [topic, consumer_group = ''] = [topicName(log, NAMES.input), log.topics[NAMES.input]?.group]
  const processed = new Counter({
    name: 'sp_processed_messages',
    help: 'Messages that the processor has handled. Those with the result "err" went to the dead-letter topic.',
    labelNames: ['topic', 'partition', 'result'],
    registers,
  })
  const consumed = new Gauge({
    name: 'kafka_consumer_rx_msgs_total',
    help: 'Messages that this process has read.',
    labelNames: ['consumer_group'],
    registers,
  })
  const produced = new Gauge({
    name: 'kafka_producer_tx_msgs_total',
    help: 'Messages that this process has written.',
    registers,
  })
  consumed.set({ consumer_group }, 0)
  runtime.observe(({ received, sent }) => {
    consumed.inc({ consumer_group }, received.length)
    produced.inc(sent.length)
    // Dead letters are copies of their messages, in the same order.
    const dead = sent.filter(({ stream }) => stream === NAMES.dlq).reverse()
    const counts = new Map<number, { ok: number; err: number }>()
    for (const message of received) {
      const { partition = 0 } = message
      const count = counts.get(partition) ?? { ok: 0, err: 0 }
      counts.set(partition, count)
      count[isCopy(dead.at(-1), message) && dead.pop() ? 'err' : 'ok']++
    }
    for (const [partition, count] of counts)
      for (const [result, amount] of Object.entries(count))
        processed.inc({ topic, partition, result }, amount)
  })
}

function isCopy(letter: Message | undefined, { key, payload }: Message): boolean {
  return letter?.key === key && letter.payload === payload
}
