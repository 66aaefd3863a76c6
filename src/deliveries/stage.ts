import type { Problem } from '../model/problem.ts'
import type { Stage } from '../runtime/stage.ts'
import { LISTED_MAX } from './bookmark.ts'
import { COUNT_NAMES } from './counts.ts'
import type { Delivery } from './delivery.ts'
import { type Destination, stopAtFault } from './destination.ts'
import { digest, openEpoch } from './epoch.ts'
import { Loads, type Schedule } from './loads/loads.ts'
import { openDestination } from './open-destination.ts'
import { pinPrefix } from './pins.ts'
import { supersedingOf } from './queued.ts'
import { openStateTable, StateRow } from './state.ts'
import { DeliveryWorker } from './worker.ts'

export function deliveryStage(delivery: Delivery, schedule: Schedule): Stage {
  const { name, stream, settings } = delivery
  return {
    name,
    kind: 'delivery',
    reads: [stream.name],
    writes: [],
    fingerprint: fingerprintOf(delivery),
    gathering: { windowMs: settings.batchWindow, messagesMax: settings.batchSize },
    replaysMax: delivery.target.method === 'insert' ? LISTED_MAX : undefined,
    superseding: supersedingOf(delivery),
    takesEdit: () => true,
    async errands(store) {
      const unfinished = await (await Loads.open(store, schedule)).unfinishedOf(name)
      return unfinished.map(({ progress }) => progress.position)
    },
    async open(surroundings, effects) {
      const { store, shard, clock, stopping } = surroundings
      const [table, loads] = await Promise.all([openStateTable(store), Loads.open(store, schedule)])
      const epoch = await openEpoch(delivery, table, surroundings, effects)
      if (!epoch) return undefined
      const stateRow = await StateRow.open(delivery, table, shard.index)
      stateRow.state.pins = pinPrefix(delivery, epoch.origin)
      stateRow.save(effects)
      for (const count of [...COUNT_NAMES, 'replayed']) effects.count(count, 0)
      const destination = await openDestination(delivery, { clock, timeoutMs: settings.timeout, stopping })
      const parts = { delivery, destination, epoch, table, stateRow, surroundings }
      const worker = new DeliveryWorker(parts, loads, await warningsOf(destination))
      return { worker, resumes: stateRow.resumes ? [stream.name] : [] }
    },
  }
}

/** Leaves out the connection, whose password may change and differ between processes. */
function fingerprintOf({ stream, target, settings: { where }, mappings, takesAll }: Delivery): string {
  return digest([
    stream.name,
    stream.tombstones,
    { ...target, types: [...target.types] },
    where,
    mappings,
    takesAll,
  ])
}

/** Throws, and closes the destination, if it cannot be written to. */
async function warningsOf(destination: Destination): Promise<Problem[]> {
  try {
    const remarks = await destination.inspect()
    stopAtFault(remarks)
    return remarks.map(({ code, cause, fix }) => ({ code, cause, fix }))
  } catch (error) {
    await destination.close()
    throw error
  }
}
