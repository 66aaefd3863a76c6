import {
  MongoError,
  MongoNetworkError,
  MongoServerClosedError,
  MongoServerError,
  MongoServerSelectionError,
} from 'mongodb'
import { MillraceError, messageOf, type Problem } from '../../model/problem.ts'

export const CODES = {
  unauthorized: 13,
  overflow: 15,
  authenticationFailed: 18,
  lockTimeout: 24,
  namespaceNotFound: 26,
  namespaceExists: 48,
  timeExpired: 50,
  indexOptionsConflict: 85,
  writeConflict: 112,
  validationFailure: 121,
  queryPlanKilled: 175,
  snapshotUnavailable: 246,
  noSuchTransaction: 251,
  indexBuildAborted: 276,
  collectionUuidMismatch: 361,
  userWritesBlocked: 371,
  atlasError: 8000,
  objectTooLarge: 10334,
  duplicateKey: 11000,
  interrupted: 11601,
  outOfDiskSpace: 14031,
} as const

/** The server is shutting down, stepping down, or out of touch with its peers. */
const FAIL_OVER = [6, 7, 89, 91, 134, 189, 262, 9001, 10107, 11600, 11602, 13435, 13436]

export function hasCode(error: unknown, ...codes: number[]): boolean {
  return error instanceof MongoServerError && codes.includes(error.code as number)
}

export function hasLabel(error: unknown, label: string): boolean {
  return error instanceof MongoError && error.hasErrorLabel(label)
}

/** Whether the same command may well succeed in a moment. */
export function isPassing(error: unknown): boolean {
  if (error instanceof MongoNetworkError || error instanceof MongoServerClosedError) return true
  // The driver hands on as it is the error of a socket that breaks while it is written to.
  if (error instanceof Error && 'syscall' in error && ['read', 'write'].includes(String(error.syscall)))
    return true
  return hasCode(error, ...FAIL_OVER, CODES.snapshotUnavailable, CODES.queryPlanKilled, CODES.interrupted)
}

export interface Whereabouts {
  readonly url: string
  /** Names the servers, without credentials. */
  readonly place: string
  readonly database: string
}

/** Turns an error of the driver into one for the user. Other errors pass. */
export function explain(error: unknown, { url, place, database }: Whereabouts): unknown {
  const isFromLookUp = error instanceof Error && 'syscall' in error
  if (!(error instanceof MongoError || isFromLookUp)) return error
  const said = withoutSecrets(messageOf(error), url)
  const problem = { place, ...diagnose(error, said, database) }
  return new MillraceError(problem.code === 'mongodb-unreachable' ? 'unavailable' : 'failed', problem)
}

export function withoutSecrets(text: string, url: string): string {
  const password = /^[^/]*\/\/[^:]*:(.+)@/s.exec(url)?.[1]
  const cleaned = text.replaceAll(url, 'the URL')
  return password ? cleaned.replaceAll(`:${password}`, ':***') : cleaned
}

function diagnose(error: Error, said: string, database: string): Problem {
  if (hasCode(error, CODES.authenticationFailed) || (hasCode(error, CODES.atlasError) && /auth/.test(said)))
    return {
      code: 'mongodb-credentials',
      cause: 'the server refused the user name or the password.',
      fix: 'Check both in the URL, and its "authSource": the database in which the user was made.',
    }
  if (hasCode(error, CODES.unauthorized, CODES.atlasError))
    return {
      code: 'mongodb-rights',
      // The server goes on to quote the command, with the records in it.
      cause: `the server refused a command: ${said.replace(/(execute command) \{ (\w+).*/s, '$1 $2')}.`,
      fix: `Put a user in the URL who has the role "readWrite" on the database "${database}".`,
    }
  if (error instanceof MongoServerSelectionError || isPassing(error) || 'syscall' in error)
    return {
      code: 'mongodb-unreachable',
      cause: `no primary answers: ${said}.`,
      fix: 'Check that MongoDB is running, and the hosts, "replicaSet" and "tls" in the URL.',
    }
  return { code: 'mongodb-failed', cause: said.slice(0, 500) }
}
