import type { Task } from '../../runtime/stage.ts'
import { Agenda } from './agenda.ts'
import { Archive } from './archive.ts'

const INTERVAL_MS = 3_600_000

/** Removes the batches that are older than the retention, but none that the stage has yet to go through. */
export function expiryTask(retentionMs: number): Task {
  return {
    // No stage can have this name.
    name: '(journeys.archive)',
    async open({ store, clock }) {
      const [archive, agenda] = [await Archive.open(store), await Agenda.open(store)]
      /** By then the stage has heard of every batch that was announced while nothing ran. */
      const patientUntilMs = clock.monotonicMs() + INTERVAL_MS
      return {
        async step({ writes }) {
          const needed = (await agenda.all('job')).map(({ batch }) => batch).sort()[0]
          for await (const { id, importedMs, state } of archive.batches()) {
            if (importedMs + retentionMs > clock.nowMs() || (needed !== undefined && id >= needed)) break
            const isRecent = clock.nowMs() - importedMs < INTERVAL_MS
            if (state !== 'taken' && isRecent) continue
            if (state === 'whole' && clock.monotonicMs() < patientUntilMs) continue
            writes.push(...(await archive.removeSome(id)).writes)
            return 0
          }
          for (const { id, batch } of await agenda.all('untold'))
            if (!(await archive.batch(batch))) writes.push(agenda.remove('untold', id))
          return INTERVAL_MS
        },
      }
    },
  }
}
