import { START } from '../storage/log.ts'
import type { RunnerParts } from './runner.ts'
import type { Stage } from './stage.ts'

const REMOVALS_PER_COMMIT = 256

/** The entries go last, so that a crash leaves a message queued twice rather than not at all. */
export async function rewind(stage: Stage, resets: boolean, parts: RunnerParts): Promise<number> {
  const { storage, ledger, queue, orders } = parts
  const needless = await entriesInHistory(stage, parts)
  const before = await ledger.rewinds(stage.name)
  const { position } = await ledger.progress(stage.name)
  const isStillBehind = stage.reads.some(
    (stream) => storage.log.distance(stream, position, before.reached) > 0,
  )
  const reached = isStillBehind ? before.reached : position
  const rewinds = { count: before.count + 1, resets: before.resets + Number(resets), reached }
  await storage.commit({ writes: [ledger.setRewinds(stage.name, rewinds)], messages: [] })
  orders.forget()
  for (let at = 0; at < needless.length; at += REMOVALS_PER_COMMIT) {
    const writes = needless.slice(at, at + REMOVALS_PER_COMMIT).map((id) => queue.remove(id))
    await storage.commit({ writes, messages: [] })
  }
  return needless.length
}

/** The ids of the stage's entries whose messages it will meet again. */
async function entriesInHistory({ name, reads }: Stage, { storage, queue }: RunnerParts): Promise<string[]> {
  const { log } = storage
  const start = await log.skipDropped(START, reads)
  const ids: string[] = []
  for await (const entries of queue.pages({ stage: name })) {
    for (const { id, intake, context } of entries) {
      const { stream, partition = 0, offset } = JSON.parse(context ?? '{}')
      if (intake || !reads.includes(stream)) continue
      if (offset >= (log.locate(stream, start).offsets.get(partition) ?? 0)) ids.push(id)
    }
  }
  return ids
}
