import pg from 'pg'
import { MillraceError, messageOf } from '../../model/problem.ts'

/**
 * SQLSTATEs, or their classes, that waiting may end: a broken connection, a standby that is yet to be promoted, a
 * deadlock, a lack of resources, something in use, a shutdown, and a table or column that has just gone.
 */
const PASSING = ['08', '25006', '40', '53', '55006', '55P03', '57', '58', '3F000', '42P01', '42703']

const ADDRESS_FIX = 'Check the host and the port in the URL, and that PostgreSQL is up there.'
const LOGIN_FIX = "Check the user, the password and the database in the connection's URL, and pg_hba.conf."

export class ServerError extends MillraceError {
  /** Undefined if the connection failed. */
  readonly sqlState: string | undefined

  constructor(connectionName: string, error: unknown) {
    const sqlState = error instanceof pg.DatabaseError ? error.code : undefined
    // A host with several addresses fails with an error for each, and no message of its own.
    const reason = messageOf(error instanceof AggregateError ? error.errors[0] : error).replace(/\.$/, '')
    const cause = `PostgreSQL (connection "${connectionName}"): ${reason}.`
    if (sqlState === undefined || PASSING.some((start) => sqlState.startsWith(start)))
      super('unavailable', { code: 'source-unavailable', cause, fix: sqlState ? undefined : ADDRESS_FIX })
    else
      super('failed', {
        code: 'source-refused',
        cause,
        fix: /^(28|3D)/.test(sqlState)
          ? LOGIN_FIX
          : 'Run `millrace check`, which tests the server and the user.',
      })
    this.sqlState = sqlState
  }
}

export function hasState(error: unknown, sqlState: string): boolean {
  return error instanceof ServerError && error.sqlState === sqlState
}

export function unavailable(cause: string, fix?: string): MillraceError {
  return new MillraceError('unavailable', { code: 'source-unavailable', cause, fix })
}
