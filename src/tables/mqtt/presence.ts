// Whether a broker is at work on these tables, in this process or another.

import { existsSync } from 'node:fs'
import type { Clock } from '../../model/clock.ts'
import type { Broker } from '../../mqtt/broker.ts'
import { sleep } from '../../runtime/bell.ts'
import type { ResidentReport } from '../../runtime/resident.ts'
import { Leases } from '../../storage/sqlite/lease.ts'
import type { Engine } from '../engine.ts'
import type { Tables } from '../tables.ts'

/** Its holder is the one broker of a data folder, which several workers of a cluster may share. */
export const BROKER_LEASE = 'broker'

/** Held while the broker cannot store messages. A lock needs no room on the disk, which may well be full. */
const FAILING_LEASE = 'broker-failing'
const FAILING = 'the broker cannot store messages. The log of `millrace run` has the cause.'

const POST_EVERY_MS = 250

export interface Presence {
  /** Undefined while it stands by. */
  readonly broker: Broker | undefined
  /** Why it could not take over. */
  readonly failure: string | undefined
}

export const PRESENCES = new WeakMap<Tables, Presence>()

export function isServed({ folder }: Pick<Tables, 'folder'>): boolean {
  return existsSync(folder) && new Leases(folder).isHeld(BROKER_LEASE)
}

/** The counts are since the broker started. Those of another process are what it last posted. */
export async function reportOf(tables: Tables): Promise<ResidentReport> {
  const { broker, failure } = PRESENCES.get(tables) ?? {}
  if (broker) return { running: true, failure: broker.failure(), counts: { ...broker.counts() } }
  if (!isServed(tables)) return { running: failure !== undefined, failure }
  const { database } = (await tables.engine()).file
  return {
    running: true,
    failure: new Leases(tables.folder).isHeld(FAILING_LEASE) ? FAILING : undefined,
    counts: JSON.parse(database.value('SELECT counts FROM _broker') as string),
  }
}

/** Shows other processes whether the broker is failing, until the signal aborts. */
export async function postFailure(
  broker: Broker,
  folder: string,
  clock: Clock,
  signal: AbortSignal,
): Promise<void> {
  const leases = new Leases(folder)
  for (; !signal.aborted; await sleep(clock, POST_EVERY_MS, signal)) {
    try {
      if (broker.failure() === undefined) leases.releaseAll()
      else leases.tryTake(FAILING_LEASE)
    } catch {
      // What fails the broker may fail this too, and is in the log already.
    }
  }
  leases.releaseAll()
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
