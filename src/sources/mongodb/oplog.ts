// Whether the oplog holds a position. Reading the oplog itself is a privilege that a user may lack.

import { BSON, type Document } from 'mongodb'
import { type Backlog, type LogPosition, PositionLost } from '../capture/database.ts'
import { historyLost, unlessRefused } from './failures.ts'
import { type ClusterTime, isOfAnother, secondsOf, timeOf } from './position.ts'
import type { Server } from './server.ts'
import { lastWriteIn, type Topology } from './topology.ts'

/** The warning comes when writes of this share of the oplog's size would push the position out. */
const HEADROOM_MIN = 0.25

/** Finds what the server would not: it takes any time in the future, and any at all until its oplog first rolls. */
export async function requirePosition(
  server: Server,
  topology: Topology,
  position: LogPosition,
): Promise<void> {
  if (isOfAnother(position, topology))
    throw new PositionLost('the server belongs to another replica set than the one that the source followed.')
  if (topology.isSharded) return
  const time = timeOf(position)
  const hello = await server.command({ hello: 1 })
  if (hello.isWritablePrimary && time > lastWriteIn(hello))
    throw new PositionLost('the oplog ends before the place where the source stopped, as after a restore.')
  if (time < ((await oldestEntry(server)) ?? signingKeyTime(hello))) throw historyLost()
}

/**
 * A server that wants passwords signs its cluster time, with a key whose id is the time when it was made: with the
 * replica set, or else three months before its first use.
 */
function signingKeyTime(hello: Document): ClusterTime {
  return BigInt(hello.$clusterTime?.signature?.keyId ?? 0)
}

export async function backlogAt(server: Server, topology: Topology, position: LogPosition): Promise<Backlog> {
  const unknown = { bytes: undefined, warnings: [] }
  if (topology.isSharded) return unknown
  const pipeline = [
    { $collStats: { storageStats: {} } },
    { $project: { storageStats: { size: 1, maxSize: 1 } } },
  ]
  const [oldest, stats, hello] = await Promise.all([
    oldestEntry(server),
    firstOf(server, { aggregate: 'oplog.rs', pipeline, cursor: {} }),
    server.command({ hello: 1 }),
  ])
  if (oldest === undefined || !stats) return unknown
  const oplog = {
    oldest,
    newest: lastWriteIn(hello),
    bytes: Number(stats.storageStats.size),
    bytesMax: Number(stats.storageStats.maxSize),
  }
  return { bytes: undefined, warnings: nearEndWarnings(oplog, timeOf(position)) }
}

interface Extent {
  readonly oldest: ClusterTime
  readonly newest: ClusterTime
  readonly bytes: number
  readonly bytesMax: number
}

/** Takes the oplog to have been written at an even pace. */
export function nearEndWarnings(
  { oldest, newest, bytes, bytesMax }: Extent,
  time: ClusterTime,
): Backlog['warnings'] {
  const spanS = secondsOf(newest) - secondsOf(oldest)
  const behindS = secondsOf(newest) - secondsOf(time)
  if (behindS <= 0 || bytes * behindS <= (1 - HEADROOM_MIN) * Math.max(bytes, bytesMax) * spanS) return []
  const doubledMb = Math.max(990, Math.ceil((2 * bytesMax) / 2 ** 20))
  return [
    {
      code: 'oplog-near-end',
      cause: `the source is ${behindS} s behind, and the oplog holds only ${spanS} s.`,
      fix: `Let it catch up, or run on each member: db.adminCommand({ replSetResizeOplog: 1, size: ${doubledMb} })`,
    },
  ]
}

async function oldestEntry(server: Server): Promise<ClusterTime | undefined> {
  const find = { find: 'oplog.rs', sort: { $natural: 1 }, projection: { ts: 1 }, limit: 1, singleBatch: true }
  return (await firstOf(server, find))?.ts.toBigInt()
}

async function firstOf(server: Server, command: Document): Promise<Document | undefined> {
  const reply = await server.command(command, { database: 'local' }).catch(unlessRefused)
  const first = reply?.cursor.firstBatch[0]
  return first && BSON.deserialize(first)
}
