import type { Clock } from '../../model/clock.ts'
import { MillraceError } from '../../model/problem.ts'
import { type FollowRequest, PositionLost, type Remark, type Subject } from '../capture/database.ts'
import { checkServer } from './check-server.ts'
import { checkTables } from './check-tables.ts'
import { hasState, unavailable } from './failure.ts'
import { SlotFollower } from './follower.ts'
import { oidOf, ownName, quote } from './names.ts'
import { type Lineage, lineageOf, lsnOf, parseLsn, positionOf, printLsn } from './position.ts'
import {
  checkPublication,
  dropPublication,
  findPublication,
  type Publication,
  publicationName,
  publish,
} from './publication.ts'
import type { Server } from './server.ts'
import type { Session } from './session.ts'
import { createSlot, dropSlot, verifySlot, withFreeSlot } from './slot.ts'
import { awaitWriters } from './waits.ts'

const LOCK_NOT_AVAILABLE = '55P03'

/** Sets up the publication and the slot, and begins to stream on the replication session. */
export async function follow(
  server: Server,
  session: Session,
  { tables, from, wake }: FollowRequest,
  clock: Clock,
): Promise<SlotFollower> {
  const { capturer } = server
  const [system] = await session.run('IDENTIFY_SYSTEM')
  const systemId = system?.systemid as string
  if (from === undefined) {
    refuse((await checkServer(server)).filter(({ warning }) => !warning))
    await dropSlot(server, capturer.isShared)
    if (capturer.publication !== undefined) await dropPublication(server)
  } else {
    if (lineageOf(from).systemId !== systemId)
      throw new PositionLost('this is another PostgreSQL server than the one that was followed.')
    if (lsnOf(from) > parseLsn(system?.xlogpos as string))
      throw new PositionLost("the server's log ends before the stored position, as it does after a restore.")
    await verifySlot(server, lsnOf(from))
    await samePublication(server, lineageOf(from))
  }

  // The server reads the publication as it was at each change, so it must be older than the slot.
  const partitioned = await setUpPublication(server, session, tables)
  const publication = await findPublication(server)
  if (!publication) throw unavailable('the publication was dropped just now.')
  if (!publication.hasAllActions || !publication.isViaRoot) refuse(await checkPublication(server, tables))
  const lastEntry = publication.members.reduce((last, { entry }) => Math.max(last, entry), 0)
  const lineage = { systemId, publicationOid: publication.oid, lastEntry }
  const start = from ?? positionOf(await createSlot(server, session), lineage)
  // What an open transaction wrote before its table was published is not in the log, and not yet in a snapshot.
  const stale = enteredAfter(lineageOf(start), publication, tables)
  await awaitWriters(server.catalog, stale.map(oidOf))

  const verify = (): Promise<void> => verifyPublication(server, lineage, tables)
  const options = { tables, partitioned, start, lineage, stale, clock, wake, verify }
  const follower = new SlotFollower(server, session, options)
  const names = quote(publicationName(server)).replaceAll("'", "''")
  const command = `START_REPLICATION SLOT ${ownName(capturer)} LOGICAL ${printLsn(lsnOf(start))}
    (proto_version '1', publication_names '${names}')`
  try {
    await withFreeSlot(server, capturer.isShared, () => follower.begin(command))
    // Its last holder may have moved it meanwhile, and the server would then skip ahead without a word.
    await verifySlot(server, lsnOf(start))
  } catch (error) {
    await follower.close()
    throw error
  }
  return follower
}

function refuse(remarks: readonly Remark[]): void {
  if (remarks.length > 0)
    throw new MillraceError('failed', ...remarks.map(({ code, cause, fix }) => ({ code, cause, fix })))
}

/** Gives the OIDs of the tables that are partitioned. */
async function setUpPublication(
  server: Server,
  session: Session,
  tables: readonly Subject[],
): Promise<ReadonlySet<number>> {
  const { unfit, denied, partitioned } = await checkTables(server, tables)
  if (server.capturer.publication !== undefined) {
    refuse([...unfit, ...denied, ...(await checkPublication(server, tables))])
    return partitioned
  }
  refuse(denied)
  // A table that has become unfit leaves the publication before we stop, so that its users can update it again.
  const fit = tables.filter((table) => !unfit.some((remark) => remark.table === table))
  await publish(server, session, fit)
  refuse(unfit)
  return partitioned
}

async function samePublication(server: Server, { publicationOid }: Lineage): Promise<Publication> {
  const publication = await findPublication(server)
  if (publication?.oid === publicationOid) return publication
  const fate = publication ? 'is not the one that was followed' : 'is gone'
  throw new PositionLost(`the publication "${publicationName(server)}" ${fate}.`)
}

function enteredAfter(
  { lastEntry }: Lineage,
  { members }: Publication,
  tables: readonly Subject[],
): Subject[] {
  const entered = new Set(members.filter(({ entry }) => entry > lastEntry).map(({ oid }) => oid))
  return tables.filter((table) => entered.has(oidOf(table)))
}

/** The server goes on without a word when a publication loses a table, and from version 18 on when it is dropped. */
async function verifyPublication(
  server: Server,
  lineage: Lineage,
  tables: readonly Subject[],
): Promise<void> {
  const publication = await samePublication(server, lineage)
  const remarks = await checkPublication(server, tables).catch((error) => {
    // Listing a publication's tables locks them. The next beat will do.
    if (hasState(error, LOCK_NOT_AVAILABLE)) return []
    throw error
  })
  if (remarks.length > 0 || enteredAfter(lineage, publication, tables).length > 0)
    throw unavailable(`the publication "${publicationName(server)}" was changed.`)
}
