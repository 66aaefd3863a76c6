// Reads of one batch, which is at most 16 MiB. They see only what a majority has, as the change stream does.

import type { Document } from 'mongodb'
import { CODES, hasCode } from '../../connections/mongodb/errors.ts'
import { asElement, type Element } from './elements.ts'
import { type ClusterTime, timestampAt } from './position.ts'
import type { Server } from './server.ts'

const FIND_MS_MAX = 60_000
/** InvalidOptions, SnapshotTooOld and StaleChunkHistory are the others. */
const NO_HISTORY = [CODES.snapshotUnavailable, 72, 239, 272]

export interface Query extends Document {
  readonly find: string
  readonly limit: number
}

export interface Found {
  readonly documents: readonly Element[]
  /** More were found than a batch holds. */
  readonly isCut: boolean
  /** The read has seen nothing later. */
  readonly time: ClusterTime
}

/** As things are now, which is no earlier than `time`. */
export function findSince(server: Server, query: Query, time: ClusterTime): Promise<Found> {
  return find(server, query, { level: 'majority', ...(time > 0n && { afterClusterTime: timestampAt(time) }) })
}

/** As things were. Undefined if the server cannot say: by default it keeps five minutes. */
export async function findAt(server: Server, query: Query, time: ClusterTime): Promise<Found | undefined> {
  try {
    return { ...(await find(server, query, { level: 'snapshot', atClusterTime: timestampAt(time) })), time }
  } catch (error) {
    if (hasCode(error, ...NO_HISTORY)) return undefined
    throw error
  }
}

async function find(server: Server, query: Query, readConcern: Document): Promise<Found> {
  const command = { ...query, batchSize: query.limit + 1, readConcern, maxTimeMS: FIND_MS_MAX }
  const session = server.startSession()
  try {
    const { cursor, operationTime } = await server.command(command, { session })
    await server.endCursor(cursor, session)
    return {
      documents: cursor.firstBatch.map(asElement),
      isCut: Boolean(cursor.id),
      time: operationTime.toBigInt(),
    }
  } finally {
    await session.endSession()
  }
}
