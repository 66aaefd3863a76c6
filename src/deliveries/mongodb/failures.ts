// Tells what is the fault of a row from what has to be waited out.

import { type Document, MongoServerError } from 'mongodb'
import { CODES, explain, hasCode, isPassing, type Whereabouts } from '../../connections/mongodb/errors.ts'
import { MillraceError } from '../../model/problem.ts'
import { Outage, Refused } from '../destination.ts'

const DETAIL_LENGTH_MAX = 1000

/** The last two are how an update says that its result is too large. */
const TOO_LARGE = [CODES.objectTooLarge, 17419, 17420]

/** The server may report these for one statement, though they would strike any other too. */
const NOT_THE_ROW = [
  CODES.unauthorized,
  CODES.lockTimeout,
  CODES.timeExpired,
  CODES.writeConflict,
  CODES.noSuchTransaction,
  CODES.collectionUuidMismatch,
  CODES.userWritesBlocked,
  CODES.atlasError,
  CODES.outOfDiskSpace,
]

export function tooLarge(): Refused {
  return new Refused(
    'Data validation',
    'The document is larger than the 16 MiB that MongoDB takes. Deliver fewer fields with "columns".',
  )
}

/** What to throw for one of a reply's `writeErrors`. */
export function errorOfStatement(failure: Document): Error {
  const error = new MongoServerError(failure)
  if (isPassing(error) || hasCode(error, ...NOT_THE_ROW)) return error
  if (hasCode(error, ...TOO_LARGE)) return tooLarge()
  const said = error.message.slice(0, DETAIL_LENGTH_MAX)
  if (hasCode(error, CODES.duplicateKey))
    return new Refused(
      'Data validation',
      `Another document has the same value in a unique index: ${said}. Change one of them, or drop the index.`,
    )
  if (hasCode(error, CODES.validationFailure)) {
    const rules = JSON.stringify(failure.errInfo?.details ?? {}).slice(0, DETAIL_LENGTH_MAX)
    return new Refused(
      'Data validation',
      `The collection's validator refused the document: ${rules}. Change the record or the validator.`,
    )
  }
  return new Refused(
    'Unknown error',
    `MongoDB refused the document: ${said}. Change the record or the collection.`,
  )
}

/** Makes an `Outage` of whatever the driver throws. A fault of ours passes. */
export function failureOf(error: unknown, whereabouts: Whereabouts | undefined): unknown {
  if (error instanceof Outage) return error
  if (hasCode(error, CODES.collectionUuidMismatch))
    return new Outage('Schema', 'the collection was dropped or replaced, and will be looked at again.')
  const explained = whereabouts ? explain(error, whereabouts) : error
  const problem = explained instanceof MillraceError ? explained.problems[0] : undefined
  if (!problem) return error
  const { place, cause, fix } = problem
  return new Outage('Connectivity', place ? `${place}: ${cause}` : cause, fix)
}
