import { createHash } from 'node:crypto'
import { stringifyJson } from '../model/json.ts'
import type { Effects, StageSurroundings } from '../runtime/stage.ts'
import type { Table } from '../storage/store.ts'
import type { Delivery } from './delivery.ts'

/** One life of a stream: it ends when the log, or the stream's topic, is made anew. */
export interface Epoch {
  readonly stream: string
  readonly origin: string
  /**
   * A message's supplied variation is this plus its offset. It is a time in microseconds, and no partition takes a
   * million messages a second, so variations stay behind the clock and those of a later epoch are higher.
   */
  readonly base: number
  readonly partitions: number
}

/** More than the deliveries that ever wrote to tables of one name. */
const EPOCHS_MAX = 10_000

/**
 * The first shard chooses the epoch, and the others get none until it has. A new delivery takes the highest by which
 * its stream is written to its table, so that one that is only renamed gives no change a lower variation than it had.
 */
export async function openEpoch(
  { name, stream: { name: stream }, target }: Delivery,
  table: Table,
  { log, clock, shard }: StageSurroundings,
  effects: Effects,
): Promise<Epoch | undefined> {
  const { origin, offsets } = log.locate(stream, await log.end([stream]))
  const prefix = `epoch/${digest([target.table])}`
  const key = `${prefix}/${name}`
  const rows = await table.scan({ after: `${prefix}/`, before: `${prefix}0`, rowsMax: EPOCHS_MAX })
  const epochs = new Map(
    rows
      .map((row): [string, Epoch] => [row.key, JSON.parse(row.value)])
      .filter(([, epoch]) => epoch.stream === stream && epoch.origin === origin),
  )
  if (epochs.has(key) || shard.index > 0) return epochs.get(key)
  const [highest] = [...epochs.values()].sort((a, b) => b.base - a.base)
  const base = Math.floor(clock.nowMs()) * 1000 - Math.max(0, ...offsets.values())
  const epoch = highest ?? { stream, origin, base, partitions: offsets.size }
  effects.writes.push({ table, key, value: JSON.stringify(epoch) })
  return epoch
}

/** Tells this delivery's rows and tracks from all others'. A topic keeps it even if the store is lost. */
export function sealOf({ name }: Delivery, { stream, origin, base }: Epoch): string {
  return digest([name, stream, origin || base])
}

export function digest(parts: readonly unknown[]): string {
  return createHash('sha256').update(stringifyJson(parts)).digest('hex').slice(0, 12)
}
