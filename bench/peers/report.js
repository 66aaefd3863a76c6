import { figure } from '../figures.js'
import { median } from '../tools/timing.js'

/** @typedef {Partial<Record<keyof typeof MEASURES, number>>} Round */

export const SYSTEMS = {
  millrace: 'Millrace',
  flink: 'Flink on RocksDB',
  flinkHeap: 'Flink on the heap',
  streams: 'Kafka Streams',
  lookup: 'MongoDB `$lookup`',
}

const MEASURES = {
  snapshotRate: ['snapshot', 'events/s'],
  liveRate: ['live changes', 'events/s'],
  batchedRate: ['live, batch by batch', 'events/s'],
  liveEvents: ['live input', 'events'],
  snapshotCpu: ['CPU, snapshot', 's'],
  liveCpu: ['CPU, live', 's'],
  snapshotBrokerCpu: ["broker's CPU, snapshot", 's'],
  liveBrokerCpu: ["broker's CPU, live", 's'],
  memory: ['peak memory', 'MB'],
  brokerMemory: ["broker's peak memory", 'MB'],
  disk: ['disk', 'MB'],
  p50: ['p50', 'ms'],
  p99: ['p99', 'ms'],
  checked: ['checked', 'documents'],
}

/**
 * Each system's medians with their spread, and then Millrace's ratios.
 * @param {Record<keyof typeof SYSTEMS, Round[]>} rounds
 * @returns {import('../figures.js').Figure[]}
 */
export function report(rounds) {
  const valuesOf = (system, measure) => rounds[system].map((round) => round[measure])
  const medianOf = (system, measure) => median(valuesOf(system, measure))
  const measured = Object.entries(SYSTEMS).flatMap(([system, group]) =>
    Object.entries(MEASURES)
      .filter(([measure]) => measure in rounds[system][0])
      .map(([measure, [name, unit]]) => {
        const values = valuesOf(system, measure)
        const spread = values.length > 1 ? [Math.min(...values), Math.max(...values)] : undefined
        return { group, ...figure(name, median(values), unit), spread }
      }),
  )
  const fasterAt = (measure) =>
    medianOf('flink', measure) > medianOf('streams', measure) ? 'flink' : 'streams'
  const ratio = (measure, peer, target) => ({
    group: `Millrace against ${SYSTEMS[peer]}`,
    ...figure(MEASURES[measure][0], medianOf('millrace', measure) / medianOf(peer, measure), 'times', target),
  })
  return [
    ...measured,
    ratio('snapshotRate', fasterAt('snapshotRate'), { atLeast: 6 }),
    ratio('liveRate', fasterAt('liveRate'), { atLeast: 4 }),
    ratio('memory', fasterAt('liveRate'), { under: 1 / 3 }),
    ratio('snapshotRate', 'flinkHeap', { atLeast: 1 }),
    ratio('liveRate', 'flinkHeap', { atLeast: 1 }),
  ]
}
