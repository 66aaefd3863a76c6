import { randomUUID } from 'node:crypto'
import type { Fence, Publisher, StoreHalf } from '../../halves.ts'
import type { Halves } from '../../paired/paired-storage.ts'
import { Fenced } from '../../storage.ts'
import { jobName, Successor, type SuccessorParts } from './successor.ts'

const SIGNATURE_KEY = 'signature'
const WRITER_LEASE = 'writer'
const KEY_SHOWN_MAX = 100

/** A Kafka log and an embedded store, for a stage that takes a consumer's place in its group. */
export async function successorHalves(parts: Omit<SuccessorParts, 'signature'>): Promise<Halves> {
  const { log, store, settings, succession } = parts
  const job = jobName(settings, succession)
  const successor = new Successor({ ...parts, signature: await signatureOf(store, job) })
  log.log.prefer(() => successor.inherited)
  return {
    log: {
      ...log,
      openPublisher: async (_, shard) => halting(await log.openPublisher(job, shard), parts.Halt),
    },
    store: { ...store, claim: (name) => claimAlone(store, name) },
    cluster: successor,
    resume: (repay) => successor.resume(repay),
  }
}

/** Only the group's offsets outlast a replica, so they must not pass a message whose output was refused. */
function halting(publisher: Publisher, Halt: SuccessorParts['Halt']): Publisher {
  return {
    async publish(messages) {
      const [refusal] = await publisher.publish(messages)
      if (!refusal) return []
      throw new Halt({
        code: 'output-refused',
        cause: `the output with the key ${JSON.stringify(refusal.message.key.slice(0, KEY_SHOWN_MAX))} cannot be written: ${refusal.reason}`,
        fix: 'Do that and start again, or mend the script. Nothing of its batch is written, and the group stays before it.',
      })
    },
    close: () => publisher.close(),
  }
}

/** It is new after a change of group or topic, as the stored position then has nothing to do with the old offsets. */
async function signatureOf(half: StoreHalf, job: string): Promise<string> {
  const table = await half.store.table({ name: 'runtime' })
  const [row] = await table.get([SIGNATURE_KEY])
  if (row?.value.startsWith(`${job} `)) return row.value
  const value = `${job} ${randomUUID()}`
  await half.write({ writes: [{ table, key: SIGNATURE_KEY, value }] })
  return value
}

/** The embedded store has no fence, so nobody works it while an earlier owner may yet commit its last turn. */
async function claimAlone(store: StoreHalf, name: string): Promise<Fence> {
  const fence = await store.claim(name)
  const lease = await store.tryLease(WRITER_LEASE)
  if (!lease) throw new Fenced()
  return { ...fence, release: () => fence.release().finally(() => lease.release()) }
}
