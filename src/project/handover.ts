import { awaitLease } from '../runtime/await-lease.ts'
import { Bell } from '../runtime/bell.ts'
import type { Project } from './project.ts'

const HANDOVER_LEASE = 'handover'

/**
 * Each `run` starts its stages within this, and a reload stops and starts them within it. So no other `run` finds
 * the embedded data free in between. Throws if the signal aborts before `work` begins.
 */
export async function inHandover(
  { context: { runtime } }: Project,
  signal: AbortSignal,
  work: () => Promise<void>,
): Promise<void> {
  const { storage, clock } = runtime
  if (storage.cluster) return work()
  const lease =
    (await storage.tryLease(HANDOVER_LEASE)) ??
    (await awaitLease(storage, new Bell(clock), HANDOVER_LEASE, signal))
  if (!lease) throw signal.reason
  try {
    await work()
  } finally {
    await lease.release()
  }
}
