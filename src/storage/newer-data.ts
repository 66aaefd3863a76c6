import { MillraceError } from '../model/problem.ts'

/** For data in a format that this version does not know. */
export function newerData(place: string, found: unknown, known: number): MillraceError {
  const cause = `this data has format ${found}, and this Millrace reads format ${known}.`
  return new MillraceError('failed', { code: 'newer-data', place, cause, fix: 'Upgrade Millrace.' })
}
