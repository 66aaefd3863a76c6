// Whether a broker is at work on these tables, in this process or another.

import { existsSync } from 'node:fs'
import type { Broker } from '../../mqtt/broker.ts'
import type { ResidentReport } from '../../runtime/resident.ts'
import { Leases } from '../../storage/sqlite/lease.ts'
import type { Tables } from '../tables.ts'

/** Its holder is the one broker of a data folder, which several workers of a cluster may share. */
export const BROKER_LEASE = 'broker'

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

/** The counts are those of this process's broker, since it started. */
export function reportOf(tables: Tables): ResidentReport {
  const { broker, failure } = PRESENCES.get(tables) ?? {}
  if (!broker) return { running: failure !== undefined || isServed(tables), failure }
  return { running: true, failure: broker.failure(), counts: { ...broker.counts() } }
}
