import { Counter, exponentialBuckets, Histogram, linearBuckets, type Registry } from 'prom-client'
import type { Context } from '../../project/features.ts'
import type { Settings } from '../../project/settings.ts'
import type { Metrics } from '../../runtime/metrics.ts'
import type { Turn } from '../../runtime/runner.ts'
import type { Status } from '../../runtime/status.ts'
import { topicName } from '../../storage/kafka/settings.ts'
import type { PartitionLag } from '../../storage/log.ts'

/** A stream of the embedded log is like a topic with one partition. */
const SOLE_PARTITION = 0

/** Adds the views' work under Farm Data's names, so that its dashboards and alerts go on working. */
export function addFarmDataMetrics(metrics: Metrics, { runtime, views }: Context, { log }: Settings): void {
  const topicOf = (stream: string): string => (log.type === 'kafka' ? topicName(log, stream) : stream)
  const heads = new Map(views.all.map(({ view }) => [view.name, view.heads.map(({ id }) => id)]))
  const instruments = new Instruments(metrics.registry, topicOf)
  for (const { view } of views.all) {
    for (const { stream } of view.nodes)
      instruments.processed.inc({ topic: topicOf(stream.name), partition: SOLE_PARTITION }, 0)
    for (const { id } of view.heads) instruments.documents.inc({ node_id: id }, 0)
  }
  runtime.observe((turn) => {
    const ids = heads.get(turn.name)
    if (ids) instruments.record(turn, ids)
  })
  metrics.addFromStatus({
    name: 'kafka_consumer_group_lag',
    help: 'Messages of a stream that its slowest reader has yet to read.',
    labelNames: ['topic', 'partition'],
    // A replica that stands by does not know how far the other has come.
    samples: ({ stages }) =>
      lagsOf(stages.filter(({ name }) => runtime.storage.cluster?.isCurrent?.(name) !== false)).map(
        ({ topic, partition, lag }) => [{ topic, partition: `${partition}` }, lag],
      ),
  })
}

class Instruments {
  readonly processed: Counter
  readonly documents: Counter
  readonly #duration: Histogram
  readonly #compression: Histogram
  readonly #size: Histogram
  readonly #topicOf: (stream: string) => string

  constructor(registry: Registry, topicOf: (stream: string) => string) {
    this.#topicOf = topicOf
    const registers = [registry]
    this.processed = new Counter({
      name: 'farm_data_processed_msg',
      help: 'Messages that views have read.',
      labelNames: ['topic', 'partition'],
      registers,
    })
    this.documents = new Counter({
      name: 'farm_data_aggregation_single_views',
      help: 'Documents that views have emitted, by HEAD.',
      labelNames: ['node_id'],
      registers,
    })
    this.#duration = new Histogram({
      name: 'farm_data_aggregation_unit_duration',
      help: 'Milliseconds that a view takes for a batch, by HEAD.',
      labelNames: ['node_id'],
      buckets: exponentialBuckets(1, 2, 14),
      registers,
    })
    this.#compression = new Histogram({
      name: 'farm_data_msg_compression_rate',
      help: 'Documents emitted for every 100 messages of a batch, up to 100.',
      buckets: linearBuckets(10, 10, 10),
      registers,
    })
    this.#size = new Histogram({
      name: 'farm_data_msg_payload_size',
      help: 'Characters in each payload that views emit.',
      buckets: exponentialBuckets(256, 4, 9),
      registers,
    })
  }

  record({ received, sent, durationMs }: Turn, heads: readonly string[]): void {
    const emitted = sent.filter(({ payload }) => payload !== null)
    for (const [place, count] of tally(
      received.map(({ stream, partition = SOLE_PARTITION }) => `${stream} ${partition}`),
    )) {
      const [stream = '', partition = ''] = place.split(' ')
      this.processed.inc({ topic: this.#topicOf(stream), partition }, count)
    }
    for (const [node_id, count] of tally(emitted.map(({ headers }) => headers?.head ?? heads[0] ?? ''))) {
      this.documents.inc({ node_id }, count)
    }
    for (const node_id of heads) this.#duration.observe({ node_id }, durationMs)
    for (const { payload } of emitted) this.#size.observe(payload?.length ?? 0)
    if (received.length > 0)
      this.#compression.observe(Math.min(100, (100 * emitted.length) / received.length))
  }
}

function tally(names: readonly string[]): Map<string, number> {
  const counts = new Map<string, number>()
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1)
  return counts
}

/** In rising order, since of several samples with the same labels the last one counts. */
function lagsOf(stages: Status['stages']): PartitionLag[] {
  const lags = stages.flatMap(
    ({ lagByPartition, lagByStream }) =>
      lagByPartition ??
      Object.entries(lagByStream).map(([topic, lag]) => ({ topic, partition: SOLE_PARTITION, lag })),
  )
  return lags.sort((a, b) => a.lag - b.lag)
}
