// A worker that freezes inside a transaction keeps its locks until the server gives up on it, after a minute.
// Whoever is kept waiting ends such transactions. That is always safe: their owners try again, or are fenced.

import type { Document } from 'mongodb'

interface Connection {
  /** Only the sessions of clients with this name are ended. */
  readonly appName: string
  command(command: Document, options: { readonly admin: boolean }): Promise<Document>
}

/** How long a transaction may keep the server waiting for its next commands, while it is in somebody's way. */
const IDLE_MS_MAX = 3000
const LOOK_EVERY_MS = 500

/** Awaits work that may be queued behind a frozen worker of this project. */
export async function despiteStalls<Result>(
  connection: Connection,
  work: () => Promise<Result>,
): Promise<Result> {
  let isLooking = false
  const timer = setInterval(async () => {
    if (isLooking) return
    isLooking = true
    await endStalled(connection)
    isLooking = false
  }, LOOK_EVERY_MS)
  try {
    return await work()
  } finally {
    clearInterval(timer)
  }
}

/** A user needs no special right to see and end their own sessions. If it fails, the server's limit applies. */
export async function endStalled(connection: Connection): Promise<void> {
  const pipeline = [
    { $currentOp: { idleSessions: true } },
    {
      $match: {
        type: 'idleSession',
        appName: connection.appName,
        'transaction.timeInactiveMicros': { $gt: IDLE_MS_MAX * 1000 },
      },
    },
    { $project: { id: '$lsid.id' } },
  ]
  try {
    const { cursor } = await connection.command({ aggregate: 1, pipeline, cursor: {} }, { admin: true })
    // An empty list would mean all sessions.
    if (cursor.firstBatch.length > 0)
      await connection.command({ killSessions: cursor.firstBatch }, { admin: true })
  } catch {}
}
