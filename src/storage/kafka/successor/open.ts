import { randomUUID } from 'node:crypto'
import type { Fence, StoreHalf } from '../../halves.ts'
import type { Halves } from '../../paired/paired-storage.ts'
import { Fenced } from '../../storage.ts'
import { jobName, Successor, type SuccessorParts } from './successor.ts'

const SIGNATURE_KEY = 'signature'
const WRITER_LEASE = 'writer'

/** A Kafka log and an embedded store, for a stage that takes a consumer's place in its group. */
export async function successorHalves(parts: Omit<SuccessorParts, 'signature'>): Promise<Halves> {
  const { log, store, settings, succession } = parts
  const job = jobName(settings, succession)
  const successor = new Successor({ ...parts, signature: await signatureOf(store, job) })
  log.log.prefer(() => successor.inherited)
  return {
    log: { ...log, openPublisher: (_, shard) => log.openPublisher(job, shard) },
    store: { ...store, claim: (name) => claimAlone(store, name) },
    cluster: successor,
    isOvertaken: () => successor.isOvertaken(),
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
