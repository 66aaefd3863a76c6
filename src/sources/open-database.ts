import type { Connection } from '../connections/settings.ts'
import { unreachable } from '../model/problem.ts'
import type { Capturer, Database } from './capture/database.ts'

export type DatabaseConnection = Connection<'postgres' | 'mysql' | 'mariadb' | 'mongodb'>

/** Loads an adapter, and with it its driver, on first use. */
export async function openDatabase(connection: DatabaseConnection, capturer: Capturer): Promise<Database> {
  const { settings } = connection
  switch (settings.type) {
    case 'postgres':
      return (await import('./postgres/database.ts')).openDatabase({ ...connection, settings }, capturer)
    case 'mysql':
    case 'mariadb':
      return (await import('./mysql/database.ts')).openDatabase({ ...connection, settings }, capturer)
    case 'mongodb':
      return (await import('./mongodb/database.ts')).openDatabase({ ...connection, settings }, capturer)
    default:
      return unreachable(settings)
  }
}
