import { type Shard, START, WHOLE } from '../storage/log.ts'
import type { Progress } from './ledger.ts'
import type { RunnerParts } from './runner.ts'
import type { Effects, Stage } from './stage.ts'

const REMOVALS_PER_COMMIT = 256

/** The entries go last, so that a crash loses none. */
export async function rewind(stage: Stage, resets: boolean, parts: RunnerParts): Promise<number> {
  const { storage, ledger, queue, orders } = parts
  const needless = await entriesInHistory(stage, WHOLE, parts)
  const before = await ledger.rewinds(stage.name)
  const rewinds = { count: before.count + 1, resets: before.resets + Number(resets) }
  await storage.commit({ writes: [ledger.setRewinds(stage.name, rewinds)], messages: [] })
  orders.forget()
  for (let at = 0; at < needless.length; at += REMOVALS_PER_COMMIT) {
    const writes = needless.slice(at, at + REMOVALS_PER_COMMIT).map((id) => queue.remove(id))
    await storage.commit({ writes, messages: [] })
  }
  await storage.flush()
  return needless.length
}

/** A shard's first opening after a rewind removes the entries that a crash, or the turn that was overtaken, has left. */
export async function finishRewind(
  stage: Stage,
  shard: Shard,
  stored: Progress,
  effects: Effects,
  parts: RunnerParts,
): Promise<Progress> {
  const { reached = [], fingerprint } = stored
  const latest = reached.at(-1)
  if (latest === undefined || fingerprint !== '') return stored
  for (const id of await entriesInHistory(stage, shard, parts)) effects.writes.push(parts.queue.remove(id))
  const further = reached.filter((earlier) =>
    stage.reads.some((stream) => parts.storage.log.distance(stream, latest, earlier) > 0),
  )
  return { ...stored, reached: [...further, latest] }
}

/** The ids of the shard's entries whose messages it will meet again. */
async function entriesInHistory(
  { name, reads }: Stage,
  { index, count }: Shard,
  { storage: { log }, queue }: RunnerParts,
): Promise<string[]> {
  const start = await log.skipDropped(START, reads)
  const ids: string[] = []
  for await (const entries of queue.pages({ stage: name })) {
    for (const { id, intake, context, shard = 0 } of entries) {
      const { stream, partition = 0, offset } = JSON.parse(context ?? '{}')
      if (intake || shard % count !== index || !reads.includes(stream)) continue
      if (offset >= (log.locate(stream, start).offsets.get(partition) ?? 0)) ids.push(id)
    }
  }
  return ids
}
