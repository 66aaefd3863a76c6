import { createHash } from 'node:crypto'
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

/**
 * The first shard chooses the epoch, and the others get none until it has. A stream's deliveries share theirs,
 * so that one that is renamed gives its rows the variations that they had.
 */
export async function openEpoch(
  { name, stream: { name: stream } }: Delivery,
  table: Table,
  { log, clock, shard }: StageSurroundings,
  effects: Effects,
): Promise<Epoch | undefined> {
  const { origin, offsets } = log.locate(stream, await log.end([stream]))
  const keys = [`epoch/${name}`, `stream-epoch/${stream}`]
  const [own, shared] = (await table.get(keys)).map((row): Epoch | undefined => {
    const epoch = row && JSON.parse(row.value)
    return epoch?.stream === stream && epoch.origin === origin ? epoch : undefined
  })
  if (own || shard.index > 0) return own
  const base = Math.floor(clock.nowMs()) * 1000 - Math.max(0, ...offsets.values())
  const epoch = shared ?? { stream, origin, base, partitions: offsets.size }
  for (const key of keys) effects.writes.push({ table, key, value: JSON.stringify(epoch) })
  return epoch
}

/** Tells this delivery's rows and tracks from all others'. A topic keeps it even if the store is lost. */
export function sealOf({ name }: Delivery, { stream, origin, base }: Epoch): string {
  return createHash('sha256')
    .update(`${name}/${stream}/${origin || base}`)
    .digest('hex')
    .slice(0, 12)
}
