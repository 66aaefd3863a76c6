// Whether a broker is at work on these tables, in this process or another.

import { existsSync } from 'node:fs'
import type { Broker } from '../../mqtt/broker.ts'
import { sleep } from '../../runtime/bell.ts'
import type { ResidentReport } from '../../runtime/resident.ts'
import { Leases } from '../../storage/sqlite/lease.ts'
import type { Engine } from '../engine.ts'
import type { Tables } from '../tables.ts'

/** Its holder is the one broker of a data folder, which several workers of a cluster may share. */
export const BROKER_LEASE = 'broker'

const POST_EVERY_MS = 250

export interface Presence {
  /** Undefined while it stands by. */
  readonly broker: Broker | undefined
  /** Why it could not take over. */
  readonly failure: string | undefined
}

export const PRESENCES = new WeakMap<Tables, Presence>()

export function isServed({ folder }: Tables): boolean {
  return existsSync(folder) && new Leases(folder).isHeld(BROKER_LEASE)
}

/** The counts are since the broker started. Those of another process are what it last posted. */
export async function reportOf(tables: Tables): Promise<ResidentReport> {
  const { broker, failure } = PRESENCES.get(tables) ?? {}
  if (broker) return { running: true, failure: broker.failure(), counts: { ...broker.counts() } }
  if (!isServed(tables)) return { running: failure !== undefined, failure }
  const { database } = (await tables.engine()).file
  return { running: true, counts: JSON.parse(database.value('SELECT counts FROM _broker') as string) }
}

/** Keeps the broker's counts in the file, until the signal aborts. */
export async function postCounts(
  broker: Broker,
  { file, options }: Engine,
  signal: AbortSignal,
): Promise<void> {
  for (let posted = ''; !signal.aborted; await sleep(options.clock, POST_EVERY_MS, signal)) {
    const counts = JSON.stringify(broker.counts())
    if (counts === posted) continue
    // The broker reports a file that cannot be written.
    posted = await file
      .write(() => file.database.run('UPDATE _broker SET counts = ?', counts))
      .then(
        () => counts,
        () => '',
      )
  }
}
