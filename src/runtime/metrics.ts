import {
  Counter,
  collectDefaultMetrics,
  exponentialBuckets,
  Gauge,
  Histogram,
  type Metric,
  Registry,
} from 'prom-client'
import type { Runtime } from './runtime.ts'
import { STAGE_STATES, type StageStatus, type Status } from './status.ts'

type Sample = [labels: Record<string, string>, value: number]

export interface StatusMetric {
  readonly name: string
  readonly help: string
  readonly labelNames: readonly string[]
  samples(status: Status): Sample[]
}

const STAGE_LABELS = ['stage', 'kind']

const FROM_STATUS: readonly StatusMetric[] = [
  perStage('received_total', 'Messages that a stage has read.', ({ counts }) => counts.received),
  perStage('sent_total', 'Messages that a stage has written.', ({ counts }) => counts.sent),
  perStage('rejected_total', 'What a stage has put in the replay queue.', ({ counts }) => counts.rejected),
  perStage('lag', 'Messages that a stage has yet to read.', ({ lag }) => lag),
  {
    name: 'millrace_source_retained_bytes',
    help: 'The log that its server keeps for a source.',
    labelNames: STAGE_LABELS,
    samples: ({ stages }) =>
      stages.flatMap(({ name, kind, retainedBytes }): Sample[] =>
        retainedBytes === undefined ? [] : [[{ stage: name, kind }, retainedBytes]],
      ),
  },
  {
    name: 'millrace_stage_count',
    help: 'Each of the counts in the status of a stage.',
    labelNames: [...STAGE_LABELS, 'count'],
    samples: ({ stages }) =>
      stages.flatMap(({ name, kind, counts }) =>
        Object.entries(counts).map(([count, value]): Sample => [{ stage: name, kind, count }, value]),
      ),
  },
  {
    name: 'millrace_stage_state',
    help: '1 for the state that a stage is in, and 0 for the others.',
    labelNames: [...STAGE_LABELS, 'state'],
    samples: ({ stages }) =>
      stages.flatMap(({ name, kind, state: current }) =>
        STAGE_STATES.map((state): Sample => [{ stage: name, kind, state }, Number(state === current)]),
      ),
  },
  {
    name: 'millrace_stream_messages_total',
    help: 'Messages that a stream has taken.',
    labelNames: ['stream'],
    samples: ({ streams }) => streams.map(({ name, messages }) => [{ stream: name }, messages]),
  },
  {
    name: 'millrace_replay_queue_entries',
    help: 'Entries of a stage or a stream in the replay queue.',
    labelNames: ['stage'],
    samples: ({ stages, streams }) =>
      [...streams, ...stages].map(({ name, queued }) => [{ stage: name }, queued]),
  },
]

let processRegistry: Registry | undefined

/** Prometheus metrics: the status as it is at each scrape, and the timing of this process's turns. */
export class Metrics {
  readonly registry = new Registry()
  readonly #storageUp = new Gauge({
    name: 'millrace_storage_up',
    help: '1 if the log and the store answered this scrape, and else 0.',
    registers: [this.registry],
  })
  readonly #runtime: Runtime
  readonly #refreshers: ((status: Status) => void)[] = []

  constructor(runtime: Runtime) {
    this.#runtime = runtime
    for (const metric of processMetrics()) this.registry.registerMetric(metric)
    for (const metric of FROM_STATUS) this.addFromStatus(metric)
    const turns = this.#seconds('turn', 'The time that a stage takes to handle and commit a batch.')
    const delays = this.#seconds('delay', "The time from a batch's first message to its commit by a stage.")
    runtime.observe(({ name: stage, kind, received: [first], durationMs }) => {
      turns.observe({ stage, kind }, durationMs / 1000)
      if (first) delays.observe({ stage, kind }, Math.max(0, runtime.clock.nowMs() - first.timeMs) / 1000)
    })
  }

  /** A name that ends in `_total` makes a counter, and any other a gauge. */
  addFromStatus({ samples, ...naming }: StatusMetric): void {
    const options = { ...naming, registers: [this.registry] }
    const metric = naming.name.endsWith('_total') ? new Counter(options) : new Gauge(options)
    this.#refreshers.push((status) => {
      metric.reset()
      // A view and its stream share a name, and so one sample.
      const distinct = new Map(samples(status).map((sample) => [JSON.stringify(sample[0]), sample]))
      for (const [labels, value] of distinct.values()) metric.inc(labels, value)
    })
  }

  async text(): Promise<string> {
    // In an outage, what the process knows by itself is needed most.
    const status = await this.#runtime.status().catch(() => undefined)
    this.#storageUp.set(status ? 1 : 0)
    for (const refresh of this.#refreshers) refresh(status ?? { stages: [], streams: [] })
    return this.registry.metrics()
  }

  #seconds(subject: string, help: string): Histogram {
    const name = `millrace_stage_${subject}_seconds`
    const buckets = exponentialBuckets(0.001, 4, 9)
    return new Histogram({ name, help, labelNames: STAGE_LABELS, buckets, registers: [this.registry] })
  }
}

/** Made once, as they start observers that cannot be ended. */
function processMetrics(): Metric[] {
  if (!processRegistry) {
    processRegistry = new Registry()
    collectDefaultMetrics({ register: processRegistry, eventLoopMonitoringPrecision: 100 })
  }
  const registry = processRegistry
  return registry.getMetricsAsArray().flatMap(({ name }) => registry.getSingleMetric(name) ?? [])
}

function perStage(
  suffix: string,
  help: string,
  read: (stage: StageStatus) => number | undefined,
): StatusMetric {
  return {
    name: `millrace_stage_${suffix}`,
    help,
    labelNames: STAGE_LABELS,
    samples: ({ stages }) =>
      stages.map((stage) => [{ stage: stage.name, kind: stage.kind }, read(stage) ?? 0]),
  }
}
