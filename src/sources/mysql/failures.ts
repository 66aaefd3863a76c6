import { MillraceError, messageOf } from '../../model/problem.ts'
import { PositionLost } from '../capture/database.ts'

/** The server's error numbers, by what they mean to us. */
export const DENIED = [1044, 1045, 1142, 1143, 1227, 1698]
export const NO_TABLE = [1049, 1146]
export const NO_COLUMN = [1054]
export const BAD_BINLOG = [1236]
export const REPLACED = [4052]

/** A shutdown, a killed or idle session, no free connection, a lock or a statement that timed out, a replaced reader. */
const PASSING = [1040, 1047, 1053, 1203, 1205, 1213, 1226, 1317, 1412, 1927, 1969, 3024, 4031, 4052]

/** What the server, or the way to it, answered. */
export class ServerFailure extends MillraceError {
  /** Undefined if the server gave none. */
  readonly errno: number | undefined
  readonly answer: string

  constructor(connection: string, error: unknown) {
    const { errno, sqlState, code } = error as { errno?: number; sqlState?: string; code?: string }
    const number = sqlState === undefined ? undefined : errno
    const passes = number === undefined || PASSING.includes(number)
    const answer = messageOf(error) || String(code)
    super(passes ? 'unavailable' : 'failed', {
      code: passes ? 'source-unavailable' : 'source-refused',
      cause: `the server of connection "${connection}" ${passes ? 'is unavailable' : 'refused'}: ${answer}`,
      fix: passes
        ? 'See that it runs, and that the URL is right.'
        : "Check the user, the password and the database in the URL, and the user's privileges.",
    })
    this.errno = number
    this.answer = answer
  }
}

export function isAnswer(error: unknown, ...kinds: (readonly number[])[]): error is ServerFailure {
  return error instanceof ServerFailure && kinds.some((numbers) => numbers.includes(error.errno ?? 0))
}

/** For `catch`: gives undefined for these answers, and throws any other. */
export function tolerating(...kinds: (readonly number[])[]): (error: unknown) => undefined {
  return (error) => {
    if (!isAnswer(error, ...kinds)) throw error
  }
}

/** No reader gets past such a place, so the remedy is that of a lost position. */
export function undecodable(what: string): PositionLost {
  return new PositionLost(`the binlog holds ${what}, which Millrace cannot read.`)
}
