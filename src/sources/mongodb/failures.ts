import { MongoServerError } from 'mongodb'
import { CODES, explain, hasCode, hasLabel, type Whereabouts } from '../../connections/mongodb/errors.ts'
import { MillraceError, type Problem } from '../../model/problem.ts'
import { PositionLost } from '../capture/database.ts'

/** ChangeStreamFatalError, ChangeStreamHistoryLost and OplogQueryMinTsMissing. */
const HISTORY_LOST = [280, 286, 326]
/** CursorNotFound, CappedPositionLost and CursorKilled. A new stream finds out whether anything is lost. */
const CURSOR_LOST = [43, 136, 237]

export function historyLost(): PositionLost {
  return new PositionLost('the oplog no longer reaches back to where the source stopped.')
}

export function closed(): MillraceError {
  return new MillraceError('unavailable', {
    code: 'mongodb-closed',
    cause: 'the connection to MongoDB was closed.',
  })
}

/** Atlas has a code of its own for a missing privilege. */
export function isRefusal(error: unknown): boolean {
  return (
    hasCode(error, CODES.unauthorized) ||
    (hasCode(error, CODES.atlasError) && /not.allowed/i.test((error as Error).message))
  )
}

/** For what a user may do without. */
export function unlessRefused(error: unknown): undefined {
  if (isRefusal(error)) return undefined
  throw error
}

export function failureOf(error: unknown, whereabouts: Whereabouts | undefined): unknown {
  if (!whereabouts) return error
  const { place, database } = whereabouts
  if (hasCode(error, ...HISTORY_LOST)) return historyLost()
  if (isRefusal(error)) return new MillraceError('failed', { place, ...noRights(database) })
  if (error instanceof MongoServerError && isInterruption(error))
    return new MillraceError('unavailable', {
      place,
      code: 'mongodb-interrupted',
      cause: `the server broke off a read (${error.codeName ?? error.code}).`,
    })
  if (hasCode(error, CODES.objectTooLarge))
    return new MillraceError('failed', {
      place,
      code: 'mongodb-event-too-large',
      cause: 'a change is larger than 16 MiB, and the server did not split it.',
      fix: 'Upgrade MongoDB to 6.0.9 or later.',
    })
  return explain(error, whereabouts)
}

function isInterruption(error: MongoServerError): boolean {
  return hasCode(error, ...CURSOR_LOST, CODES.timeExpired) || hasLabel(error, 'ResumableChangeStreamError')
}

export function noRights(database: string, user?: { user: string; db: string }): Problem {
  const quote = JSON.stringify
  const grant = (name: string, home: string): string =>
    `db.getSiblingDB(${quote(home)}).grantRolesToUser(${quote(name)}, [{ role: "read", db: ${quote(database)} }])`
  return {
    code: 'mongodb-rights',
    cause: `the user needs the privileges "find" and "changeStream" on the whole database ${quote(database)}.`,
    fix: user
      ? `Run in mongosh: ${grant(user.user, user.db)}`
      : `Put a user in the URL who has the role "read" on the database ${quote(database)}.`,
  }
}
