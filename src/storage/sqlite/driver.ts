import { createRequire } from 'node:module'
import type * as Sqlite from '@photostructure/sqlite'

export type Connection = Sqlite.DatabaseSyncInstance
export type Statement = Sqlite.StatementSyncInstance

const require = createRequire(import.meta.url)

export const DRIVER_PATH = require.resolve('@photostructure/sqlite')

export function connect(path: string, options: Sqlite.DatabaseSyncOptions = {}): Connection {
  const { DatabaseSync }: typeof Sqlite = require(DRIVER_PATH)
  return new DatabaseSync(path, options)
}

/** Copies a database on another thread. Within a transaction, it copies what that sees. */
export async function copyDatabase(connection: Connection, path: string): Promise<void> {
  const { backup }: typeof Sqlite = require(DRIVER_PATH)
  await backup(connection, path, { rate: PAGES_PER_COPY_STEP })
}

const PAGES_PER_COPY_STEP = 4096

const SQLITE_BUSY = 5
const SQLITE_FULL = 13

/** Whether the call failed only because another connection holds a lock. */
export function isBusy(error: unknown): boolean {
  const { errcode = 0 } = error as { errcode?: number }
  return (errcode & 0xff) === SQLITE_BUSY
}

export function isDiskFull(error: unknown): boolean {
  return (error as { errcode?: number }).errcode === SQLITE_FULL
}
