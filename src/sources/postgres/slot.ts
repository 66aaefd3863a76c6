import { formatBytes } from '../../model/bytes.ts'
import type { Problem } from '../../model/problem.ts'
import { type Backlog, PositionLost } from '../capture/database.ts'
import { hasState, unavailable } from './failure.ts'
import { OWN_PREFIX, ownName } from './names.ts'
import { type Lsn, parseLsn } from './position.ts'
import type { Server } from './server.ts'
import type { Session } from './session.ts'

const IN_USE = '55006'
const RETRY_MS = 100
/** The server may take a moment to notice that a slot's client has gone. */
const RETRIES_MAX = 20

interface Slot {
  readonly name: string
  readonly isHere: boolean
  readonly pid: number | null
  readonly status: 'reserved' | 'extended' | 'unreserved' | 'lost' | null
  readonly confirmed: string | null
  readonly bytes: number | null
}

const SLOTS = `
  SELECT slot_name AS name, database = current_database() AS "isHere", active_pid AS pid, wal_status AS status,
    confirmed_flush_lsn AS confirmed, pg_current_wal_lsn() - restart_lsn AS bytes
  FROM pg_replication_slots WHERE starts_with(slot_name, $1) ORDER BY 1`

async function findSlot({ catalog, capturer }: Server): Promise<Slot | undefined> {
  const name = ownName(capturer)
  return (await catalog.select<Slot>(SLOTS, name)).find((slot) => slot.name === name)
}

/** Throws `PositionLost` unless the slot has all that follows this place. */
export async function verifySlot(server: Server, from: Lsn): Promise<void> {
  const slot = await findSlot(server)
  const subject = `the replication slot "${ownName(server.capturer)}"`
  if (!slot?.isHere) throw new PositionLost(`${subject} is gone.`)
  if (slot.status === 'lost')
    throw new PositionLost(`the server has invalidated ${subject}, as it does at max_slot_wal_keep_size.`)
  if (slot.confirmed === null || parseLsn(slot.confirmed) > from)
    throw new PositionLost(`${subject} has moved past the changes that Millrace has stored.`)
}

/**
 * Does something that needs the slot to be free.
 * @param evicts Ends the session that holds it.
 */
export async function withFreeSlot<T>(server: Server, evicts: boolean, work: () => Promise<T>): Promise<T> {
  for (let retries = 0; ; retries++) {
    try {
      return await work()
    } catch (error) {
      if (!hasState(error, IN_USE)) throw error
    }
    const pid = (await findSlot(server))?.pid
    if (retries === RETRIES_MAX)
      throw unavailable(
        `the replication slot "${ownName(server.capturer)}" is in use by the server's process ${pid}.`,
        'Stop any other Millrace that runs on a copy of this data. A lost client is noticed within a minute.',
      )
    if (evicts && pid) await server.catalog.select('SELECT pg_terminate_backend($1)', pid)
    await server.catalog.pause(RETRY_MS)
  }
}

/** Whether there was one. */
export async function dropSlot(server: Server, evicts: boolean): Promise<boolean> {
  const drop = 'SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name = $1'
  const dropped = await withFreeSlot(server, evicts, () =>
    server.catalog.select(drop, ownName(server.capturer)),
  )
  return dropped.length > 0
}

/** Waits for every transaction that has written anything, and gives the place where the slot begins. */
export async function createSlot({ capturer }: Server, replication: Session): Promise<Lsn> {
  const [slot] = await replication.run(
    `CREATE_REPLICATION_SLOT ${ownName(capturer)} LOGICAL pgoutput NOEXPORT_SNAPSHOT`,
  )
  return parseLsn(slot?.consistent_point as string)
}

export async function backlogOf({ catalog, capturer }: Server): Promise<Backlog> {
  const slots = await catalog.select<Slot>(SLOTS, OWN_PREFIX)
  const own = slots.find(({ name }) => name === ownName(capturer))
  const warnings = slots.filter((slot) => slot !== own && slot.isHere && slot.pid === null).map(idleSlot)
  if (own?.status === 'unreserved')
    warnings.push({
      code: 'slot-at-risk',
      cause: `the replication slot "${own.name}" is so far behind that the next checkpoint may invalidate it.`,
      fix: 'Let the source catch up, or raise max_slot_wal_keep_size.',
    })
  return {
    bytes: own?.bytes ?? undefined,
    warnings,
    ...((!own || own.status === 'lost') && { isLost: true }),
  }
}

function idleSlot({ name, bytes }: Slot): Problem {
  return {
    code: 'idle-slot',
    cause: `nothing reads the replication slot "${name}", for which the server keeps ${formatBytes(bytes ?? 0)} of log.`,
    fix: `If its source is gone for good, run: SELECT pg_drop_replication_slot('${name}'); DROP PUBLICATION IF EXISTS ${name};`,
  }
}
