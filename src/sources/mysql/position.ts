import type { LogPosition } from '../capture/database.ts'

export interface Place {
  readonly file: string
  readonly offset: number
}

export interface Position extends Place {
  /** Who began the file and when, which tells it from another of its name. The end of the log is given without. */
  readonly stamp?: string | undefined
  /** Where reading must begin, if that is earlier. What lies between has been given already. */
  readonly rewind?: Place | undefined
}

export function writePosition({ file, offset, stamp, rewind }: Position): LogPosition {
  return JSON.stringify({ file, offset, stamp, rewind })
}

export function readPosition(text: LogPosition): Position {
  return JSON.parse(text)
}

/** The number at the end of a file's name outgrows its six digits. */
function numberOf(file: string): number {
  return Number(file.slice(file.lastIndexOf('.') + 1))
}

export function isBefore(place: Place, other: Place): boolean {
  return place.file === other.file ? place.offset < other.offset : numberOf(place.file) < numberOf(other.file)
}
