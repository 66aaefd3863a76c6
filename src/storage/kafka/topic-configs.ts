import type { Retention } from '../../model/stream.ts'

const HOUR_MS = 3_600_000
const DAY_MS = 24 * HOUR_MS
/** For the key, the headers, and what compression adds to data that it cannot shrink. */
const HEADROOM_BYTES = 2 ** 20

/** The settings of a new topic. One that streams share keeps what any of them would. */
export function topicConfigs(
  retentions: readonly (Retention | undefined)[],
  messageBytesMax: number,
): Record<string, string> {
  const keepMs = Math.ceil(Math.max(...retentions.map((retention) => retention?.keepMs ?? Infinity)))
  const size = { 'max.message.bytes': `${Math.min(2 ** 31 - 1, messageBytesMax + HEADROOM_BYTES)}` }
  const compacted = retentions.filter((retention) => retention?.compact).length
  const deleting = { ...size, 'cleanup.policy': 'delete', 'retention.bytes': '-1' }
  if (!Number.isSafeInteger(keepMs) || (compacted > 0 && compacted < retentions.length)) {
    return { ...deleting, 'retention.ms': '-1' }
  }
  // Kafka drops and compacts only whole segments.
  const segment = { 'segment.ms': `${Math.min(7 * DAY_MS, Math.max(HOUR_MS, keepMs))}` }
  if (compacted === 0) return { ...deleting, ...segment, 'retention.ms': `${keepMs}` }
  return {
    ...size,
    ...segment,
    'cleanup.policy': 'compact',
    'min.compaction.lag.ms': `${keepMs}`,
    'delete.retention.ms': `${Math.max(DAY_MS, keepMs)}`,
  }
}
